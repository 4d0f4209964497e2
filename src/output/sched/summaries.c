/* The tables with a row for each thread. */
#include "output/escape.h"
#include "output/sched/sched_output.h"

#include <math.h>

void put_task(struct buffer *out, struct sched_threads *threads, const struct sched_thread *thread)
{
	put_printable(out, name_of_thread(threads, thread));
	if (thread->pid > 0 && thread->pid != thread->tid)
		put_format(out, "[%d/%d]", thread->tid, thread->pid);
	else if (!thread->is_idle)
		put_format(out, "[%d]", thread->tid);
}

static void put_rule(struct buffer *out, int width)
{
	put_char(out, ' ');
	put_repeated(out, '-', width);
	put_char(out, '\n');
}

static double in_milliseconds(u64 nanoseconds)
{
	return (double)nanoseconds / 1e6;
}

static void put_latency_row(struct buffer *out, const struct delay_row *row)
{
	size_t start = out->size;
	put_string(out, "  ");
	put_printable(out, row->name);
	put_format(out, row->threads > 1 ? ":(%d) " : ":%d ", row->threads > 1 ? (int)row->threads : row->thread->tid);
	pad_right(out, start, 24);
	put_format(out, "|%11.3f ms |%9" PRIu64 " | avg:%8.3f ms | max:%8.3f ms | max start: ",
		   in_milliseconds(row->run_time), row->count,
		   in_milliseconds(row->count ? row->total / row->count : 0), in_milliseconds(row->max));
	put_seconds(out, row->max_start, 5, false);
	put_string(out, " s | max end: ");
	put_seconds(out, row->max_start + row->max, 5, false);
	put_format(out, " s | p50:%8.3f ms | p90:%8.3f ms | p99:%8.3f ms\n", in_milliseconds(row->percentiles[0]),
		   in_milliseconds(row->percentiles[1]), in_milliseconds(row->percentiles[2]));
}

void put_latency_text(struct buffer *out, const struct delays *delays)
{
	enum { WIDTH = 193 };
	u64 run_time = 0, count = 0;
	put_char(out, '\n');
	put_rule(out, WIDTH);
	put_format(out, "  %-21s | %-13s | %-8s | %-15s | %-15s | %-25s | %-23s | %-15s | %-15s | %s\n", "Task",
		   "  Runtime ms", " Count", "Avg delay ms", "Max delay ms", "Max delay start", "Max delay end",
		   "Median delay", "90% are within", "99% are within");
	put_rule(out, WIDTH);
	FOR_EACH (row, &delays->rows) {
		put_latency_row(out, row);
		run_time += row->run_time;
		count += row->count;
	}
	put_rule(out, WIDTH);
	put_format(out, "  %-22s|%11.3f ms |%9" PRIu64 " |\n", "TOTAL:", in_milliseconds(run_time), count);
	put_rule(out, 51);
	put_char(out, '\n');
}

/* The standard error of the mean, as a percentage of it, which is what perf calls stddev. */
static double spread_of(const struct turn_totals *totals)
{
	double count = (double)totals->timed, mean = (double)totals->run / count;
	if (totals->timed < 2 || !totals->run)
		return 0;
	return 100 * sqrt(MAX(totals->squares - count * mean * mean, 0) / (count - 1) / count) / mean;
}

static void put_totals_row(struct buffer *out, const struct turn_totals *totals, bool shows_waits)
{
	const u64 waits[] = { totals->sleep, totals->uninterruptible, totals->preempted, totals->delay };
	const u64 runs[] = { totals->shortest, totals->timed ? totals->run / totals->timed : 0, totals->longest };
	put_decimal_padded(out, totals->count, 11, ' ');
	put_milliseconds(out, totals->run, 13);
	for (size_t i = 0; i < (shows_waits ? COUNT_OF(waits) : COUNT_OF(runs)); i++)
		put_milliseconds(out, (shows_waits ? waits : runs)[i], i ? 12 : 11);
	if (!shows_waits)
		put_format(out, "   %5.2f   %5" PRIu64, spread_of(totals), totals->migrations);
	put_char(out, '\n');
}

static void put_idle_times(struct buffer *out, const struct scheduler *scheduler, const turn_totals_vector *all)
{
	AUTO_VECTOR(struct keyed) cpus = { 0 };
	for (size_t i = 0; i < all->count; i++)
		if (all->items[i].timed && scheduler->threads.all.items[i]->is_idle)
			vector_push(&cpus, (struct keyed){ scheduler->threads.all.items[i]->cpu, all->items[i].run });
	sort_keyed(cpus.items, cpus.count);
	put_string(out, cpus.count ? "\nIdle stats:\n" : "");
	FOR_EACH (cpu, &cpus) {
		put_format(out, "    CPU %2d idle for ", (int)cpu->key);
		put_milliseconds(out, cpu->value, 10);
		put_format(out, "  msec  (%6.2f%%)\n",
			   percent_cell(cpu->value, scheduler->last_time - scheduler->first_time).real);
	}
}

void put_turn_summary(struct buffer *out, struct scheduler *scheduler, const turn_totals_vector *all, bool shows_waits)
{
	put_format(out, "\n%s summary\n%*s  parent   sched-in     run-time%s\n", shows_waits ? "Wait-time" : "Runtime",
		   TASK_WIDTH, "comm",
		   shows_waits ? "      sleep      iowait     preempt       delay" :
				 "    min-run     avg-run     max-run  stddev  migrations");
	put_format(out, "%*s%19s%13s%11s%12s%12s       %s\n", TASK_WIDTH, "", "(count)", "(msec)", "(msec)", "(msec)",
		   "(msec)", shows_waits ? "(msec)" : "%");
	put_repeated(out, '-', 117);
	put_char(out, '\n');
	u64 tasks = 0, switches = 0, run = 0;
	FOR_EACH (totals, all) {
		const struct sched_thread *thread = scheduler->threads.all.items[totals - all->items];
		switches += totals->count;
		if (!totals->count || thread->is_idle)
			continue;
		size_t start = out->size;
		put_task(out, &scheduler->threads, thread);
		pad_left(out, start, TASK_WIDTH);
		put_signed_padded(out, thread->parent, 8);
		put_totals_row(out, totals, shows_waits);
		tasks++;
		run += totals->run;
	}
	put_idle_times(out, scheduler, all);
	put_format(out, "\n%32s: %" PRIu64 "\n%32s: %" PRIu64 "\n%32s: ", "Total number of unique tasks", tasks,
		   "Total number of context switches", switches, "Total run time (msec)");
	put_milliseconds(out, run, 6);
	put_format(out, "\n%32s: ", "Total scheduling time (msec)");
	put_milliseconds(out, scheduler->last_time - scheduler->first_time, 6);
	put_char(out, '\n');
}
