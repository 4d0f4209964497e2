#include "binary/ranges.h"

void ranges_seal(struct ranges *ranges)
{
	sort_keyed(ranges->all.items, ranges->all.count);
	ranges->outer = reallocate(ranges->outer, ranges->all.count, sizeof(u32));
	for (u32 i = 0; i < ranges->all.count; i++) {
		u32 outer = i - 1;
		while (outer != NO_RANGE &&
		       range_start(ranges, i) - range_start(ranges, outer) >= range_size(ranges, outer))
			outer = ranges->outer[outer];
		ranges->outer[i] = outer;
	}
}

void ranges_free(struct ranges *ranges)
{
	vector_free(&ranges->all);
	free(MOVE(ranges->outer));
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

u32 range_holding(const struct ranges *ranges, u32 before, struct probe *probe)
{
	while (before != NO_RANGE && !probe_is_in(probe, range_start(ranges, before), range_size(ranges, before)))
		before = ranges->outer[before];
	return before;
}
