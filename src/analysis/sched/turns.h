/* The times of a thread's turn on a CPU, and their totals. */
#pragma once

#include "analysis/sched/scheduler.h"
#include "analysis/sheet.h"

/* A cell has no value where the recording does not show it. */
struct turn_times {
	struct cell wait; /* since it last left a CPU */
	struct cell delay; /* the part of that in which it could have run */
	struct cell run;
};

struct turn_totals {
	u64 count, migrations;
	u64 timed; /* how many have a run time */
	u64 run, shortest, longest;
	double squares;
	u64 sleep, uninterruptible, preempted, delay;
};

/* By a thread's index. */
typedef VECTOR(struct turn_totals) turn_totals_vector;

static inline struct turn_times times_of_turn(const struct turn *turn, u64 end)
{
	return (struct turn_times){ number_cell_if(turn->start && turn->left, turn->start - turn->left),
				    number_cell_if(turn->start && turn->ready, turn->start - turn->ready),
				    number_cell_if(turn->start && end >= turn->start, end - turn->start) };
}

/* For a switch or a migration at `time`. */
void add_to_totals(turn_totals_vector *all, const struct sched_news *news, u64 time);
void tabulate_totals(struct sched_threads *threads, const turn_totals_vector *all, struct sheet *sheet);
