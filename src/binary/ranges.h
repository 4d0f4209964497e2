/* Address ranges, sorted for lookup: the shape of every kind of symbol table. A zeroed table is empty. */
#pragma once

#include "base/sort.h"
#include "base/vector.h"
#include "binary/probe.h"

/* A range's key is its start. Its value holds its size and its `source`, which means what the owner says. */
struct ranges {
	VECTOR(struct keyed) all;
	u32 *outer; /* for each, the last one before it that holds its start */
};

#define NO_RANGE UINT32_MAX

static inline void ranges_add(struct ranges *ranges, u64 start, u64 size, u32 source)
{
	vector_push(&ranges->all, (struct keyed){ start, MIN(size, UINT32_MAX) << 32 | source });
}

/* Call after the last is added. Ranges that start together stay in the order in which they were added. */
void ranges_seal(struct ranges *ranges);
void ranges_free(struct ranges *ranges);

static inline u64 range_start(const struct ranges *ranges, u32 index)
{
	return ranges->all.items[index].key;
}

static inline u32 range_size(const struct ranges *ranges, u32 index)
{
	return ranges->all.items[index].value >> 32;
}

static inline u32 range_source(const struct ranges *ranges, u32 index)
{
	return (u32)ranges->all.items[index].value;
}

/* The last range that starts at or before the address, whatever its size. */
u32 range_before(const struct ranges *ranges, struct probe *probe);
/* The first of the ranges that start where this one does. */
u32 first_alias(const struct ranges *ranges, u32 index);
/* The innermost range that holds the address, given the range_before() it. */
u32 range_holding(const struct ranges *ranges, u32 before, struct probe *probe);

static inline u32 range_at(const struct ranges *ranges, struct probe *probe)
{
	return range_holding(ranges, range_before(ranges, probe), probe);
}
