/* Types and macros that every file uses. */
#pragma once

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && sizeof(void *) == 8,
	       "perfsift runs on little-endian 64-bit machines");

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int16_t i16;
typedef int32_t i32;
typedef int64_t i64;

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define BIT(n) (UINT64_C(1) << (n))
#define KIB(n) ((size_t)(n) << 10)
#define MIB(n) ((size_t)(n) << 20)
#define NS_PER_SECOND UINT64_C(1000000000)
/* Its fraction. A product with it has well-mixed top bits. */
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* Runs `release(&variable)` when the variable leaves its scope. */
#define AUTO(release) __attribute__((cleanup(release)))
#define AUTO_FREE AUTO(free_pointer_at)

static inline void free_pointer_at(void *pointer)
{
	free(*(void **)pointer);
}

/* The value of `variable`, which gives up its ownership. */
#define MOVE(variable)                                    \
	__extension__({                                   \
		__typeof__(variable) moved_ = (variable); \
		(variable) = NULL;                        \
		moved_;                                   \
	})

#define SWAP(a, b)                            \
	do {                                  \
		__typeof__(a) swapped_ = (a); \
		(a) = (b);                    \
		(b) = swapped_;               \
	} while (0)

static inline u64 round_up(u64 value, u64 power_of_two)
{
	return (value + power_of_two - 1) & ~(power_of_two - 1);
}

/* The least that is at least `value`, which is from 2 to 2^63. */
static inline u64 power_of_two_from(u64 value)
{
	return BIT(64 - __builtin_clzll(value - 1));
}

/* A hash of `bits` bits, for a direct-mapped cache. */
ALWAYS_INLINE u64 cache_slot(u64 key, unsigned bits)
{
	return key * GOLDEN_RATIO >> (64 - bits);
}

/* The end of a range, which stops at the top of the address space rather than wrapping. */
static inline u64 range_end(u64 start, u64 size)
{
	return size > UINT64_MAX - start ? UINT64_MAX : start + size;
}

static inline u64 bit_field(u64 word, unsigned first, unsigned width)
{
	return word >> first & (BIT(width) - 1);
}

/* `value` is a signed number of `width` bits. */
static inline u64 extend_sign(u64 value, unsigned width)
{
	return width ? (u64)((i64)(value << (64 - width)) >> (64 - width)) : 0;
}
