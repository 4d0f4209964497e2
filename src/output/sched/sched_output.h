/* The scheduler's reports, in the layouts of `perf sched`. */
#pragma once

#include "analysis/sched/delays.h"
#include "analysis/sched/turns.h"
#include "output/sheet_output.h"

struct timehist_options {
	enum table_format format;
	bool shows_wakeups, shows_migrations, shows_next, shows_state, shows_priority, shows_cpus;
	bool shows_summary, shows_only_summary, hides_stacks;
	size_t most_frames;
};

enum { TASK_WIDTH = 30 };

void put_latency_text(struct buffer *out, const struct delays *delays);
/* Runs the scheduler's session to its end. */
struct error *write_timehist(struct sink *sink, struct scheduler *scheduler, const struct timehist_options *options,
			     struct findings *findings);
void put_turn_summary(struct buffer *out, struct scheduler *scheduler, const turn_totals_vector *all, bool shows_waits);
/* As in "name[tid/pid]". */
void put_task(struct buffer *out, struct sched_threads *threads, const struct sched_thread *thread);
