/* A timeline of calls, made from any number of recordings and handed to a writer as it grows. */
#pragma once

#include "analysis/timeline/track.h"
#include "base/spool.h"
#include "stack/worker.h"

enum { MOST_MARK_NUMBERS = 12 };
/* Rows that are no thread's get ids that no thread has. */
enum { FIRST_MADE_UP_TID = 1 << 30 };

/* Something that happened at an instant. The strings last as long as the timeline, and equal ones are one pointer. */
struct mark {
	u64 time;
	u32 track;
	const char *name;
	const char *symbol; /* may be NULL */
	struct mark_number {
		const char *name; /* NULL after the last */
		u64 value;
		bool is_address;
		const char *text; /* if set, it stands for the value */
	} numbers[MOST_MARK_NUMBERS];
	bool is_level; /* its one number holds until the next of that name */
};

struct row {
	i32 pid, tid;
	const char *name, *process_name;
	struct track track;
	/* For turning events into steps. */
	const struct mapping *before_exec;
	bool has_begun;
	i32 cpu;
	u64 last_target;
	u64 last_sample, sample_interval;
	u64 absent_since; /* when it stopped running after that sample, or 0 */
	u64 busy_until; /* on a row of the scheduler */
};

struct timeline;

struct timeline_writer {
	void (*add_slices)(void *context, const struct timeline *timeline, const struct slice *slices, size_t count);
	void (*add_mark)(void *context, const struct timeline *timeline, const struct mark *mark);
	/* False once writing has failed. */
	bool (*flush)(void *context);
	void *context;
};

struct timeline_options {
	interval_vector times; /* none for all */
	u64 least_duration;
	const char *start_function,
		*stop_function; /* if set, only the times from each call of one to one of the other */
	bool shows_inlined;
};

/* Starts zeroed but for the first two, and is then given to timeline_init(). */
struct timeline {
	struct timeline_options options;
	struct timeline_writer writer;
	struct canvas canvas;
	VECTOR(struct row *) rows;
	MAP(u32) row_numbers; /* from 1 */
	struct interner function_keys;
	u32_vector function_ids; /* in the order of those */

	/* For cut.c */
	struct spool held_slices, held_marks;
	VECTOR(struct keyed) filter_calls; /* a time, and whether it is the stop */
	slice_vector cut, cut_at_start;

	u64 first_time, last_time, first_written, calls, written_calls, gaps, samples, hits, switches, windows;
	bool has_trace, counts_instructions;
};

void timeline_init(struct timeline *timeline);
/* The row of a thread; or with `event`, that of its marks of that event. */
struct row *row_of(struct timeline *timeline, i32 pid, i32 tid, const char *event);
/* What a session must ask of its trace. */
void timeline_ask_for_trace(const struct timeline_options *options, struct itrace *itrace);
/* Runs the session to its end. No frame lasts from one recording into the next. */
struct error *timeline_add(struct timeline *timeline, struct session *session);
struct error *timeline_finish(struct timeline *timeline);
void timeline_free(struct timeline *timeline);
