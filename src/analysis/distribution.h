/* How values are spread, in each of many groups. Values under 512 are kept exactly, and others to 0.4%, rounded down.
 */
#pragma once

#include "base/sort.h"
#include "base/vector.h"

enum { PERCENTILES = 3 };

/* Starts zeroed. */
struct distributions {
	/* A group with a rounded value, and its count. Once sealed they are in order, and count all up to them. */
	VECTOR(struct keyed) counts;
	size_t joined; /* how many there were when equal ones were last joined */
};

void distribution_add(struct distributions *distributions, u32 group, u64 value);
/* Call after the last is added. `new_groups` may be NULL, or give each group another number, which joins some. */
void distributions_seal(struct distributions *distributions, const u32 *new_groups);
/* The least values that 50, 90 and 99% of the group's do not exceed; 0 if it has none. */
void find_percentiles(const struct distributions *distributions, u32 group, u64 values[PERCENTILES]);
void distributions_free(struct distributions *distributions);
