/*
 * Reads numbers and strings from untrusted bytes, in either byte order. Read a whole structure, then check `overrun`
 * once: after an overrun every read yields zero.
 */
#pragma once

#include "base/common.h"

struct cursor {
	const u8 *next;
	const u8 *end;
	bool swap;
	bool overrun;
};

static inline struct cursor cursor_over(const void *bytes, size_t size, bool swap)
{
	return (struct cursor){ .next = bytes, .end = size ? (const u8 *)bytes + size : bytes, .swap = swap };
}

static inline size_t cursor_left(const struct cursor *in)
{
	return in->end - in->next;
}

static inline void cursor_fail(struct cursor *in)
{
	in->next = in->end;
	in->overrun = true;
}

/* NULL on overrun. */
static inline const u8 *take_bytes(struct cursor *in, u64 size)
{
	if (unlikely(size > cursor_left(in))) {
		cursor_fail(in);
		return NULL;
	}
	const u8 *bytes = in->next;
	if (size)
		in->next += size;
	return bytes;
}

/* A cursor over the next `size` bytes. */
static inline struct cursor take_cursor(struct cursor *in, u64 size)
{
	const u8 *bytes = take_bytes(in, size);
	struct cursor part = cursor_over(bytes, bytes ? size : 0, in->swap);
	part.overrun = in->overrun;
	return part;
}

#define DEFINE_READERS(bits)                                                  \
	ALWAYS_INLINE u##bits load_u##bits(const void *bytes, bool swap)      \
	{                                                                     \
		u##bits value;                                                \
		memcpy(&value, bytes, sizeof(value));                         \
		return unlikely(swap) ? __builtin_bswap##bits(value) : value; \
	}                                                                     \
	ALWAYS_INLINE u##bits take_u##bits(struct cursor *in)                 \
	{                                                                     \
		const u8 *bytes = take_bytes(in, (bits) / 8);                 \
		return bytes ? load_u##bits(bytes, in->swap) : 0;             \
	}
DEFINE_READERS(16)
DEFINE_READERS(32)
DEFINE_READERS(64)

static inline u8 take_u8(struct cursor *in)
{
	const u8 *bytes = take_bytes(in, 1);
	return bytes ? *bytes : 0;
}

/* `size` is 1, 2, 4 or 8. */
static inline u64 take_number(struct cursor *in, size_t size)
{
	return size == 8 ? take_u64(in) : size == 4 ? take_u32(in) : size == 2 ? take_u16(in) : take_u8(in);
}

/* `count`, if that many items of at least `item_size` bytes can follow. Else the count lies: an overrun, and 0. */
static inline size_t checked_count(struct cursor *in, u64 count, size_t item_size)
{
	if (likely(count <= cursor_left(in) / item_size))
		return count;
	cursor_fail(in);
	return 0;
}

/* A string that ends with a NUL. "" on overrun. */
static inline const char *take_string(struct cursor *in)
{
	const u8 *nul = cursor_left(in) ? memchr(in->next, 0, cursor_left(in)) : NULL;
	if (!nul) {
		cursor_fail(in);
		return "";
	}
	return (const char *)take_bytes(in, nul + 1 - in->next);
}

static inline u64 take_leb128(struct cursor *in, bool is_signed)
{
	u64 value = 0;
	for (unsigned shift = 0; shift < 64; shift += 7) {
		u8 byte = take_u8(in);
		value |= (u64)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return is_signed && (byte & 0x40) && shift < 57 ? value | UINT64_MAX << (shift + 7) : value;
	}
	cursor_fail(in);
	return 0;
}
