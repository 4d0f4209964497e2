/*
 * Describes a structure of the format once, as a table of fields, for two uses: decoding it and showing it. A layout
 * that a table cannot express has a function to decode it, and its table only shows it.
 */
#pragma once

#include "base/arena.h"
#include "base/cursor.h"
#include "format/abi.h"

enum field_kind {
	FIELD_UNSIGNED,
	FIELD_SIGNED,
	FIELD_HEX,
	FIELD_DOUBLE,
	FIELD_PADDING,
	FIELD_STRING, /* NUL-terminated, and padded to 8 bytes */
	FIELD_SIZED_STRING, /* in `stored` bytes, or after a u32 size if that is 0 */
	FIELD_BYTES, /* `stored` of them, or all that are left if that is 0 */
	FIELD_BLOB, /* bytes that are too many to show */
	FIELD_BUILD_ID,
	FIELD_STRUCT,
	FIELD_LIST, /* after a count of `stored` bytes, or up to the end if that is 0 */
};

struct field {
	const char *name; /* NULL for padding, and for the only field of a list's item */
	enum field_kind kind;
	u16 offset; /* in the decoded structure */
	u16 stored; /* bytes in the input */
	const struct schema *inner;
	u64 only_with; /* for samples: the sample_type bits that make it present */
};

struct schema {
	const struct field *fields;
	size_t count;
	size_t size; /* of the decoded structure */
	size_t required; /* if not 0, the input may end after this many fields */
};

/* Any PERFSIFT_LIST, seen without its type. */
struct any_list {
	const void *items;
	size_t count;
};

#define FIELDS(...)                                      \
	.fields = (const struct field[]){ __VA_ARGS__ }, \
	.count = sizeof((const struct field[]){ __VA_ARGS__ }) / sizeof(struct field)
/* These describe members of `struct THIS`, which the user of the macros defines. */
#define SCHEMA(...)                                              \
	{                                                        \
		FIELDS(__VA_ARGS__), .size = sizeof(struct THIS) \
	}
#define MEMBER(kind_, member, ...)                                                                     \
	{                                                                                              \
		.name = #member, .kind = (kind_), .offset = offsetof(struct THIS, member), __VA_ARGS__ \
	}
#define NUMBER(kind, member) MEMBER(kind, member, .stored = sizeof(((struct THIS *)0)->member))
#define UNSIGNED(member) NUMBER(FIELD_UNSIGNED, member)
#define SIGNED(member) NUMBER(FIELD_SIGNED, member)
#define HEX(member) NUMBER(FIELD_HEX, member)
#define STRING(member) MEMBER(FIELD_STRING, member, .stored = 0)
#define FIXED_STRING(member, size) MEMBER(FIELD_SIZED_STRING, member, .stored = (size))
#define HEADER_STRING(member) FIXED_STRING(member, 0)
#define BYTES(member, size) MEMBER(FIELD_BYTES, member, .stored = (size))
#define BLOB(member) MEMBER(FIELD_BLOB, member, .stored = 0)
#define BUILD_ID(member) MEMBER(FIELD_BUILD_ID, member, .stored = 0)
#define STRUCT(member, schema) MEMBER(FIELD_STRUCT, member, .inner = &(schema))
#define LIST(member, count_size, schema) MEMBER(FIELD_LIST, member, .stored = (count_size), .inner = &(schema))
#define PADDING(size)                                   \
	{                                               \
		.kind = FIELD_PADDING, .stored = (size) \
	}

/* Items of plain lists. */
extern const struct schema u32_schema, i32_schema, u64_schema, address_schema, header_string_schema;

/* Fills `out`, which starts zeroed. Lists and sized strings go to `arena`; other pointers lead into the input. */
void take_struct(struct cursor *in, const struct schema *schema, void *out, struct arena *arena);
/* Decodes `count` items into `list`, which is a PERFSIFT_LIST. */
void take_list(struct cursor *in, const struct schema *item, u64 count, void *list, struct arena *arena);
const char *take_sized_string(struct cursor *in, size_t size, struct arena *arena);
u64 field_number(const struct field *field, const void *structure);

static inline const char *take_header_string(struct cursor *in, struct arena *arena)
{
	return take_sized_string(in, take_u32(in), arena);
}

static inline perfsift_bytes take_byte_list(struct cursor *in, u64 size)
{
	const u8 *bytes = take_bytes(in, size);
	return (perfsift_bytes){ bytes, bytes ? size : 0 };
}

/* Points into the input where the words can be used as they lie, which is nearly always. */
ALWAYS_INLINE perfsift_words take_words(struct cursor *in, u64 count, struct arena *arena)
{
	perfsift_words words = { .count = checked_count(in, count, sizeof(u64)) };
	if (likely(!in->swap && (uintptr_t)in->next % sizeof(u64) == 0))
		words.items = (const void *)take_bytes(in, words.count * sizeof(u64));
	else
		take_list(in, &u64_schema, words.count, &words, arena);
	return words;
}

/* Reorders bit fields that a big-endian compiler laid out. Fields after those in `widths` are one bit wide. */
u64 reorder_bit_fields(u64 word, const u8 *widths, size_t count);
