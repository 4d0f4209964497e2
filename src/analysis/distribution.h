/* How values are spread, in each of many groups. Values under 512 are kept exactly, and others to 0.4%, rounded down.
 */
#pragma once

#include "base/map.h"
#include "base/sort.h"
#include "base/vector.h"

/* Starts zeroed. */
struct distributions {
	MAP(u64) counts; /* by group and rounded value */
	VECTOR(struct keyed) sorted; /* the same keys, each with the count of all up to it */
};

void distribution_add(struct distributions *distributions, u32 group, u64 value);
/* Call after the last is added. `new_groups` may be NULL, or give each group another number, which joins some. */
void distributions_seal(struct distributions *distributions, const u32 *new_groups);
/* The least value that `percent` of the group's do not exceed; 0 if it has none. */
u64 percentile_of(const struct distributions *distributions, u32 group, unsigned percent);
void distributions_free(struct distributions *distributions);
