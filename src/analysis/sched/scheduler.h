/*
 * What each thread was doing at each moment, from the scheduler's tracepoints and from perf's switch records.
 *
 * A recording of one program has a sched_switch when its thread leaves a CPU, but none when it comes back from a
 * stranger. Then the start of its turn is worked out from sched_stat_runtime, or from its samples if that is
 * asked for, or is left unknown.
 */
#pragma once

#include "analysis/findings.h"
#include "analysis/sched/threads.h"
#include "stack/worker.h"

/* A time that a thread spent in one state. A thread's stints follow each other with no gap. */
struct stint {
	const struct sched_thread *thread;
	enum thread_state state, next;
	u64 start, end;
	i32 cpu; /* that it ran on, or went on to */
	bool is_delay; /* from the moment it could run to the moment it did */
	struct turn turn; /* as far as it had got */
};

/* What one record said. */
struct sched_news {
	enum sched_kind kind; /* a switch record that says a thread left is SCHED_SWITCH too */
	const struct sched_thread *thread; /* NULL if there is no news */
	const struct sched_thread *other; /* the next thread, or the one that woke or moved it; may be NULL */
	struct turn turn; /* that a switch ends */
	char letter;
	bool has_effect; /* a wake-up found the thread asleep */
	i64 priority, run_time, from_cpu, to_cpu;
};

/* Starts zeroed but for the first two. */
struct scheduler {
	struct session *session;
	bool estimates_from_samples; /* the start of a turn, where nothing better shows it */

	struct sched_threads threads;
	VECTOR(struct sched_format) formats; /* by event */
	bool has[SCHED_KINDS], has_switch_records, has_timed_samples;
	u64 first_time, last_time;
	u64 turns[START_UNSEEN + 1];
	u64 unseen_wakeups;
	MAP(bool) cpus; /* that have had a switch */
	const char *sampled_event; /* one of the scheduler's that was not recorded every time */

	/* What the last call gave. */
	VECTOR(struct stint) stints;
	struct sched_news news;
};

/* Whether the recording has switches at all, and times. Call it first. */
bool scheduler_start(struct scheduler *scheduler);
/* Likewise, with advice. */
struct error *scheduler_require(struct scheduler *scheduler);
/* Give it every record, in order and unfiltered. */
void scheduler_apply(struct scheduler *scheduler, const struct perfsift_record *record);
/* Ends the last stint of each thread. */
void scheduler_finish(struct scheduler *scheduler);
void scheduler_free(struct scheduler *scheduler);

const struct sched_format *scheduler_format(struct scheduler *scheduler, const struct perfsift_event *event);
/* By the session's filters on threads and CPUs. */
bool is_chosen_thread(struct scheduler *scheduler, const struct sched_thread *thread, i32 cpu);
/* And on time. */
bool is_chosen_at(struct scheduler *scheduler, const struct sched_thread *thread, i32 cpu, u64 time);
/* Says what the recording could not show. */
void explain_scheduling(const struct scheduler *scheduler, struct findings *findings);
