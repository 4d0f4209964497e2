#include "format/expand.h"

bool needs_expanding(const struct events *events)
{
	for (size_t i = 0; i < events->count; i++) {
		const struct perfsift_attr *attr = &events->list[i]->info.attr;
		if (attr->sample_type & PERF_SAMPLE_READ || attr_has(attr, ATTR_DEFER_CALLCHAIN))
			return true;
	}
	return false;
}

/* How much the counter has grown. An inherited one counts for each thread apart. */
static u64 counter_growth(struct expander *expander, const struct perfsift_record *record, const struct event *event,
			  const struct perfsift_counter *counter)
{
	u64 key[] = { event->info.index, counter->id ? counter->id : record->id,
		      attr_has(&event->info.attr, ATTR_INHERIT) ? (u64)record->tid : 0 };
	u32 index = intern(&expander->counters, key, sizeof(key));
	vector_extend_to(&expander->last_values, (size_t)index + 1);
	u64 last = expander->last_values.items[index];
	expander->last_values.items[index] = counter->value;
	/* A counter goes back only when a new thread has the id of an old one. */
	return counter->value >= last ? counter->value - last : counter->value;
}

static void split_by_counter(struct expander *expander, const struct perfsift_record *record, struct stored stored,
			     expanded_vector *out)
{
	if (!record->sample.counters.values.count)
		vector_push(out, (struct expanded){ stored });
	FOR_EACH (counter, &record->sample.counters.values) {
		const struct event *event = counter->id ? events_find(expander->decoder.events, counter->id) : NULL;
		if (!event && counter == record->sample.counters.values.items)
			event = event_of_record(record);
		u64 period = event ? counter_growth(expander, record, event, counter) : 0;
		if (period)
			vector_push(out, (struct expanded){ stored, event, counter->id, period });
	}
}

static bool is_deferred(perfsift_words chain)
{
	return chain.count >= 2 && chain.items[chain.count - 2] == CONTEXT_USER_DEFERRED;
}

static void add_sample(struct expander *expander, const struct perfsift_record *record, struct stored stored,
		       struct expansion *out)
{
	if (!is_deferred(record->sample.callchain)) {
		split_by_counter(expander, record, stored, &out->records);
		return;
	}
	expanded_vector *waiting = map_at(&expander->waiting, (u32)record->tid);
	size_t first = waiting->count;
	split_by_counter(expander, record, stored, waiting);
	for (size_t i = first; i < waiting->count; i++)
		waiting->items[i].stored.bytes = memcpy(reallocate(NULL, stored.size, 1), stored.bytes, stored.size);
}

/* The sample's own frames, then the deferred ones if they are its own. */
static perfsift_words join_chains(perfsift_words own, const struct perfsift_deferred *deferred, struct arena *arena)
{
	size_t kept = own.count - 2;
	size_t added = deferred && deferred->cookie == own.items[own.count - 1] ? deferred->callchain.count : 0;
	u64 *chain = ARENA_ARRAY(arena, u64, kept + 1 + added);
	memcpy(chain, own.items, kept * sizeof(u64));
	chain[kept] = PERF_CONTEXT_USER;
	if (added)
		memcpy(chain + kept + 1, deferred->callchain.items, added * sizeof(u64));
	return (perfsift_words){ chain, kept + 1 + added };
}

static void release_waiting(const struct events *events, expanded_vector *waiting,
			    const struct perfsift_deferred *deferred, struct expansion *out)
{
	AUTO(decoder_free) struct decoder decoder = { .events = events };
	FOR_EACH (sample, waiting) {
		AUTO_FREE u8 *copy = (u8 *)sample->stored.bytes;
		sample->stored.bytes = arena_copy(&out->arena, copy, sample->stored.size);
		if (decode_record(&decoder, copy, sample->stored.size) && is_deferred(decoder.record.sample.callchain))
			sample->callchain = join_chains(decoder.record.sample.callchain, deferred, &out->arena);
		vector_push(&out->records, *sample);
	}
	vector_free(waiting);
}

static int compare_moments(const void *a, const void *b)
{
	const struct expanded *x = a, *y = b;
	if (x->stored.at.position == y->stored.at.position)
		return COMPARE(x->id, y->id);
	return is_before(x->stored.at, y->stored.at) ? -1 : 1;
}

void expand_batch(struct expander *expander, const struct events *events, const struct batch *batch,
		  struct expansion *out)
{
	out->records.count = 0;
	arena_free(&out->arena);
	if (!batch->size) {
		FOR_EACH_SLOT (slot, &expander->waiting)
			release_waiting(events, &slot->value, NULL, out);
		vector_sort(&out->records, compare_moments);
		return;
	}
	expander->decoder.events = events;
	const struct perfsift_record *record = &expander->decoder.record;
	walk_start(&expander->walk, batch, events, WALK_IN_ORDER);
	for (struct stored stored; walk_next(&expander->walk, &stored);) {
		bool is_sound = decode_record(&expander->decoder, stored.bytes, stored.size);
		if (is_sound && record->type == PERFSIFT_SAMPLE) {
			add_sample(expander, record, stored, out);
			continue;
		}
		if (is_sound && record->type == PERFSIFT_CALLCHAIN_DEFERRED)
			release_waiting(events, map_at(&expander->waiting, (u32)record->tid), &record->deferred, out);
		vector_push(&out->records, (struct expanded){ stored });
	}
}

void apply_expansion(const struct expanded *expanded, struct decoder *decoder)
{
	struct perfsift_record *record = &decoder->record;
	if (expanded->callchain.count)
		record->sample.callchain = expanded->callchain;
	if (expanded->event) {
		record->event = &expanded->event->info;
		record->id = expanded->id;
		record->sample.period = expanded->period;
		decoder->sampled = NULL;
	}
}

void expansion_free(struct expansion *expansion)
{
	vector_free(&expansion->records);
	arena_free(&expansion->arena);
}

void expander_free(struct expander *expander)
{
	FOR_EACH_SLOT (slot, &expander->waiting) {
		FOR_EACH (sample, &slot->value)
			free((u8 *)sample->stored.bytes);
		vector_free(&slot->value);
	}
	map_free(&expander->waiting);
	decoder_free(&expander->decoder);
	walk_free(&expander->walk);
	interner_free(&expander->counters);
	vector_free(&expander->last_values);
}
