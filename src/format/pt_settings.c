#include "format/pt_settings.h"

/* With this bit of the config, the bit for branches is passed to the hardware; without, branches are traced. */
#define PASSES_THROUGH BIT(0)
#define TRACES_BRANCHES BIT(13)

static const struct event *event_of_pmu(const struct events *events, u64 type)
{
	for (size_t i = 0; i < events->count; i++)
		if (events->list[i]->info.attr.type == type)
			return events->list[i];
	return NULL;
}

struct pt_settings read_pt_settings(const struct events *events, const struct perfsift_auxtrace_info *info)
{
	u64 words[INFO_COUNT] = { 0 };
	if (info->type != AUXTRACE_INTEL_PT || info->values.count <= INFO_IS_PER_CPU)
		return (struct pt_settings){ 0 };
	memcpy(words, info->values.items, MIN(info->values.count, INFO_COUNT) * sizeof(u64));
	const struct event *event = event_of_pmu(events, words[INFO_PMU_TYPE]);
	u64 config = event ? event->info.attr.config : 0, period = words[INFO_MTC_PERIOD];
	struct pt_settings settings = {
		.event = event,
		.is_timed = config & words[INFO_TSC] && words[INFO_HAS_TIME_ZERO] && (u32)words[INFO_TIME_MULTIPLIER] &&
			    event->layout.time,
		.is_snapshot = words[INFO_IS_SNAPSHOT],
		.is_per_cpu = words[INFO_IS_PER_CPU],
		.has_branches = !(config & PASSES_THROUGH) || config & TRACES_BRANCHES,
		.time_shift = words[INFO_TIME_SHIFT] % 64,
		.time_multiplier = MAX((u32)words[INFO_TIME_MULTIPLIER], 1),
		.time_zero = words[INFO_TIME_ZERO],
		.tsc_ticks = (u32)words[INFO_TSC_TICKS],
		.crystal_ticks = (u32)words[INFO_TSC_TICKS] ? (u32)words[INFO_CRYSTAL_TICKS] : 0,
		.mtc_shift = period ? ((config & period) >> __builtin_ctzll(period)) % 16 : 0,
		.base_ratio = (u8)words[INFO_BASE_RATIO],
	};
	/* An old perf does not say, but the bus runs at 100 MHz. */
	if (!settings.base_ratio)
		settings.base_ratio = (u8)((ticks_in(&settings, NS_PER_SECOND) + 50000000) / 100000000);
	return settings;
}
