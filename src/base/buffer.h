/* Text under construction, with number formatting that is many times faster than printf. A zeroed buffer is empty. */
#pragma once

#include "base/memory.h"

struct buffer {
	char *bytes;
	size_t size;
	size_t capacity;
};

void buffer_grow(struct buffer *out, size_t more);
void buffer_free(struct buffer *out);

/* Where the next `more` bytes go. The caller then adds what it wrote to `size`. */
static inline char *buffer_room(struct buffer *out, size_t more)
{
	if (unlikely(out->capacity - out->size <= more))
		buffer_grow(out, more);
	return out->bytes + out->size;
}

/* The content as a string, until the buffer next changes. */
static inline char *buffer_string(struct buffer *out)
{
	*buffer_room(out, 1) = '\0';
	return out->bytes;
}

static inline void put_bytes(struct buffer *out, const void *bytes, size_t size)
{
	if (size)
		memcpy(buffer_room(out, size), bytes, size);
	out->size += size;
}

static inline void put_char(struct buffer *out, char c)
{
	*buffer_room(out, 1) = c;
	out->size++;
}

static inline void put_string(struct buffer *out, const char *text)
{
	put_bytes(out, text, strlen(text));
}

/* Nothing if `count` is negative. */
void put_repeated(struct buffer *out, char c, ptrdiff_t count);
void put_format(struct buffer *out, const char *format, ...) PRINTF(2);

/* These fill `width` columns or more, with `fill` on the left. */
void put_decimal_padded(struct buffer *out, u64 value, int width, char fill);
void put_signed_padded(struct buffer *out, i64 value, int width);
void put_hex_padded(struct buffer *out, u64 value, int width, char fill);
void put_hex_bytes(struct buffer *out, const u8 *bytes, size_t size);

static inline void put_decimal(struct buffer *out, u64 value)
{
	put_decimal_padded(out, value, 0, ' ');
}

/* Writes count / unit, where the unit is ten to the power of `decimals`, at most 9. The whole part is padded to
 * `width`. */
ALWAYS_INLINE void put_fixed_point(struct buffer *out, u64 count, u64 unit, int decimals, int width)
{
	put_decimal_padded(out, count / unit, width, ' ');
	char *point = buffer_room(out, 1 + decimals);
	*point = '.';
	u32 rest = (u32)(count % unit);
#pragma GCC unroll 9
	for (int i = decimals; i; i--, rest /= 10)
		point[i] = (char)('0' + rest % 10);
	out->size += 1 + decimals;
}

/* The whole seconds fill `width`, and six or nine decimals follow. */
static inline void put_seconds(struct buffer *out, u64 nanoseconds, int width, bool with_nanoseconds)
{
	if (with_nanoseconds)
		put_fixed_point(out, nanoseconds, NS_PER_SECOND, 9, width);
	else
		put_fixed_point(out, nanoseconds / 1000, 1000000, 6, width);
}

static inline void put_hex(struct buffer *out, u64 value)
{
	put_hex_padded(out, value, 0, ' ');
}

/* Adds spaces after what was written since `start`, until it fills `width` columns. */
static inline void pad_right(struct buffer *out, size_t start, size_t width)
{
	put_repeated(out, ' ', (ptrdiff_t)(start + width - out->size));
}

/* Likewise, but the spaces go before it. */
void pad_left(struct buffer *out, size_t start, size_t width);
