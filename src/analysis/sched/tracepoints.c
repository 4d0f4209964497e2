#include "analysis/sched/tracepoints.h"
#include "base/text.h"
#include "format/tracing.h"

#define OF_A_THREAD [SCHED_CURRENT] = "common_pid", [SCHED_TID] = "pid", [SCHED_NAME] = "comm"

static const char *const field_names[SCHED_KINDS][SCHED_FIELDS] = {
	[SCHED_SWITCH] = { "common_pid", "prev_pid", "prev_comm", "prev_prio", "prev_state", "next_pid", "next_comm" },
	[SCHED_WAKE] = { OF_A_THREAD },
	[SCHED_RUNTIME] = { OF_A_THREAD, [SCHED_RUN_TIME] = "runtime" },
	[SCHED_MIGRATION] = { OF_A_THREAD, [SCHED_FROM_CPU] = "orig_cpu", [SCHED_TO_CPU] = "dest_cpu" },
};

/* By its format, since the user can give an event any name. */
static bool is_tracepoint(const struct event *event, const char *name)
{
	AUTO_FREE char *line = format_string("name: sched_%s\n", name);
	return event->trace_format.count >= strlen(line) && memcmp(event->trace_format.items, line, strlen(line)) == 0;
}

static enum sched_kind kind_of(const struct events *events, const struct event *event)
{
	if (event->info.attr.type == PERF_TYPE_SOFTWARE)
		return event->info.attr.config == PERF_COUNT_SW_CONTEXT_SWITCHES ? SCHED_SWITCH_COUNT :
										   SCHED_OTHER_EVENT;
	if (is_tracepoint(event, "wakeup")) {
		for (size_t i = 0; i < events->count; i++)
			if (is_tracepoint(events->list[i], "waking"))
				return SCHED_REDUNDANT;
		return SCHED_WAKE;
	}
	if (is_tracepoint(event, "waking") || is_tracepoint(event, "wakeup_new"))
		return SCHED_WAKE;
	if (is_tracepoint(event, "migrate_task"))
		return SCHED_MIGRATION;
	return is_tracepoint(event, "switch")	    ? SCHED_SWITCH :
	       is_tracepoint(event, "stat_runtime") ? SCHED_RUNTIME :
						      SCHED_OTHER_EVENT;
}

/* The bits have changed over the years, and the format lists them in order, as in { 0x01, "S" }. */
static void read_states(const struct event *event, struct sched_format *format)
{
	AUTO_FREE char *text =
		format_string("%.*s", (int)event->trace_format.count, (const char *)event->trace_format.items);
	const char *at = strstr(text, "__print_flags");
	for (size_t count = 0;
	     at && (at = strchr(at, '{')) && (at = strchr(at, '"')) && count + 1 < sizeof(format->states);)
		format->states[count++] = at[1] > ' ' ? at[1] : '?';
	if (!*format->states)
		memcpy(format->states, "SDTtXZPI", sizeof("SDTtXZPI"));
}

struct sched_format sched_format_of(const struct events *events, const struct event *event)
{
	struct sched_format format = { kind_of(events, event) };
	for (int i = 0; i < SCHED_FIELDS; i++) {
		const char *name = field_names[format.kind][i];
		if (!name)
			continue;
		const struct perfsift_field *field = format.fields[i] = trace_field_named(&event->info, name);
		bool is_number = i != SCHED_NAME && i != SCHED_NEXT_NAME;
		if (!field || !(event->info.attr.sample_type & PERF_SAMPLE_RAW) ||
		    (is_number && field->size != sizeof(u32) && field->size != sizeof(u64)))
			return (struct sched_format){ SCHED_OTHER_EVENT };
		format.size = MAX(format.size, (u64)field->offset + field->size);
	}
	if (format.kind == SCHED_SWITCH)
		read_states(event, &format);
	return format;
}

char state_letter(const struct sched_format *format, const struct perfsift_record *record)
{
	/* The bit after the last that has a letter says that it was preempted. */
	size_t bit = __builtin_ffsll(sched_number(format, record, SCHED_STATE)) - 1;
	return (char)(bit < sizeof(format->states) && format->states[bit] ? format->states[bit] : 'R');
}
