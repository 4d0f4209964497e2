/* Which fields `script` prints: perf's defaults for each kind of event, as changed by -F. */
#pragma once

#include "base/error.h"
#include "stack/trace_events.h"

enum script_field {
	F_COMM,
	F_PID,
	F_TID,
	F_CPU,
	F_MISC,
	F_TOD,
	F_TIME,
	F_PERIOD,
	F_EVENT,
	F_FLAGS,
	F_TRACE,
	F_SYNTH,
	F_ADDR,
	F_DATA_SRC,
	F_WEIGHT,
	F_INS_LAT,
	F_RETIRE_LAT,
	F_CGROUP,
	F_IP,
	F_SYM,
	F_SYMOFF,
	F_DSO,
	F_DSOFF,
	F_SRCLINE,
	F_IREGS,
	F_UREGS,
	F_BRSTACK,
	F_BRSTACKSYM,
	F_BRSTACKOFF,
	F_PHYS_ADDR,
	F_DATA_PAGE_SIZE,
	F_CODE_PAGE_SIZE,
};

/* perf's event types, and two more. */
enum { KIND_OTHER = PERF_TYPE_MAX, KIND_SYNTHETIC, EVENT_KINDS };

static inline unsigned kind_of_event(const struct perfsift_event *event)
{
	return event->attr.type == TYPE_SYNTHETIC ? KIND_SYNTHETIC : MIN(event->attr.type, KIND_OTHER);
}

struct script_fields {
	struct {
		u64 shown; /* a bit for each field */
		u64 demanded; /* by name, so that lacking one is an error */
		bool is_chosen; /* by the user */
	} kinds[EVENT_KINDS];
};

struct script_fields default_script_fields(void);
/* Applies the argument of one -F. */
struct error *choose_script_fields(struct script_fields *fields, const char *choice);
/* Drops the default fields that the recording lacks. */
struct error *fit_script_fields(struct script_fields *fields, const struct recording *recording, bool shows_stacks);

static inline u64 fields_of_event(const struct script_fields *fields, const struct perfsift_event *event)
{
	return fields->kinds[kind_of_event(event)].shown;
}
