/* What to make of a hardware trace: perf's --itrace. */
#pragma once

#include "base/error.h"
#include "format/recording.h"
#include "pt/event.h"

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
