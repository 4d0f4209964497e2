/* What a traced thread did before now: the calls that it is in, and its last branches. Starts zeroed. */
#pragma once

#include "pt/event.h"
#include "pt/trace.h"

struct branch_history {
	VECTOR(struct open_call {
		u64 return_address;
		bool left_the_trace;
	}) calls;
	VECTOR(struct perfsift_branch) branches; /* a ring */
	size_t branch_count;
};

void history_follow_calls(struct branch_history *history, const struct pt_event *branch);
void history_add_branch(struct branch_history *history, const struct pt_event *branch, size_t most);
/* Each appends a count and then the items, as a sample has them. */
void history_put_callchain(const struct branch_history *history, const struct trace *trace, u64 address, size_t most,
			   u64_vector *out);
void history_put_branches(const struct branch_history *history, u64_vector *out);
void history_free(struct branch_history *history);
