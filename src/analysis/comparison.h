/* Two profiles side by side. Only names are compared, so the binaries may have been rebuilt, and may be gone. */
#pragma once

#include "analysis/stack_table.h"

enum side { BEFORE, AFTER, SIDES };

struct change {
	const char *name;
	struct weight self[SIDES];
	double points; /* by which its percentage grew */
	bool is_noise;
};

/* Starts zeroed. */
struct comparison {
	struct weight totals[SIDES];
	struct interner names;
	VECTOR(struct change) changes; /* by name until they are ranked */
	MAP(struct change) paths; /* by hash_paths(); their weights include what was called */
};

void add_side(struct comparison *comparison, enum side side, const struct sequence *sequence, size_t event);
/* The greatest change first, and the noise last. */
void rank_changes(struct comparison *comparison);
/* Sets `points` and `is_noise`. */
void judge_change(const struct comparison *comparison, struct change *change);
/* For each node, what stands for the names on the way to it. Those of threads do not count. */
void hash_paths(const struct stack_table *table, u64_vector *hashes);
void comparison_free(struct comparison *comparison);
