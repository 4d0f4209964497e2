#include "analysis/sched/delays.h"

ALWAYS_INLINE struct delay_row *row_of(struct delays *delays, const struct sched_thread *thread,
				       const struct sched_thread *waker)
{
	vector_extend_to(&delays->own_rows, (size_t)thread->index + 1);
	u32 *number = waker ? map_at(&delays->pair_rows, (u64)thread->index << 32 | waker->index) :
			      &delays->own_rows.items[thread->index];
	if (unlikely(!*number)) {
		vector_push(&delays->rows, (struct delay_row){ thread, waker, .threads = 1 });
		*number = delays->rows.count;
	}
	return &delays->rows.items[*number - 1];
}

static void add_to_row(struct delay_row *row, struct delay_row more)
{
	row->threads += more.threads;
	row->run_time += more.run_time;
	row->wakeups += more.wakeups;
	row->total += more.total;
	if (more.count && (more.max > row->max || !row->count)) {
		row->max = more.max;
		row->max_start = more.max_start;
	}
	row->count += more.count;
}

static void count_stints(struct delays *delays)
{
	struct scheduler *scheduler = &delays->scheduler;
	bool by_waker = delays->options.by_waker;
	FOR_EACH (stint, &scheduler->stints) {
		u64 length = stint->end - stint->start;
		if (stint->thread->is_idle || !is_chosen_at(scheduler, stint->thread, stint->cpu, stint->end))
			continue;
		if (stint->is_delay && (!by_waker || stint->turn.waker)) {
			struct delay_row *row = row_of(delays, stint->thread, by_waker ? stint->turn.waker : NULL);
			add_to_row(row,
				   (struct delay_row){
					   .count = 1, .total = length, .max = length, .max_start = stint->start });
			distribution_add(&delays->distributions, row - delays->rows.items, length);
		} else if (stint->state == STATE_RUNNING && !by_waker && !scheduler->has[SCHED_RUNTIME]) {
			row_of(delays, stint->thread, NULL)->run_time += length;
		}
	}
}

static void count_news(struct delays *delays, const struct sched_news *news, const struct perfsift_record *record)
{
	if (!is_chosen_at(&delays->scheduler, news->thread, record->cpu, record->time))
		return;
	if (news->kind == SCHED_RUNTIME && !delays->options.by_waker)
		row_of(delays, news->thread, NULL)->run_time += news->run_time;
	/* Of a thread that was not recorded, it is not known whether it was asleep. */
	else if (news->kind == SCHED_WAKE && delays->options.by_waker &&
		 (news->has_effect || !news->thread->is_followed))
		row_of(delays, news->thread, news->other)->wakeups++;
}

static void count_all(void *context, struct worker *worker)
{
	struct delays *delays = context;
	struct scheduler *scheduler = &delays->scheduler;
	while (worker_next_batch(worker)) {
		while (worker_next_record(worker)) {
			scheduler_apply(scheduler, worker->record);
			if (scheduler->stints.count)
				count_stints(delays);
			if (scheduler->news.thread)
				count_news(delays, &scheduler->news, worker->record);
		}
	}
	scheduler_finish(scheduler);
	count_stints(delays);
}

static u64 identity_of(const struct delays *delays, const struct sched_thread *thread, const char *name)
{
	return thread && delays->options.keeps_threads_apart && !thread->is_idle ? (uintptr_t)thread : (uintptr_t)name;
}

static void join_rows(struct delays *delays)
{
	struct sched_threads *threads = &delays->scheduler.threads;
	AUTO(interner_free) struct interner keys = { 0 };
	AUTO_FREE u32_vector places = { 0 };
	size_t count = 0;
	FOR_EACH (row, &delays->rows) {
		row->name = name_of_thread(threads, row->thread);
		row->waker_name = row->waker ? name_of_thread(threads, row->waker) : NULL;
		u64 key[] = { identity_of(delays, row->thread, row->name),
			      identity_of(delays, row->waker, row->waker_name) };
		vector_push(&places, intern(&keys, key, sizeof(key)));
		if (*vector_last(&places) == count)
			delays->rows.items[count++] = *row;
		else
			add_to_row(&delays->rows.items[*vector_last(&places)], *row);
	}
	distributions_seal(&delays->distributions, places.items);
	delays->rows.count = 0;
	for (u32 place = 0; place < count; place++) {
		struct delay_row row = delays->rows.items[place];
		find_percentiles(&delays->distributions, place, row.percentiles);
		if (row.count || row.wakeups || (row.run_time && row.thread->is_followed))
			delays->rows.items[delays->rows.count++] = row;
	}
}

static u64 rank_of(const struct delay_row *row, enum delay_order order)
{
	u64 ranks[] = { row->count ? row->total / row->count : 0, row->max, MAX(row->count, row->wakeups),
			row->run_time, row->thread->tid };
	return ranks[order];
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct delay_options *options = context;
	const struct delay_row *a = left, *b = right;
	int order = 0;
	for (size_t i = 0; !order && i < options->order_count; i++)
		order = COMPARE(rank_of(b, options->orders[i]), rank_of(a, options->orders[i]));
	order = order ? order : COMPARE(a->thread->index, b->thread->index);
	return order || !a->waker ? order : COMPARE(a->waker->index, b->waker->index);
}

struct error *measure_delays(struct delays *delays)
{
	struct scheduler *scheduler = &delays->scheduler;
	TRY(scheduler_require(scheduler));
	if (delays->options.by_waker && !scheduler->has[SCHED_WAKE])
		return error_new("%s: it has no wake-ups; record with `perf sched record`",
				 scheduler->session->recording->name);
	TRY(session_run_alone(scheduler->session, count_all, delays));
	join_rows(delays);
	if (delays->rows.count)
		qsort_r(delays->rows.items, delays->rows.count, sizeof(struct delay_row), compare_rows,
			&delays->options);
	return NULL;
}

static void add_delay_cells(struct sheet *sheet, const struct delay_row *row)
{
	add_cells(sheet, number_cell(row->count), number_cell(row->total),
		  number_cell_if(row->count, rank_of(row, BY_MEAN_DELAY)));
	for (size_t i = 0; i < COUNT_OF(row->percentiles); i++)
		add_cells(sheet, number_cell_if(row->count, row->percentiles[i]));
	add_cells(sheet, number_cell_if(row->count, row->max), number_cell_if(row->count, row->max_start));
}

void tabulate_delays(const struct delays *delays, struct sheet *sheet)
{
	bool by_waker = delays->options.by_waker, has_ids = delays->options.keeps_threads_apart;
	if (by_waker)
		add_columns(sheet, { "waker", "Waker" }, { "waker_tid", has_ids ? "Tid" : NULL, COLUMN_NUMBER });
	add_columns(sheet, { "comm", "Woken" }, { "tid", has_ids ? "Tid" : NULL, COLUMN_NUMBER });
	if (by_waker)
		add_columns(sheet, { "wakeups", "Wake-ups", COLUMN_NUMBER });
	else
		add_columns(sheet, { "threads", NULL, COLUMN_NUMBER }, { "run_ns", NULL, COLUMN_DURATION });
	add_columns(sheet, { "delays", NULL, COLUMN_NUMBER }, { "total_delay_ns", NULL, COLUMN_DURATION },
		    { "mean_delay_ns", "Avg delay ms", COLUMN_DURATION }, { "p50_delay_ns", "p50 ms", COLUMN_DURATION },
		    { "p90_delay_ns", "p90 ms", COLUMN_DURATION }, { "p99_delay_ns", "p99 ms", COLUMN_DURATION },
		    { "max_delay_ns", "Max ms", COLUMN_DURATION }, { "max_delay_start_ns", NULL, COLUMN_NUMBER });
	FOR_EACH (row, &delays->rows) {
		if (by_waker)
			add_cells(sheet, text_cell(row->waker_name), number_cell_if(has_ids, row->waker->tid));
		add_cells(sheet, text_cell(row->name),
			  number_cell_if(has_ids || (!by_waker && row->threads == 1), row->thread->tid));
		if (by_waker)
			add_cells(sheet, number_cell(row->wakeups));
		else
			add_cells(sheet, number_cell(row->threads), number_cell(row->run_time));
		add_delay_cells(sheet, row);
	}
}

void delays_free(struct delays *delays)
{
	scheduler_free(&delays->scheduler);
	vector_free(&delays->rows);
	vector_free(&delays->own_rows);
	map_free(&delays->pair_rows);
	distributions_free(&delays->distributions);
}
