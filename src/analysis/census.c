#include "analysis/census.h"

struct counts {
	MAP(u64) records;
	weight_vector events;
	u64 first_time, last_time;
};

struct counter {
	pthread_mutex_t mutex;
	struct counts total;
};

static void note_times(struct counts *counts, u64 first, u64 last)
{
	counts->first_time = first && (!counts->first_time || first < counts->first_time) ? first : counts->first_time;
	counts->last_time = MAX(counts->last_time, last);
}

static void count_record(struct counts *counts, const struct perfsift_record *record)
{
	++*map_at(&counts->records, record->type);
	if (record->type != PERFSIFT_SAMPLE)
		return;
	vector_extend_to(&counts->events, record->event->index + 1);
	weight_add(&counts->events.items[record->event->index], (struct weight){ 1, record->sample.period });
	if (record->time != UINT64_MAX)
		note_times(counts, record->time, record->time);
}

static void count_records(void *context, struct worker *worker)
{
	struct counter *counter = context;
	struct counts own = { 0 }, *total = &counter->total;
	while (worker_next_batch(worker))
		while (worker_next_record(worker))
			count_record(&own, worker->record);
	LOCK_SCOPE(&counter->mutex);
	FOR_EACH_SLOT (slot, &own.records)
		*map_at(&total->records, slot->key) += slot->value;
	vector_extend_to(&total->events, own.events.count);
	for (size_t i = 0; i < own.events.count; i++)
		weight_add(&total->events.items[i], own.events.items[i]);
	note_times(total, own.first_time, own.last_time);
	map_free(&own.records);
	vector_free(&own.events);
}

struct error *take_census(struct session *session, struct census *census)
{
	struct counter counter = { 0 };
	struct error *error = session_run(session, true, count_records, &counter);
	*census = (struct census){ .events = counter.total.events,
				   .first_time = counter.total.first_time,
				   .last_time = counter.total.last_time };
	vector_extend_to(&census->events, session->recording->events.count);
	FOR_EACH_SLOT (slot, &counter.total.records)
		vector_push(&census->records, (struct keyed){ slot->key, slot->value });
	sort_keyed(census->records.items, census->records.count);
	map_free(&counter.total.records);
	return error;
}

void census_free(struct census *census)
{
	vector_free(&census->records);
	vector_free(&census->events);
}
