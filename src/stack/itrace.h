/* What to make of a hardware trace: perf's --itrace, and the events that the samples then belong to. */
#pragma once

#include "base/error.h"
#include "format/recording.h"
#include "pt/event.h"

/* The type that perf gives the events that exist only in traces. */
#define TYPE_SYNTHETIC (UINT32_C(1) << 31)

struct itrace {
	u32 kinds; /* a bit for each `enum pt_kind` that becomes a sample; 0 to leave the trace alone */
	u16 branch_flags; /* the branches that have any of these */
	u32 hidden_errors; /* a bit for each cause */
	u64 period;
	enum { PERIOD_INSTRUCTIONS, PERIOD_TICKS, PERIOD_NANOSECONDS } unit;
	u64 skipped; /* samples at the start */
	size_t most_callers, most_branches;
	/* For a reader of the decoder's own events, in place of all the above but `kinds`. May be NULL. */
	const struct pt_wants *raw;
};

struct error *parse_itrace(const char *text, struct itrace *itrace);
struct pt_wants wants_of(const struct itrace *itrace, const struct pt_settings *settings);
/* Fills `made`, by kind. */
struct error *add_trace_events(struct recording *recording, const struct itrace *itrace,
			       const struct event *made[PT_KINDS]);

static inline bool is_branch_event(const struct perfsift_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE && attr->config == PERF_COUNT_HW_BRANCH_INSTRUCTIONS &&
	       attr->sample_period == 1 && !attr_has(attr, ATTR_FREQ);
}

/* By the config of a TYPE_SYNTHETIC event, as perf numbers them. */
enum pt_kind kind_of_synthetic(u64 config);
