#include "stack/branch_history.h"

/* Calls that are never seen to return would otherwise pile up, and each return would search them all. */
enum { MOST_CALLS = 1 << 20, MOST_SEARCHED = 4096 };

/* After longjmp() the caller is further down. If it is nowhere, then its call was not seen. */
static void return_to(struct branch_history *history, u64 address)
{
	for (size_t i = history->calls.count; i-- > 0 && history->calls.count - i <= MOST_SEARCHED;) {
		if (history->calls.items[i].return_address == address) {
			history->calls.count = i;
			return;
		}
	}
}

void history_follow_calls(struct branch_history *history, const struct pt_event *branch)
{
	if (branch->flags & PERFSIFT_CALL) {
		u64 next = branch->from + branch->size;
		history->calls.count %= MOST_CALLS;
		if (branch->to && branch->to != next)
			vector_push(&history->calls, (struct open_call){ next, branch->flags & PERFSIFT_TRACE_END });
	} else if (branch->flags & (PERFSIFT_RETURN | PERFSIFT_TRACE_BEGIN)) {
		return_to(history, branch->to);
		while (branch->flags & PERFSIFT_TRACE_BEGIN && history->calls.count &&
		       vector_last(&history->calls)->left_the_trace)
			history->calls.count--;
	}
}

void history_add_branch(struct branch_history *history, const struct pt_event *branch, size_t most)
{
	enum { IN_TX = 4, ABORT = 8 };
	u64 flags = (branch->flags & PERFSIFT_IN_TX ? IN_TX : 0) | (branch->flags & PERFSIFT_TX_ABORT ? ABORT : 0);
	if (history->branches.count < most)
		vector_extend_to(&history->branches, history->branches.count + 1);
	history->branches.items[history->branch_count++ % most] =
		(struct perfsift_branch){ branch->from, branch->to, flags };
}

void history_put_callchain(const struct branch_history *history, const struct trace *trace, u64 address, size_t most,
			   u64_vector *out)
{
	size_t start = out->count, left = history->calls.count;
	vector_push(out, 0);
	for (u64 last_context = 0;; address = history->calls.items[--left].return_address) {
		u64 context = is_kernel_address(trace, address) ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;
		if (context != last_context)
			vector_push(out, last_context = context);
		vector_push(out, address);
		if (!left || !--most)
			break;
	}
	out->items[start] = out->count - start - 1;
}

void history_put_branches(const struct branch_history *history, u64_vector *out)
{
	size_t count = history->branches.count, words = sizeof(struct perfsift_branch) / sizeof(u64);
	vector_push(out, count);
	vector_reserve(out, out->count + count * words);
	for (size_t i = 0, at = count ? history->branch_count % count : 0; i < count; i++, out->count += words) {
		at = (at ? at : count) - 1;
		memcpy(out->items + out->count, &history->branches.items[at], sizeof(struct perfsift_branch));
	}
}

void history_free(struct branch_history *history)
{
	vector_free(&history->calls);
	vector_free(&history->branches);
	history->branch_count = 0;
}
