#include "stack/trace_events.h"

static const struct {
	enum pt_kind kind;
	u32 type;
	u64 config;
	const char *name; /* else it is made from the attr */
} event_kinds[] = {
	{ PT_BRANCH, PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS },
	{ PT_INSTRUCTION, PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS },
	{ PT_TRANSACTION, PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, "transactions" },
	{ PT_WRITE, TYPE_SYNTHETIC, 0, "ptwrite" },
	{ PT_RATIO, TYPE_SYNTHETIC, 5, "cbr" },
	{ PT_PSB, TYPE_SYNTHETIC, 6, "psb" },
	{ PT_MWAIT, TYPE_SYNTHETIC, 1, "mwait" },
	{ PT_POWER_ENTRY, TYPE_SYNTHETIC, 2, "pwre" },
	{ PT_EXSTOP, TYPE_SYNTHETIC, 3, "exstop" },
	{ PT_POWER_EXIT, TYPE_SYNTHETIC, 4, "pwrx" },
};

enum pt_kind kind_of_synthetic(u64 config)
{
	for (size_t i = 0; i < COUNT_OF(event_kinds); i++)
		if (event_kinds[i].type == TYPE_SYNTHETIC && event_kinds[i].config == config)
			return event_kinds[i].kind;
	return PT_KINDS;
}

static u64 sample_type_of(enum pt_kind kind, const struct itrace *itrace, const struct pt_settings *settings)
{
	u64 type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_PERIOD | (settings->is_timed ? PERF_SAMPLE_TIME : 0) |
		   (settings->is_per_cpu ? PERF_SAMPLE_CPU : 0);
	if (kind == PT_BRANCH)
		return type | PERF_SAMPLE_ADDR;
	return type | (itrace->most_callers ? PERF_SAMPLE_CALLCHAIN : 0) |
	       (itrace->most_branches ? PERF_SAMPLE_BRANCH_STACK : 0);
}

struct error *add_trace_events(struct recording *recording, const struct itrace *itrace,
			       const struct event *made[PT_KINDS])
{
	const u64 exclusions = BIT(ATTR_EXCLUDE_USER) | BIT(ATTR_EXCLUDE_KERNEL) | BIT(ATTR_EXCLUDE_HV) |
			       BIT(ATTR_EXCLUDE_HOST) | BIT(ATTR_EXCLUDE_GUEST);
	for (size_t i = 0; i < COUNT_OF(event_kinds) && !itrace->raw; i++) {
		enum pt_kind kind = event_kinds[i].kind;
		if (!(itrace->kinds & BIT(kind)))
			continue;
		struct perfsift_attr attr = { .type = event_kinds[i].type,
					      .config = event_kinds[i].config,
					      .sample_period = 1,
					      .sample_type = sample_type_of(kind, itrace, &recording->pt),
					      .flags = recording->pt.event->info.attr.flags & exclusions };
		struct event *event = events_add(&recording->events, &attr, (perfsift_words){ 0 });
		if (!event)
			return error_new("%s: it has too many events to add those of its trace", recording->name);
		event_rename(&recording->events, event, event_kinds[i].name ? event_kinds[i].name : event->info.name);
		made[kind] = event;
	}
	return NULL;
}
