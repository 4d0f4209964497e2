#include "stack/calls.h"

static u8 mode_of_marker(u64 marker)
{
	switch (marker) {
	case PERF_CONTEXT_KERNEL:
		return PERF_RECORD_MISC_KERNEL;
	case PERF_CONTEXT_USER:
		return PERF_RECORD_MISC_USER;
	case PERF_CONTEXT_HV:
		return PERF_RECORD_MISC_HYPERVISOR;
	case PERF_CONTEXT_GUEST:
	case PERF_CONTEXT_GUEST_KERNEL:
		return PERF_RECORD_MISC_GUEST_KERNEL;
	case PERF_CONTEXT_GUEST_USER:
		return PERF_RECORD_MISC_GUEST_USER;
	default:
		return PERF_RECORD_MISC_CPUMODE_UNKNOWN;
	}
}

void read_callchain(const struct perfsift_record *record, call_vector *calls)
{
	perfsift_words chain = record->sample.callchain;
	vector_reserve(calls, chain.count);
	struct call *out = calls->items, next = { .mode = PERF_RECORD_MISC_USER, .kind = CALL_EXACT };
	bool is_in_user_stack = false;
	for (size_t i = 0; i < chain.count; i++) {
		next.address = chain.items[i];
		u8 mode = unlikely(next.address >= (u64)PERF_CONTEXT_MAX) ? mode_of_marker(next.address) : 0;
		/* The user's frames come last, and where frame pointers went astray they can be any number at all. */
		if (likely(!mode) || (is_in_user_stack && mode != PERF_RECORD_MISC_USER)) {
			*out++ = next;
			next.kind = CALL_RETURN;
			continue;
		}
		is_in_user_stack = mode == PERF_RECORD_MISC_USER;
		next.mode = mode;
		next.kind = is_in_user_stack && cpu_mode_of(record->misc) == PERF_RECORD_MISC_KERNEL ? CALL_ENTRY :
												       CALL_EXACT;
	}
	calls->count = out - calls->items;
}

void read_lbr_stack(const struct perfsift_record *record, call_vector *calls)
{
	size_t innermost = 0;
	while (innermost < calls->count && calls->items[innermost].mode != PERF_RECORD_MISC_USER)
		innermost++;
	if (innermost == calls->count)
		vector_push(calls,
			    (struct call){ record->sample.branches.items[0].to, PERF_RECORD_MISC_USER, CALL_EXACT });
	calls->count = innermost + 1;
	FOR_EACH (branch, &record->sample.branches)
		vector_push(calls, (struct call){ branch->from, PERF_RECORD_MISC_USER, CALL_EXACT });
}
