#include "output/trace_fields.h"

#include "base/text.h"
#include "format/tracing.h"

static void add_integer(struct document *document, const char *name, const struct perfsift_field *field, u64 value)
{
	if (strchr(field->type, '*'))
		add_hex(document, name, value);
	else if (field->is_signed)
		add_signed(document, name, (i64)value);
	else
		add_unsigned(document, name, value);
}

static void add_trace_field(struct document *document, const struct perfsift_field *field, perfsift_bytes raw)
{
	perfsift_bytes bytes = trace_field_bytes(field, raw);
	if (field->kind == PERFSIFT_FIELD_STRING) {
		AUTO(buffer_free) struct buffer text = { 0 };
		put_bytes(&text, bytes.items, bytes.count);
		add_string(document, field->name, buffer_string(&text));
	} else if (field->kind == PERFSIFT_FIELD_ARRAY) {
		begin_list(document, field->name);
		for (size_t i = 0; i < bytes.count / field->element_size; i++)
			add_integer(document, NULL, field, trace_field_integer(field, raw, i));
		end_nest(document);
	} else if (bytes.count) {
		add_integer(document, field->name, field, trace_field_integer(field, raw, 0));
	}
}

void add_trace_fields(struct document *document, const struct perfsift_record *record, bool with_common)
{
	FOR_EACH (field, &record->event->fields)
		if (with_common || !starts_with(field->name, "common_"))
			add_trace_field(document, field, record->sample.raw);
}
