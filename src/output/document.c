#include "output/document.h"

#include "output/escape.h"

#include <math.h>

static struct nest *innermost(struct document *document)
{
	return &document->nests[document->depth - 1];
}

static void begin_page_line(struct document *document, const char *name)
{
	if (document->depth > 1 || innermost(document)->has_members)
		put_char(document->out, '\n');
	put_repeated(document->out, ' ', 2 * ((ptrdiff_t)document->depth - 1));
	if (name)
		put_format(document->out, "%s:", name);
	else
		put_char(document->out, '-');
}

/* Writes what comes before a value: the separator and the name. */
static void begin_value(struct document *document, const char *name, bool is_nest)
{
	struct buffer *out = document->out;
	struct nest *nest = innermost(document);
	if (document->style == DOCUMENT_PAGE && !nest->is_inline) {
		if (name || is_nest)
			begin_page_line(document, name);
		if (!name || !is_nest)
			put_char(out, ' ');
	} else {
		bool is_json = document->style == DOCUMENT_JSON;
		if (nest->has_members)
			put_char(out, is_json ? ',' : ' ');
		if (name) {
			(is_json ? put_json_string : put_string)(out, name);
			put_char(out, is_json ? ':' : '=');
		}
	}
	nest->has_members = true;
}

/* On a page, indentation does the work of brackets, except inside a line. */
static bool needs_brackets(const struct document *document)
{
	if (document->style == DOCUMENT_JSON)
		return true;
	return document->depth && (document->style == DOCUMENT_LINE || document->nests[document->depth - 1].is_inline);
}

static void begin_nest(struct document *document, const char *name, bool is_list)
{
	bool is_inline = document->depth && (innermost(document)->is_inline || innermost(document)->is_list);
	if (document->depth)
		begin_value(document, name, true);
	if (needs_brackets(document))
		put_char(document->out, is_list ? '[' : '{');
	document->nests[document->depth++] = (struct nest){ .is_list = is_list, .is_inline = is_inline };
}

void begin_object(struct document *document, const char *name)
{
	begin_nest(document, name, false);
}

void begin_list(struct document *document, const char *name)
{
	begin_nest(document, name, true);
}

void end_nest(struct document *document)
{
	bool is_list = document->nests[--document->depth].is_list;
	if (needs_brackets(document))
		put_char(document->out, is_list ? ']' : '}');
	if (!document->depth)
		put_char(document->out, '\n');
}

static void add_word(struct document *document, const char *name, const char *word)
{
	begin_value(document, name, false);
	put_string(document->out, word);
}

void add_string(struct document *document, const char *name, const char *text)
{
	if (!text) {
		add_word(document, name, "null");
		return;
	}
	begin_value(document, name, false);
	bool has_own_line = document->style == DOCUMENT_PAGE && !innermost(document)->is_inline && name;
	bool is_quoted = document->style == DOCUMENT_JSON || (!has_own_line && (!*text || strpbrk(text, " \"")));
	(is_quoted ? put_json_string : put_printable)(document->out, text);
}

void add_unsigned(struct document *document, const char *name, u64 value)
{
	begin_value(document, name, false);
	put_decimal(document->out, value);
}

void add_signed(struct document *document, const char *name, i64 value)
{
	begin_value(document, name, false);
	put_signed_padded(document->out, value, 0);
}

static void put_quote_in_json(struct document *document)
{
	if (document->style == DOCUMENT_JSON)
		put_char(document->out, '"');
}

void add_hex(struct document *document, const char *name, u64 value)
{
	begin_value(document, name, false);
	put_quote_in_json(document);
	put_string(document->out, "0x");
	put_hex(document->out, value);
	put_quote_in_json(document);
}

void add_real(struct document *document, const char *name, double value)
{
	begin_value(document, name, false);
	if (isfinite(value))
		put_format(document->out, "%.15g", value);
	else
		put_string(document->out, "null");
}

void add_bool(struct document *document, const char *name, bool value)
{
	add_word(document, name, value ? "true" : "false");
}

void add_bytes(struct document *document, const char *name, perfsift_bytes bytes)
{
	begin_value(document, name, false);
	put_quote_in_json(document);
	put_hex_bytes(document->out, bytes.items, bytes.count);
	put_quote_in_json(document);
}

static void add_object(struct document *document, const char *name, const struct schema *schema, const void *structure)
{
	bool is_plain = schema->count == 1 && !schema->fields[0].name;
	if (!is_plain)
		begin_object(document, name);
	add_fields(document, schema, structure, 0);
	if (!is_plain)
		end_nest(document);
}

static void add_items(struct document *document, const struct field *field, const struct any_list *list)
{
	begin_list(document, field->name);
	for (size_t i = 0; i < list->count; i++)
		add_object(document, NULL, field->inner, (const char *)list->items + i * field->inner->size);
	end_nest(document);
}

static void add_blob(struct document *document, const char *name, perfsift_bytes bytes)
{
	begin_object(document, name);
	add_unsigned(document, "size", bytes.count);
	if (document->shows_blobs)
		add_bytes(document, "bytes", bytes);
	end_nest(document);
}

static void add_field(struct document *document, const struct field *field, const void *structure)
{
	const void *member = (const char *)structure + field->offset;
	const struct perfsift_build_id *id = member;
	switch (field->kind) {
	case FIELD_UNSIGNED:
		add_unsigned(document, field->name, field_number(field, structure));
		break;
	case FIELD_SIGNED:
		add_signed(document, field->name, (i64)field_number(field, structure));
		break;
	case FIELD_HEX:
		add_hex(document, field->name, field_number(field, structure));
		break;
	case FIELD_DOUBLE:
		add_real(document, field->name, *(const double *)member);
		break;
	case FIELD_PADDING:
		break;
	case FIELD_STRING:
	case FIELD_SIZED_STRING:
		if (*(const char *const *)member)
			add_string(document, field->name, *(const char *const *)member);
		break;
	case FIELD_BYTES:
		add_bytes(document, field->name, *(const perfsift_bytes *)member);
		break;
	case FIELD_BLOB:
		add_blob(document, field->name, *(const perfsift_bytes *)member);
		break;
	case FIELD_BUILD_ID:
		if (id->size)
			add_bytes(document, field->name, (perfsift_bytes){ id->bytes, id->size });
		break;
	case FIELD_STRUCT:
		add_object(document, field->name, field->inner, member);
		break;
	case FIELD_LIST:
		add_items(document, field, member);
		break;
	}
}

void add_fields(struct document *document, const struct schema *schema, const void *structure, u64 sample_type)
{
	for (const struct field *field = schema->fields; field < schema->fields + schema->count; field++)
		if (!field->only_with || field->only_with & sample_type)
			add_field(document, field, structure);
}
