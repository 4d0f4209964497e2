/* User stacks from the registers and the copy of the stack that `perf record --call-graph dwarf` takes. */
#pragma once

#include "binary/cfi.h"
#include "stack/resolver.h"

/* One worker's. Starts zeroed but for the first two. */
struct unwinder {
	struct resolver *resolver;
	const struct abi *abi; /* NULL if stacks of the recorded architecture cannot be unwound */
	MAP(const struct unwind_rule *) rules; /* by place_key() */
	struct arena arena;
};

struct unwinding {
	enum cut cut;
	bool followed_frame_pointer; /* through code that has no rules */
};

const struct abi *abi_named(const char *architecture);
/* Whether the sample's user stack is yet to be unwound, given the calls that its call chain has. */
bool needs_unwinding(const struct perfsift_record *record, const call_vector *calls);
/* Appends the user's calls, and then the mark of a cut if they stop short. */
struct unwinding unwind(struct unwinder *unwinder, const struct view *view, const struct perfsift_record *record,
			call_vector *calls);
void unwinder_free(struct unwinder *unwinder);
