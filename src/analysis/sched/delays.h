/* How long threads waited for a CPU: by thread, and by who woke them. */
#pragma once

#include "analysis/distribution.h"
#include "analysis/sched/scheduler.h"
#include "analysis/sheet.h"

enum delay_order { BY_MEAN_DELAY, BY_MAX_DELAY, BY_DELAY_COUNT, BY_RUN_TIME, BY_THREAD_ID, DELAY_ORDERS };

struct delay_options {
	bool by_waker; /* then only delays that a wake-up began count */
	bool keeps_threads_apart; /* else those of one name are joined */
	enum delay_order orders[DELAY_ORDERS];
	size_t order_count;
};

struct delay_row {
	const struct sched_thread *thread, *waker; /* the first of those that it joins */
	const char *name, *waker_name;
	u32 threads;
	u64 run_time, wakeups, count, total, max, max_start;
	u64 percentiles[PERCENTILES];
};

/* Starts zeroed but for the options, and what the scheduler starts with. */
struct delays {
	struct delay_options options;
	struct scheduler scheduler;
	VECTOR(struct delay_row) rows; /* in the end, in order */
	u32_vector own_rows; /* by thread, plus 1 */
	MAP(u32) pair_rows; /* by thread and waker, plus 1 */
	struct distributions distributions;
};

/* Runs the session to its end. */
struct error *measure_delays(struct delays *delays);
void tabulate_delays(const struct delays *delays, struct sheet *sheet);
void delays_free(struct delays *delays);
