/* The scheduler's tracepoints, and where their fields are in this recording's kernel. */
#pragma once

#include "base/cursor.h"
#include "format/recording.h"

enum sched_kind {
	SCHED_OTHER_EVENT,
	SCHED_SWITCH,
	SCHED_WAKE,
	SCHED_RUNTIME,
	SCHED_MIGRATION,
	SCHED_SWITCH_COUNT, /* perf's context-switches event, which tells only the stack */
	SCHED_REDUNDANT, /* sched_wakeup, where there is sched_waking, which comes first */
	SCHED_KINDS
};

/* The thread that it is about is the one that leaves, wakes, ran or moves. */
enum sched_field {
	SCHED_CURRENT,
	SCHED_TID,
	SCHED_NAME,
	SCHED_PRIORITY,
	SCHED_STATE,
	SCHED_NEXT_TID,
	SCHED_NEXT_NAME,
	SCHED_RUN_TIME,
	SCHED_FROM_CPU,
	SCHED_TO_CPU,
	SCHED_FIELDS
};

struct sched_format {
	enum sched_kind kind;
	const struct perfsift_field *fields[SCHED_FIELDS];
	u64 size; /* of raw data that has them all */
	char states[32]; /* a letter for each bit of the state */
};

struct sched_format sched_format_of(const struct events *events, const struct event *event);
/* As ps shows it: R for a thread that could have gone on. */
char state_letter(const struct sched_format *format, const struct perfsift_record *record);

/* The record must have the format's size. */
ALWAYS_INLINE i64 sched_number(const struct sched_format *format, const struct perfsift_record *record,
			       enum sched_field name)
{
	const struct perfsift_field *field = format->fields[name];
	const u8 *at = record->sample.raw.items + field->offset;
	return field->size == sizeof(u64) ? (i64)load_u64(at, field->is_swapped) : (i32)load_u32(at, field->is_swapped);
}
