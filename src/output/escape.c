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

void put_printable_bytes(struct buffer *out, const char *text, size_t size)
{
	const u8 *bytes = (const u8 *)text;
	size_t plain = 0;
	for (size_t i = 0; i < size;) {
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
	for (size_t i = start; i < out->size; i++)
		if (out->bytes[i] == ';')
			out->bytes[i] = ':';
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
	while (*text) {
		size_t control = control_size((const u8 *)text, SIZE_MAX);
		if (*text == '"' || *text == '\\')
			put_char(out, '\\');
		if (control)
			put_format(out, "\\u%04x", (u8)text[control - 1]);
		text += control ? control : put_character(out, text);
	}
	put_char(out, '"');
}

void put_csv_field(struct buffer *out, const char *text)
{
	AUTO(buffer_free) struct buffer printable = { 0 };
	put_printable(&printable, text);
	text = buffer_string(&printable);
	bool is_quoted = strpbrk(text, ",\"");
	if (is_quoted)
		put_char(out, '"');
	if (*text && strchr("=+-@", *text))
		put_char(out, '\'');
	while (*text) {
		if (*text == '"')
			put_char(out, '"');
		text += put_character(out, text);
	}
	if (is_quoted)
		put_char(out, '"');
}

void put_valid_text(struct buffer *out, const char *text)
{
	AUTO(buffer_free) struct buffer printable = { 0 };
	put_printable(&printable, text);
	for (text = buffer_string(&printable); *text;)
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
