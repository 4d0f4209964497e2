#include "analysis/sched/turns.h"

void add_to_totals(turn_totals_vector *all, const struct sched_news *news, u64 time)
{
	vector_extend_to(all, (size_t)news->thread->index + 1);
	struct turn_totals *totals = &all->items[news->thread->index];
	if (news->kind == SCHED_MIGRATION) {
		totals->migrations++;
		return;
	}
	struct turn_times times = times_of_turn(&news->turn, time);
	u64 run = times.run.number;
	totals->count++;
	if (times.run.is_set) {
		totals->shortest = totals->timed++ ? MIN(totals->shortest, run) : run;
		totals->longest = MAX(totals->longest, run);
		totals->run += run;
		totals->squares += (double)run * (double)run;
	}
	char letter = news->turn.letter;
	if (times.wait.is_set)
		*(letter == 'R' ? &totals->preempted :
		  letter == 'D' ? &totals->uninterruptible :
				  &totals->sleep) += times.wait.number;
	if (times.delay.is_set)
		totals->delay += times.delay.number;
}

void tabulate_totals(struct sched_threads *threads, const turn_totals_vector *all, struct sheet *sheet)
{
	static const char *const numbers[] = { "pid",	       "tid",	   "switches",
					       "migrations",   "run_ns",   "min_run_ns",
					       "max_run_ns",   "sleep_ns", "uninterruptible_ns",
					       "preempted_ns", "delay_ns" };
	add_columns(sheet, { "comm" });
	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		add_columns(sheet, { numbers[i], NULL, COLUMN_NUMBER });
	FOR_EACH (totals, all) {
		const struct sched_thread *thread = threads->all.items[totals - all->items];
		if (totals->count && !thread->is_idle)
			add_cells(sheet, text_cell(name_of_thread(threads, thread)),
				  number_cell_if(thread->pid >= 0, thread->pid), number_cell(thread->tid),
				  number_cell(totals->count), number_cell(totals->migrations),
				  number_cell_if(totals->timed, totals->run),
				  number_cell_if(totals->timed, totals->shortest),
				  number_cell_if(totals->timed, totals->longest), number_cell(totals->sleep),
				  number_cell(totals->uninterruptible), number_cell(totals->preempted),
				  number_cell(totals->delay));
	}
}
