#include "output/escape.h"

#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

/* The size of the control character at `text`, or 0. Terminals also obey the C1 set, U+0080 to U+009F. */
static size_t control_size(const u8 *text, size_t left)
{
	if (*text < ' ' || *text == 0x7f)
		return 1;
	return *text == 0xc2 && left > 1 && text[1] >= 0x80 && text[1] < 0xa0 ? 2 : 0;
}

/* The size of the UTF-8 character at `text`, or 0 if there is none. */
static size_t character_size(const u8 *text)
{
	u8 first = text[0];
	size_t size = first < 0x80 ? 1 : first < 0xc2 ? 0 : first < 0xe0 ? 2 : first < 0xf0 ? 3 : first < 0xf5 ? 4 : 0;
	/* These bounds rule out long forms, surrogates, and what lies past Unicode. */
	u8 low = first == 0xe0 ? 0xa0 : first == 0xf0 ? 0x90 : 0x80;
	u8 high = first == 0xed ? 0x9f : first == 0xf4 ? 0x8f : 0xbf;
	for (size_t i = 1; i < size; i++, low = 0x80, high = 0xbf)
		if (text[i] < low || text[i] > high)
			return 0;
	return size;
}

/* How many bytes at the start need no care in any format: all of most names. */
static size_t plain_size(const char *text, size_t size)
{
	typedef signed char bytes16 __attribute__((vector_size(16)));
	size_t at = 0;
	for (bytes16 bytes; at + sizeof(bytes) <= size; at += sizeof(bytes)) {
		memcpy(&bytes, text + at, sizeof(bytes));
		bytes = (bytes < ' ') | (bytes == 0x7f) | (bytes == '"') | (bytes == '\\');
		u64 halves[2];
		memcpy(halves, &bytes, sizeof(halves));
		if (halves[0] | halves[1])
			break;
	}
	while (at < size && (signed char)text[at] >= ' ' && text[at] != 0x7f && text[at] != '"' && text[at] != '\\')
		at++;
	return at;
}

/* Appends those bytes, and returns what follows them. */
static const char *put_plain(struct buffer *out, const char *text, const char *end)
{
	size_t size = plain_size(text, end - text);
	put_bytes(out, text, size);
	return text + size;
}

void put_printable_bytes(struct buffer *out, const char *text, size_t size)
{
	const u8 *bytes = (const u8 *)text;
	size_t plain = 0;
	for (size_t i = plain_size(text, size); i < size;) {
		size_t control = control_size(bytes + i, size - i);
		if (likely(!control)) {
			i++;
			continue;
		}
		put_bytes(out, text + plain, i - plain);
		for (; control; control--)
			put_format(out, "\\x%02x", bytes[i++]);
		plain = i;
	}
	put_bytes(out, text + plain, size - plain);
}

void put_printable(struct buffer *out, const char *text)
{
	put_printable_bytes(out, text, strlen(text));
}

void put_folded_name(struct buffer *out, const char *text)
{
	size_t start = out->size;
	put_printable(out, text);
	for (char *at = buffer_string(out) + start; (at = strchr(at, ';'));)
		*at = ':';
}

/* Appends the character at `text` and returns its size. */
static size_t put_character(struct buffer *out, const char *text)
{
	size_t size = character_size((const u8 *)text);
	if (size == 1)
		put_char(out, *text);
	else
		put_bytes(out, size ? text : REPLACEMENT_CHARACTER, size ? size : strlen(REPLACEMENT_CHARACTER));
	return MAX(size, 1);
}

void put_json_string(struct buffer *out, const char *text)
{
	put_char(out, '"');
	for (const char *end = text + strlen(text); *(text = put_plain(out, text, end));) {
		size_t control = control_size((const u8 *)text, SIZE_MAX);
		if (*text == '"' || *text == '\\')
			put_char(out, '\\');
		if (control)
			put_format(out, "\\u%04x", (u8)text[control - 1]);
		text += control ? control : put_character(out, text);
	}
	put_char(out, '"');
}

/* The text itself if it is printable already, and else a copy that is. */
static const char *printable_of(const char *text, struct buffer *copy)
{
	if (!text[plain_size(text, strlen(text))])
		return text;
	put_printable(copy, text);
	return buffer_string(copy);
}

void put_csv_field(struct buffer *out, const char *text)
{
	AUTO(buffer_free) struct buffer copy = { 0 };
	text = printable_of(text, &copy);
	bool is_quoted = strpbrk(text, ",\"");
	if (is_quoted)
		put_char(out, '"');
	if (*text && strchr("=+-@", *text))
		put_char(out, '\'');
	for (const char *end = text + strlen(text); *(text = put_plain(out, text, end));) {
		if (*text == '"')
			put_char(out, '"');
		text += put_character(out, text);
	}
	if (is_quoted)
		put_char(out, '"');
}

void put_valid_text(struct buffer *out, const char *text)
{
	AUTO(buffer_free) struct buffer copy = { 0 };
	text = printable_of(text, &copy);
	for (const char *end = text + strlen(text); *(text = put_plain(out, text, end));)
		text += put_character(out, text);
}

void put_xml_text(struct buffer *out, const char *text)
{
	AUTO(buffer_free) struct buffer valid = { 0 };
	put_valid_text(&valid, text);
	for (const char *at = buffer_string(&valid); *at; at++) {
		/* XML has no U+FFFE and U+FFFF, so they become U+FFFD. */
		bool is_banned = at - valid.bytes >= 2 && (u8)*at >= 0xbe && !memcmp(at - 2, "\xef\xbf", 2);
		if (strchr("<>&", *at))
			put_format(out, "&#%d;", *at);
		else
			put_char(out, (char)(is_banned ? '\xbd' : *at));
	}
}
