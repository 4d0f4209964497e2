/* A sample's stack as addresses, innermost first. */
#pragma once

#include "base/vector.h"
#include "format/abi.h"

enum call_kind {
	CALL_EXACT, /* where a thread was interrupted */
	CALL_RETURN, /* where it will return to, just after a call */
	CALL_ENTRY, /* where it entered the kernel */
	CALL_UNWOUND, /* found by unwinding, and so an address within the instruction */
};

struct call {
	u64 address;
	u32 mode; /* a PERF_RECORD_MISC_ mode */
	enum call_kind kind;
};

typedef VECTOR(struct call) call_vector;

/* Why a stack stops short of its root. */
enum cut {
	CUT_NONE,
	CUT_SMALL_DUMP,
	CUT_NO_RULES,
	CUT_NO_BINARY,
	CUT_UNREADABLE,
	CUT_ARCHITECTURE,
	CUT_FULL_LBR,
	CUT_COUNT
};

/* The outermost call of such a stack. Its mode is none of perf's, and nothing is mapped in it. */
static inline struct call cut_call(enum cut cut)
{
	return (struct call){ 0, PERF_RECORD_MISC_CPUMODE_MASK + cut, CALL_EXACT };
}

static inline bool is_same_call(struct call a, struct call b)
{
	return a.address == b.address && a.mode == b.mode && a.kind == b.kind;
}

/* Where the sample itself was taken. */
static inline struct call sampled_call(const struct perfsift_record *record)
{
	return (struct call){ record->sample.ip, cpu_mode_of(record->misc), CALL_EXACT };
}

static inline bool has_lbr_stacks(const struct perfsift_event *event)
{
	return event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK &&
	       event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK;
}

static inline bool event_has_stacks(const struct perfsift_event *event)
{
	return event->attr.sample_type & PERF_SAMPLE_CALLCHAIN;
}

/* Replaces `calls` with the sample's call chain. */
void read_callchain(const struct perfsift_record *record, call_vector *calls);
/* Replaces the user's callers in `calls` with those that the processor kept, for --call-graph lbr. */
void read_lbr_stack(const struct perfsift_record *record, call_vector *calls);
