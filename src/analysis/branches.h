/* Taken branches, from branch stacks or from a trace: how often, how well predicted, and after how many cycles. */
#pragma once

#include "analysis/breakdown.h"

struct branch_outcomes {
	u64 judged, mispredicted; /* the first has those of which the processor said either */
	u64 timed, cycles;
};

/* Starts zeroed, and is given its keys by choose_branch_keys(). */
struct branches {
	struct breakdown breakdown;
	struct namer namer;
	VECTOR(struct branch_outcomes) outcomes; /* by group */
};

struct error *choose_branch_keys(struct branches *branches, const char *text);
bool branches_need_lines(const struct branches *branches);
/* Runs the session to its end, and adds to what was counted before. */
struct error *count_branches(struct branches *branches, struct session *session);
/* People get the outcomes only if `shows_outcomes`. */
void tabulate_branches(const struct branches *branches, bool shows_outcomes, double least_percent,
		       sheet_vector *sheets);
void branches_free(struct branches *branches);
