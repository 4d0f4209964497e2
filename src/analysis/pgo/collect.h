/* Counts a recording's samples and branches in the targets. Nothing is looked up by name here. */
#pragma once

#include "analysis/pgo/target.h"
#include "stack/worker.h"

/* Starts zeroed but for the options, and may take one recording after another. */
struct collection {
	bool wants_plain_samples, ignores_build_ids, wants_loads, keeps_kernel_branches, is_preaggregated;
	u64 most_samples; /* 0 for all */

	u64 samples, samples_with_branches;
	struct interner events; /* the names of those whose samples count */
};

/* What a session must ask of its trace, for every branch in it to count. */
void collection_ask_for_trace(struct itrace *itrace);
/* Runs the session to its end. */
struct error *collect(struct collection *collection, struct session *session, struct targets *targets);
/* Why nothing was counted in the target, with the cure; or NULL. */
struct error *explain_empty_target(const struct collection *collection, const struct target *target,
				   const char *recording);
