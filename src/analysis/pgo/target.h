/* A binary that a compiler's profile is wanted for, and what was counted in it, by the addresses that it was linked
 * for. */
#pragma once

#include "base/error.h"
#include "base/map.h"
#include "binary/image.h"
#include "binary/instruction.h"

/* A taken branch, and the code that ran straight on from its target. An address outside the binary is 0. */
struct leap {
	u64 from, to;
	u64 end; /* the next taken branch; 0 if that is not known */
	u64 count, mispredicts;
};

/* In place of `from`, for a run whose branch is counted apart. */
enum { FROM_INSIDE = 1, FROM_OUTSIDE, FROM_RETURN };

/* Starts zeroed. */
struct tallies {
	MAP(struct leap) leaps; /* by a hash. A plain sample is one with only `to` */
	MAP(struct leap) loads; /* from code to data */
};

struct target {
	const char *path;
	struct image *image;
	bool is_kernel;
	struct tallies counts;
	u64 samples; /* that had something in it */
	/* Of files that have its name but not its build id, for when there is nothing else. */
	struct perfsift_build_id rival_id;
	bool was_mapped;
};

/* Starts zeroed. */
struct targets {
	VECTOR(struct target) all;
	struct recording recording;
	struct catalog catalog;
};

struct error *add_target(struct targets *targets, const char *path);
void targets_free(struct targets *targets);
void tallies_free(struct tallies *tallies);
struct instruction instruction_at(const struct target *target, u64 address);

/* `map` is one of a `struct tallies`. */
#define tally(map, leap) tally_in(&(map)->table, leap)

ALWAYS_INLINE void tally_in(struct map_slots *table, struct leap leap)
{
	u64 key = leap.from * GOLDEN_RATIO + leap.to * UINT64_C(0xd6e8feb86659fd93) + leap.end;
	for (;; key++) {
		struct leap *known = map_value_at(table, sizeof(key) + sizeof(leap), key);
		if (likely(known->from == leap.from && known->to == leap.to && known->end == leap.end) ||
		    !known->count) {
			*known = (struct leap){ leap.from, leap.to, leap.end, known->count + leap.count,
						known->mispredicts + leap.mispredicts };
			return;
		}
	}
}
