#include "base/buffer.h"

#include <stdio.h>

void buffer_grow(struct buffer *out, size_t more)
{
	out->capacity = MAX(out->size + more + 64, out->capacity * 2);
	out->bytes = reallocate(out->bytes, out->capacity, 1);
}

void buffer_free(struct buffer *out)
{
	free(out->bytes);
	*out = (struct buffer){ 0 };
}

void put_repeated(struct buffer *out, char c, ptrdiff_t count)
{
	if (count <= 0)
		return;
	memset(buffer_room(out, count), c, count);
	out->size += count;
}

void put_format(struct buffer *out, const char *format, ...)
{
	for (size_t room = 128;;) {
		va_list arguments;
		va_start(arguments, format);
		int size = vsnprintf(buffer_room(out, room), room + 1, format, arguments);
		va_end(arguments);
		if (size < 0)
			return;
		if ((size_t)size <= room) {
			out->size += size;
			return;
		}
		room = size;
	}
}

void pad_left(struct buffer *out, size_t start, size_t width)
{
	size_t size = out->size - start;
	if (size >= width)
		return;
	char *text = buffer_room(out, width) - size;
	memmove(text + width - size, text, size);
	memset(text, ' ', width - size);
	out->size = start + width;
}

enum { WIDEST_NUMBER = 32 };

/* Fills a field for `digits` digits and returns its end, past which there is room for 16 more bytes. */
ALWAYS_INLINE char *number_field(struct buffer *out, int digits, int width, char fill)
{
	if (unlikely(width > WIDEST_NUMBER)) {
		put_repeated(out, fill, width - WIDEST_NUMBER);
		width = WIDEST_NUMBER;
	}
	memset(buffer_room(out, WIDEST_NUMBER + 16), fill, WIDEST_NUMBER);
	out->size += MAX(digits, width);
	return out->bytes + out->size;
}

static int decimal_digits(u64 value)
{
	static const u64 powers[] = {
		1e0,  1e1,  1e2,  1e3,	1e4,  1e5,  1e6,  1e7,	1e8,  1e9,
		1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19,
	};
	/* 1233 / 4096 is just under log10(2). */
	int at_least = (64 - __builtin_clzll(value | 1)) * 1233 >> 12;
	return at_least + ((value | 1) >= powers[at_least]);
}

void put_decimal_padded(struct buffer *out, u64 value, int width, char fill)
{
	static const char pairs[] = "00010203040506070809101112131415161718192021222324252627282930313233"
				    "34353637383940414243444546474849505152535455565758596061626364656667"
				    "6869707172737475767778798081828384858687888990919293949596979899";
	char *end = number_field(out, decimal_digits(value), width, fill);
	for (; value >= 100; value /= 100)
		memcpy(end -= 2, &pairs[value % 100 * 2], 2);
	if (value >= 10)
		memcpy(end - 2, &pairs[value * 2], 2);
	else
		end[-1] = (char)('0' + value);
}

void put_signed_padded(struct buffer *out, i64 value, int width)
{
	if (value >= 0)
		put_decimal_padded(out, value, width, ' ');
	else
		put_format(out, "%*" PRId64, width, value);
}

/* The eight digits of `value`, in the order in which they are stored. */
static inline u64 hex_digits_of(u32 value)
{
	const u64 ones = UINT64_MAX / 255;
	u64 nibbles = value;
	nibbles = (nibbles | nibbles << 16) & UINT64_C(0x0000ffff0000ffff);
	nibbles = (nibbles | nibbles << 8) & UINT64_C(0x00ff00ff00ff00ff);
	nibbles = (nibbles | nibbles << 4) & ones * 0x0f;
	u64 letters = (nibbles + ones * 6) >> 4 & ones;
	return __builtin_bswap64(nibbles + ones * '0' + letters * ('a' - '0' - 10));
}

void put_hex_padded(struct buffer *out, u64 value, int width, char fill)
{
	int digits = (67 - __builtin_clzll(value | 1)) / 4;
	char *start = number_field(out, digits, width, fill) - digits;
	value <<= 64 - 4 * digits;
	memcpy(start, &(u64){ hex_digits_of(value >> 32) }, sizeof(u64));
	if (digits > 8)
		memcpy(start + 8, &(u64){ hex_digits_of((u32)value) }, sizeof(u64));
}

void put_hex_bytes(struct buffer *out, const u8 *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		put_hex_padded(out, bytes[i], 2, '0');
}
