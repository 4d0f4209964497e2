#include "binary/ranges.h"

/* Symbols nest only a few deep. */
enum { DEEPEST_NESTING = 16 };

void ranges_seal(struct ranges *ranges)
{
	sort_keyed(ranges->all.items, ranges->all.count);
	for (u32 i = 0, later = 0; i < ranges->all.count; i++) {
		while (later < ranges->all.count && range_start(ranges, later) <= range_start(ranges, i))
			later++;
		if (later < ranges->all.count &&
		    range_start(ranges, later) - range_start(ranges, i) < range_size(ranges, i))
			vector_push(&ranges->enclosing, i);
	}
}

void ranges_free(struct ranges *ranges)
{
	vector_free(&ranges->all);
	vector_free(&ranges->enclosing);
}

u32 first_alias(const struct ranges *ranges, u32 index)
{
	u64 start = range_start(ranges, index);
	while (index && range_start(ranges, index - 1) == start)
		index--;
	return index;
}

u32 range_before(const struct ranges *ranges, struct probe *probe)
{
	u32 next = count_keys_up_to(ranges->all.items, ranges->all.count, probe->address);
	if (next)
		probe_is_past(probe, range_start(ranges, next - 1));
	if (next < ranges->all.count)
		probe_is_past(probe, range_start(ranges, next));
	return next - 1;
}

static bool holds(const struct ranges *ranges, u32 index, struct probe *probe)
{
	return probe_is_in(probe, range_start(ranges, index), range_size(ranges, index));
}

u32 range_holding(const struct ranges *ranges, u32 before, struct probe *probe)
{
	if (before == NO_RANGE)
		return NO_RANGE;
	for (u32 i = before; i != NO_RANGE && range_start(ranges, i) == range_start(ranges, before); i--)
		if (holds(ranges, i, probe))
			return i;
	size_t low = 0;
	for (size_t high = ranges->enclosing.count; low < high;) {
		size_t middle = (low + high) / 2;
		if (ranges->enclosing.items[middle] < before)
			low = middle + 1;
		else
			high = middle;
	}
	for (size_t i = low; i && low - i < DEEPEST_NESTING; i--)
		if (holds(ranges, ranges->enclosing.items[i - 1], probe))
			return ranges->enclosing.items[i - 1];
	return NO_RANGE;
}
