/*
 * The threads that the scheduler speaks of. Tracepoints know them by the kernel's ids, and all other records by those
 * of perf's namespace, which differ in a container.
 */
#pragma once

#include "analysis/sched/tracepoints.h"
#include "base/map.h"

enum thread_state {
	STATE_NONE, /* nothing is known of it yet, or it is gone */
	STATE_RUNNING,
	STATE_WAITING, /* for a CPU */
	STATE_BLOCKED,
	STATE_UNKNOWN, /* it got a CPU at some point, and the recording does not show when */
};

/* What is known of the start of a thread's turn on a CPU. */
enum turn_start { START_BEFORE_RECORDING, START_SEEN, START_INFERRED, START_UNSEEN };

/* From when a thread left a CPU until it next does. A time that is not known is 0. */
struct turn {
	u64 left, ready, start;
	enum turn_start how;
	char letter; /* of the state that it left in */
	const struct sched_thread *waker;
};

struct sched_thread {
	u32 index;
	i32 pid, tid, parent; /* -1 if not known */
	const char *name; /* equal ones are one pointer */
	bool is_idle; /* there is one for each CPU */
	bool is_followed; /* it was recorded itself, and is not only named by others */
	bool has_exited;

	enum thread_state state;
	u64 since;
	i32 cpu;
	struct turn turn;
	u64 sampled_time; /* in this turn */
};

/* Starts zeroed. */
struct sched_threads {
	VECTOR(struct sched_thread *) all;
	MAP(struct sched_thread *) by_recorded_id, by_kernel_id, idle;
	struct sched_thread *recent[1024]; /* by the end of their recorded ids, which spares most searches */
	bool is_in_container;
	struct interner names;
	struct arena arena;
};

/* The slow path of recorded_thread(). */
struct sched_thread *find_recorded_thread(struct sched_threads *threads, i32 tid, i32 cpu);
/* For a FORK. Its id may have been another's. */
struct sched_thread *forked_thread(struct sched_threads *threads, const struct perfsift_task *task);
/* The one that was running when the tracepoint was hit. Call it before traced_thread(). */
struct sched_thread *current_thread(struct sched_threads *threads, const struct sched_format *format,
				    const struct perfsift_record *record);
/* `id` is SCHED_TID or SCHED_NEXT_TID. */
struct sched_thread *traced_thread(struct sched_threads *threads, const struct sched_format *format,
				   const struct perfsift_record *record, enum sched_field id);
/* Never NULL. */
const char *name_of_thread(struct sched_threads *threads, const struct sched_thread *thread);
void sched_threads_free(struct sched_threads *threads);

ALWAYS_INLINE struct sched_thread **recent_thread(struct sched_threads *threads, i32 tid)
{
	return &threads->recent[(u32)tid % COUNT_OF(threads->recent)];
}

ALWAYS_INLINE struct sched_thread *recorded_thread(struct sched_threads *threads, i32 pid, i32 tid, i32 cpu)
{
	struct sched_thread *thread = *recent_thread(threads, tid);
	if (unlikely(!thread || thread->tid != tid))
		thread = find_recorded_thread(threads, tid, cpu);
	if (pid > 0 && tid)
		thread->pid = pid;
	return thread;
}
