/* A lookup also learns how far to either side of its address the answer holds, so that one answer serves many. */
#pragma once

#include "base/common.h"

struct probe {
	u64 address; /* a step that works in other terms may change this */
	u64 back, ahead; /* the answer holds from `address - back` to `address + ahead`, both included */
};

static inline struct probe probe_at(u64 address)
{
	return (struct probe){ address, UINT64_MAX, UINT64_MAX };
}

/* Whether the address is at or past `edge`. The answer may be another on the other side. */
static inline bool probe_is_past(struct probe *probe, u64 edge)
{
	if (probe->address >= edge)
		probe->back = MIN(probe->back, probe->address - edge);
	else
		probe->ahead = MIN(probe->ahead, edge - probe->address - 1);
	return probe->address >= edge;
}

static inline bool probe_is_in(struct probe *probe, u64 start, u64 size)
{
	return probe_is_past(probe, start) && !probe_is_past(probe, range_end(start, size));
}
