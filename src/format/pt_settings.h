/* How an Intel PT trace was made, from the recording's AUXTRACE_INFO and the attr of its event. */
#pragma once

#include "format/events.h"

enum { AUXTRACE_INTEL_PT = 1 };

/* The words of AUXTRACE_INFO. Those named for a setting are masks into the attr's config. */
enum pt_info {
	INFO_PMU_TYPE,
	INFO_TIME_SHIFT,
	INFO_TIME_MULTIPLIER,
	INFO_TIME_ZERO,
	INFO_HAS_TIME_ZERO,
	INFO_TSC,
	INFO_NO_RETURN_COMPRESSION,
	INFO_SWITCH_SOURCE,
	INFO_IS_SNAPSHOT,
	INFO_IS_PER_CPU,
	INFO_MTC,
	INFO_MTC_PERIOD,
	INFO_TSC_TICKS,
	INFO_CRYSTAL_TICKS,
	INFO_CYC,
	INFO_BASE_RATIO,
	INFO_FILTER_SIZE,
	INFO_COUNT
};

struct pt_settings {
	const struct event *event; /* NULL if the recording has no such trace */
	bool is_timed, is_snapshot, is_per_cpu, has_branches;
	u64 time_shift, time_multiplier, time_zero;
	u64 tsc_ticks, crystal_ticks; /* in the same time; 0 if that is not known */
	unsigned mtc_shift;
	unsigned base_ratio; /* of the TSC to the bus clock */
};

struct pt_settings read_pt_settings(const struct events *events, const struct perfsift_auxtrace_info *info);

static inline u64 time_of_tsc(const struct pt_settings *settings, u64 tsc)
{
	return settings->time_zero + (u64)((unsigned __int128)tsc * settings->time_multiplier >> settings->time_shift);
}

static inline u64 ticks_in(const struct pt_settings *settings, u64 nanoseconds)
{
	return (u64)(((unsigned __int128)nanoseconds << settings->time_shift) / settings->time_multiplier);
}

/* Of a core that runs at `ratio` times the bus clock. */
static inline u64 megahertz_at(const struct pt_settings *settings, unsigned ratio)
{
	return settings->base_ratio ?
		       (ticks_in(settings, NS_PER_SECOND) / settings->base_ratio / 1000 * ratio + 500) / 1000 :
		       ratio * UINT64_C(100);
}
