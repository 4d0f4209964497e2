#include "format/tracing.h"

#include "base/map.h"
#include "base/text.h"

#include <ctype.h>

/* The kernel's longest are a few tens of kilobytes. */
#define LONGEST_FORMAT MIB(1)

static u64 number_after(const char *text, const char *label)
{
	const char *found = strstr(text, label);
	return found ? strtoull(found + strlen(label), NULL, 10) : 0;
}

static bool is_integer_size(u64 size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

/* Of the elements of a dynamic array, whose format gives only their type. */
static u32 size_of_type(const char *type, u32 long_size)
{
	if (strstr(type, "64") || strstr(type, "long long"))
		return 8;
	if (strstr(type, "long") || strchr(type, '*'))
		return long_size;
	if (strstr(type, "16") || strstr(type, "short"))
		return 2;
	return strstr(type, "32") || (strstr(type, "int") && !strstr(type, "int8")) ? 4 : 1;
}

static void classify_field(struct perfsift_field *field, const char *bounds, u32 long_size)
{
	field->is_relative = starts_with(field->type, "__rel_loc");
	field->is_dynamic =
		(field->is_relative || starts_with(field->type, "__data_loc")) && field->size == sizeof(u32);
	u64 count = bounds ? strtoull(bounds + 1, NULL, 10) : 0;
	if (!field->is_dynamic && !bounds && is_integer_size(field->size)) {
		field->element_size = field->size;
		return;
	}
	bool is_text = strstr(field->type, "char") && !strstr(field->type, "unsigned") && !strchr(field->type, '*');
	field->kind = is_text ? PERFSIFT_FIELD_STRING : PERFSIFT_FIELD_ARRAY;
	field->element_size = count ? field->size / count : size_of_type(field->type, long_size);
	if (!is_integer_size(field->element_size))
		field->element_size = 1;
}

/* As in "field:char comm[16]; offset:8; size:16; signed:0;". The line is cut up. */
static bool parse_field(char *line, struct recording *recording, struct perfsift_field *field)
{
	char *declaration = strchr(line, ':'), *end = strchr(line, ';');
	if (!declaration || !end || end < declaration || !strstr(end, "offset:"))
		return false;
	*field = (struct perfsift_field){ .offset = number_after(end, "offset:"),
					  .size = number_after(end, "size:"),
					  .is_signed = number_after(end, "signed:"),
					  .is_swapped = recording->tracing.is_big_endian };
	*end = '\0';
	char *bounds = end[-1] == ']' ? strchr(declaration, '[') : NULL, *name = bounds ? bounds : end;
	for (end = name; isalnum((u8)name[-1]) || name[-1] == '_';)
		name--;
	field->name = arena_copy(&recording->arena, name, end - name);
	int type_size = (int)(name - declaration) - 1 - (name[-1] == ' ');
	field->type = arena_format(&recording->arena, "%.*s%s", type_size, declaration + 1, bounds ? bounds : "");
	classify_field(field, bounds, recording->tracing.long_size);
	return *field->name;
}

static void attach_format(struct recording *recording, struct event *event, const char *system, perfsift_bytes format)
{
	AUTO_FREE char *text = format_string("%.*s", (int)format.count, (const char *)format.items);
	AUTO_VECTOR(struct perfsift_field) fields = { 0 };
	struct perfsift_field field;
	FOR_EACH_WORD (line, text, "\n") {
		line += strspn(line, " \t");
		if (starts_with(line, "name: ") && !event->has_own_name)
			event_rename(&recording->events, event,
				     arena_format(&recording->arena, "%s:%s", system, line + strlen("name: ")));
		else if (starts_with(line, "field") && parse_field(line, recording, &field))
			vector_push(&fields, field);
	}
	event->trace_format = format;
	event->trace_system = system;
	event->info.fields.items = arena_copy(&recording->arena, fields.items, fields.count * sizeof(field));
	event->info.fields.count = fields.count;
}

struct format {
	const char *system;
	perfsift_bytes text;
	const struct event *first_user;
};

typedef MAP(struct format) format_map;

static void take_formats(struct cursor *in, const char *system, format_map *formats)
{
	for (size_t left = checked_count(in, take_u32(in), sizeof(u64)); left; left--) {
		perfsift_bytes text = take_byte_list(in, take_u64(in));
		AUTO_FREE char *start =
			format_string("%.*s", (int)MIN(text.count, 256), text.count ? (const char *)text.items : "");
		if (strstr(start, "\nID: ") && text.count <= LONGEST_FORMAT)
			*map_at(formats, number_after(start, "\nID: ")) = (struct format){ system, text };
	}
}

static void take_tracing_data(struct cursor *in, struct tracing *tracing, format_map *formats)
{
	static const char magic[] = "\027\010\104tracing";
	if (!starts_with(take_string(in), magic))
		cursor_fail(in);
	in->swap = tracing->is_big_endian = take_u8(in);
	tracing->long_size = take_u8(in) == 4 ? 4 : 8;
	take_u32(in);
	/* The layouts of ftrace's pages and of their entries. */
	for (int i = 0; i < 2; i++) {
		take_string(in);
		take_bytes(in, take_u64(in));
	}
	take_formats(in, "ftrace", formats);
	for (size_t left = checked_count(in, take_u32(in), 1 + sizeof(u32)); left; left--)
		take_formats(in, take_string(in), formats);
	take_bytes(in, take_u32(in));
	tracing->kernel_strings = take_byte_list(in, take_u32(in));
}

static void describe_tracepoint(struct recording *recording, struct event *event, struct format *format)
{
	const struct event *model = format->first_user;
	if (!model) {
		attach_format(recording, event, format->system, format->text);
		format->first_user = event;
		return;
	}
	event->trace_format = model->trace_format;
	event->trace_system = model->trace_system;
	event->info.fields = model->info.fields;
	if (!event->has_own_name)
		event->info.name = model->info.name;
}

void read_tracing_data(struct recording *recording)
{
	struct tracing *tracing = &recording->tracing;
	if (!tracing->data.count)
		return;
	struct cursor in = cursor_over(tracing->data.items, tracing->data.count, false);
	format_map formats = { 0 };
	take_tracing_data(&in, tracing, &formats);
	if (in.overrun)
		damage_note(&recording->damage, recording->name, tracing->offset, 0,
			    "the formats of tracepoints are malformed");
	for (size_t i = 0; i < recording->events.count; i++) {
		struct event *event = recording->events.list[i];
		struct format *format = map_find(&formats, event->info.attr.config);
		if (format && event->info.attr.type == PERF_TYPE_TRACEPOINT)
			describe_tracepoint(recording, event, format);
	}
	map_free(&formats);
	tracing->data.count = 0;
}

perfsift_bytes trace_field_bytes(const struct perfsift_field *field, perfsift_bytes raw)
{
	struct cursor whole = cursor_over(raw.items, raw.count, field->is_swapped), in = whole;
	take_bytes(&in, field->offset);
	/* An array without a size runs to the end. */
	u64 size = field->size ? field->size : cursor_left(&in);
	if (field->is_dynamic) {
		u32 place = take_u32(&in);
		in = field->is_relative || in.overrun ? in : whole;
		take_bytes(&in, (u16)place);
		size = place >> 16;
	}
	perfsift_bytes bytes = take_byte_list(&in, size);
	if (field->kind == PERFSIFT_FIELD_STRING && bytes.count)
		bytes.count = strnlen((const char *)bytes.items, bytes.count);
	return bytes;
}

u64 trace_field_integer(const struct perfsift_field *field, perfsift_bytes raw, size_t index)
{
	perfsift_bytes bytes = trace_field_bytes(field, raw);
	size_t size = field->element_size;
	if (index >= bytes.count / size)
		return 0;
	struct cursor in = cursor_over(bytes.items + index * size, size, field->is_swapped);
	u64 value = take_number(&in, size);
	return field->is_signed ? extend_sign(value, 8 * size) : value;
}

const struct perfsift_field *trace_field_named(const struct perfsift_event *event, const char *name)
{
	FOR_EACH (field, &event->fields)
		if (equal(field->name, name))
			return field;
	return NULL;
}

void put_trace_field(struct buffer *out, const struct perfsift_field *field, perfsift_bytes raw)
{
	perfsift_bytes bytes = trace_field_bytes(field, raw);
	if (field->kind == PERFSIFT_FIELD_STRING) {
		put_bytes(out, bytes.items, bytes.count);
		return;
	}
	for (size_t i = 0; i < bytes.count / field->element_size; i++) {
		u64 value = trace_field_integer(field, raw, i);
		put_bytes(out, ",", i != 0);
		if (strchr(field->type, '*'))
			put_format(out, "0x%" PRIx64, value);
		else if (field->is_signed)
			put_signed_padded(out, (i64)value, 0);
		else
			put_decimal(out, value);
	}
}
