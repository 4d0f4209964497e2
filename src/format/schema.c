#include "format/schema.h"

#define PLAIN(kind_, stored_, type)                                                    \
	{                                                                              \
		FIELDS({ .kind = (kind_), .stored = (stored_) }), .size = sizeof(type) \
	}

const struct schema u32_schema = PLAIN(FIELD_UNSIGNED, 4, u32);
const struct schema i32_schema = PLAIN(FIELD_SIGNED, 4, i32);
const struct schema u64_schema = PLAIN(FIELD_UNSIGNED, 8, u64);
const struct schema address_schema = PLAIN(FIELD_HEX, 8, u64);
const struct schema header_string_schema = PLAIN(FIELD_SIZED_STRING, 0, const char *);

u64 field_number(const struct field *field, const void *structure)
{
	struct cursor in = cursor_over((const char *)structure + field->offset, field->stored, false);
	u64 value = take_number(&in, field->stored);
	return field->kind == FIELD_SIGNED ? extend_sign(value, 8 * field->stored) : value;
}

const char *take_sized_string(struct cursor *in, size_t size, struct arena *arena)
{
	const char *text = (const char *)take_bytes(in, size);
	return text ? arena_copy(arena, text, strnlen(text, size)) : "";
}

static const char *take_padded_string(struct cursor *in)
{
	const char *text = take_string(in);
	size_t size = strlen(text) + 1;
	take_bytes(in, MIN(round_up(size, 8) - size, cursor_left(in)));
	return text;
}

static size_t least_stored_size(const struct schema *schema)
{
	size_t size = 0;
	for (const struct field *field = schema->fields; field < schema->fields + schema->count; field++)
		size += field->kind == FIELD_SIZED_STRING && !field->stored ? sizeof(u32) : field->stored;
	return MAX(size, 1);
}

void take_list(struct cursor *in, const struct schema *item, u64 count, void *list, struct arena *arena)
{
	struct any_list result = { .count = checked_count(in, count, least_stored_size(item)) };
	char *items = arena_allocate(arena, result.count * item->size);
	for (size_t i = 0; i < result.count; i++)
		take_struct(in, item, items + i * item->size, arena);
	result.items = items;
	memcpy(list, &result, sizeof(result));
}

static void store_number(void *out, u64 value, size_t size)
{
	if (size == sizeof(u64))
		*(u64 *)out = value;
	else if (size == sizeof(u32))
		*(u32 *)out = value;
	else if (size == sizeof(u16))
		*(u16 *)out = value;
	else
		*(u8 *)out = value;
}

static void take_field(struct cursor *in, const struct field *field, void *out, struct arena *arena)
{
	switch (field->kind) {
	case FIELD_UNSIGNED:
	case FIELD_SIGNED:
	case FIELD_HEX:
	case FIELD_DOUBLE:
		store_number(out, take_number(in, field->stored), field->stored);
		break;
	case FIELD_PADDING:
	case FIELD_BUILD_ID:
		take_bytes(in, field->stored);
		break;
	case FIELD_STRING:
		*(const char **)out = take_padded_string(in);
		break;
	case FIELD_SIZED_STRING:
		*(const char **)out = take_sized_string(in, field->stored ? field->stored : take_u32(in), arena);
		break;
	case FIELD_BYTES:
	case FIELD_BLOB:
		*(perfsift_bytes *)out = take_byte_list(in, field->stored ? field->stored : cursor_left(in));
		break;
	case FIELD_STRUCT:
		take_struct(in, field->inner, out, arena);
		break;
	case FIELD_LIST: {
		u64 count = field->stored ? take_number(in, field->stored) :
					    cursor_left(in) / least_stored_size(field->inner);
		take_list(in, field->inner, count, out, arena);
		break;
	}
	}
}

void take_struct(struct cursor *in, const struct schema *schema, void *out, struct arena *arena)
{
	for (size_t i = 0; i < schema->count; i++) {
		const struct field *field = &schema->fields[i];
		if (schema->required && i >= schema->required && cursor_left(in) < field->stored)
			return;
		take_field(in, field, (char *)out + field->offset, arena);
	}
}

u64 reorder_bit_fields(u64 word, const u8 *widths, size_t count)
{
	u64 result = 0;
	for (unsigned i = 0, first = 0; first < 64; i++) {
		unsigned width = i < count ? widths[i] : 1;
		result |= bit_field(word, 64 - first - width, width) << first;
		first += width;
	}
	return result;
}
