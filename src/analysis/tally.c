#include "analysis/tally.h"

enum { LONGEST_RUN = 128 };
#define MOST_HELD MIB(128)

u32 tally_context(struct tally *tally, struct context context)
{
	unsigned details = tally->details;
	context.comm = details & BY_COMM ? context.comm : NULL;
	context.pid = details & BY_PID ? context.pid : 0;
	context.tid = details & BY_TID ? context.tid : 0;
	context.cpu = details & BY_CPU ? context.cpu : 0;
	return intern(&tally->contexts, &context, sizeof(context));
}

static __attribute__((noinline)) u32 intern_context(struct tally *tally, const struct worker *worker)
{
	const struct view *view = worker->view;
	return tally_context(tally, (struct context){ view->comm, labels_of(&tally->labeller, worker->record),
						      worker->record->event->index, view->pid, view->tid,
						      worker->record->cpu });
}

ALWAYS_INLINE struct recent *recent_of(struct tally *tally, const struct worker *worker)
{
	const struct perfsift_record *record = &worker->decoder.record;
	struct recent *recent = &tally->recent[view_slot(record->tid)];
	if (unlikely(recent->view_serial != worker->view->serial || recent->event != record->event ||
		     recent->cpu != record->cpu || tally->labeller.has_fields))
		*recent = (struct recent){ worker->view->serial, record->event, record->cpu,
					   intern_context(tally, worker), recent->words };
	return recent;
}

/* Makes room for `count` words, and returns their end. */
static u32 *end_of_words(u32_vector *words, size_t count)
{
	size_t old = words->count;
	if (unlikely(old < count)) {
		vector_extend_to(words, count * 2);
		memmove(words->items + words->count - old, words->items, old * sizeof(u32));
	}
	return words->items + words->count;
}

static unsigned source_details(const struct tally *tally)
{
	return tally->details & BY_LINE ? WITH_LINES : 0;
}

u32 tally_add(struct tally *tally, struct words words, struct weight weight)
{
	u32 id = intern(&tally->stacks, words.items, words.count * sizeof(u32));
	vector_extend_to(&tally->weights, (size_t)id + 1);
	weight_add(&tally->weights.items[id], weight);
	return id;
}

ALWAYS_INLINE void queue_sample(struct tally *tally, struct worker *worker, struct words words)
{
	const struct perfsift_record *record = &worker->decoder.record;
	vector_append(&tally->queued_words, &words);
	vector_push(&tally->queued, (struct interned){ .size = words.count * sizeof(u32) });
	vector_push(&tally->samples,
		    (struct kept_sample){ record->time, record->sample.period, record->sample.ip, 0, record->cpu });
}

static void count_queued(struct tally *tally)
{
	const char *words = (const char *)tally->queued_words.items;
	FOR_EACH (key, &tally->queued) {
		key->bytes = words;
		words += key->size;
	}
	AUTO_FREE u32 *ids = reallocate(NULL, tally->queued.count, sizeof(u32));
	intern_all(&tally->stacks, tally->queued.items, tally->queued.count, ids);
	vector_extend_to(&tally->weights, tally->stacks.entries.count);
	for (size_t i = 0; i < tally->queued.count; i++) {
		tally->samples.items[i].stack = ids[i];
		weight_add(&tally->weights.items[ids[i]], (struct weight){ 1, tally->samples.items[i].period });
	}
	tally->queued.count = tally->queued_words.count = 0;
	if (!(tally->details & WITH_SAMPLES))
		tally->samples.count = 0;
}

ALWAYS_INLINE u32 stack_word(struct worker *worker, struct call call, unsigned details)
{
	return details ? frame_or_promise(&worker->sources, worker->view, call, details) :
			 frame_of(&worker->resolver, worker->view, call);
}

static struct words words_of_stack(struct tally *tally, struct worker *worker, struct recent *recent,
				   const struct sampled_stack *stack)
{
	const call_vector *calls = &stack->calls;
	worker_prefetch_frame(worker, source_details(tally));
	u32 *end = end_of_words(&recent->words, calls->count + 3), *words = end - calls->count;
	for (size_t i = 0; i < calls->count - stack->repeated; i++)
		words[i] = stack_word(worker, calls->items[i],
				      source_details(tally) | worker_inlines(worker, calls->items[i]));
	struct call own = sampled_call(worker->record);
	/* Samples count toward the function that the linker knows, and not toward what was inlined in it. */
	u32 self = stack_word(worker, own, tally->details & WITH_FOLDED_INLINES ? 0 : source_details(tally));
	/* perf can be told to leave the kernel's or the user's part out of stacks. */
	if (calls->items[0].mode != own.mode && own.address)
		*--words = stack_word(worker, own, source_details(tally));
	*--words = self;
	*--words = recent->context;
	return (struct words){ words, end - words };
}

static void settle_count(struct tally *tally, u32 frame)
{
	struct running_count *count = &tally->running.items[frame];
	if (count->weight.samples)
		weight_add(map_at(&tally->flat, (u64)count->context << 32 | frame), count->weight);
	count->weight = (struct weight){ 0 };
}

static __attribute__((noinline)) void count_without_stacks(struct tally *tally, struct worker *worker, u32 context,
							   const struct brief_sample *samples, size_t count)
{
	/* In two short loops, the processor can wait for the memory of several samples at once. */
	u32 frames[LONGEST_RUN], highest = 0, details = source_details(tally);
	for (size_t i = 0; i < count; i++) {
		frames[i] = worker_frame(worker, (struct call){ samples[i].ip, samples[i].mode, CALL_EXACT }, details);
		highest = MAX(highest, frames[i]);
	}
	vector_extend_to(&tally->running, (size_t)highest + 1);
	for (size_t i = 0; i < count; i++) {
		struct running_count *running = &tally->running.items[frames[i]];
		if (unlikely(running->context != context)) {
			settle_count(tally, frames[i]);
			running->context = context;
		}
		weight_add(&running->weight, (struct weight){ 1, samples[i].period });
	}
}

static __attribute__((noinline)) void count_place(struct tally *tally, struct worker *worker)
{
	struct call call = sampled_call(worker->record);
	const struct window *window = window_of(&worker->resolver, worker->view, call);
	u32 id = frame_in(&worker->resolver, window, call);
	u32 offset =
		window ? call.address - window->mapping->bias - frame_at(worker->resolver.frames, id)->symbol.start : 0;
	vector_extend_to(&tally->places, worker->record->event->index + 1);
	weight_add(map_at(&tally->places.items[worker->record->event->index], (u64)id << 32 | offset),
		   (struct weight){ 1, worker->record->sample.period });
}

/* NULL if it has none, or none is wanted. */
ALWAYS_INLINE const struct sampled_stack *wanted_stack(const struct tally *tally, struct worker *worker)
{
	return tally->details & BY_STACK && event_has_stacks(worker->record->event) ? worker_stack(worker) : NULL;
}

ALWAYS_INLINE void count_sample(struct tally *tally, struct worker *worker)
{
	const struct perfsift_record *record = &worker->decoder.record;
	struct recent *recent = recent_of(tally, worker);
	const struct sampled_stack *stack = wanted_stack(tally, worker);
	bool wants_places = tally->details & WITH_PLACES;
	if (unlikely(wants_places))
		count_place(tally, worker);
	if (stack && stack->calls.count) {
		queue_sample(tally, worker, words_of_stack(tally, worker, recent, stack));
		return;
	}
	struct brief_sample run[LONGEST_RUN];
	run[0] = (struct brief_sample){ record->sample.ip, record->sample.period, cpu_mode_of(record->misc) };
	size_t count = 1 + (stack || wants_places || tally->labeller.has_fields ?
				    0 :
				    worker_take_alike(worker, run + 1, LONGEST_RUN - 1));
	count_without_stacks(tally, worker, recent->context, run, count);
}

struct words tally_words_of(struct tally *tally, struct worker *worker)
{
	struct recent *recent = recent_of(tally, worker);
	const struct sampled_stack *stack = wanted_stack(tally, worker);
	if (stack && stack->calls.count)
		return words_of_stack(tally, worker, recent, stack);
	tally->alone[0] = recent->context;
	tally->alone[1] = tally->alone[2] = worker_frame(worker, sampled_call(worker->record), source_details(tally));
	return (struct words){ tally->alone, COUNT_OF(tally->alone) };
}

static void keep_samples(struct tally *tally, struct sample_run *run)
{
	struct profile *profile = tally->profile;
	size_t size = run->sample_count * sizeof(*tally->samples.items);
	run->first_time = UINT64_MAX;
	FOR_EACH (sample, &tally->samples) {
		run->first_time = MIN(run->first_time, sample->time);
		run->last_time = MAX(run->last_time,
				     profile->has_durations ? range_end(sample->time, sample->period) : sample->time);
	}
	if (atomic_fetch_add(&profile->kept_size, size) < (profile->memory_limit ? profile->memory_limit : MOST_HELD)) {
		run->held = arena_copy(&tally->stacks.arena, tally->samples.items, size);
		return;
	}
	LOCK_SCOPE(&profile->mutex);
	run->spooled_at = spool_size(&profile->spool);
	spool_add(&profile->spool, tally->samples.items, size);
}

void tally_end_run(struct tally *tally, size_t number)
{
	vector_extend_to(&tally->sample_runs, number + 1);
	struct sample_run *run = &tally->sample_runs.items[number];
	*run = (struct sample_run){ .sample_count = tally->samples.count,
				    .first_new = tally->stacks_in_runs,
				    .end_of_new = tally->weights.count };
	if (run->sample_count)
		keep_samples(tally, run);
	tally->stacks_in_runs = tally->weights.count;
	tally->samples.count = 0;
}

void tally_batch(struct tally *tally, struct worker *worker)
{
	keep_promises(&worker->sources, false);
	if (tally->details & WITH_ORDER)
		while (worker_next_sample(worker))
			queue_sample(tally, worker, tally_words_of(tally, worker));
	else
		while (worker_next_sample(worker))
			count_sample(tally, worker);
	count_queued(tally);
	if (tally->details & WITH_ORDER)
		tally_end_run(tally, worker->share.batch.number);
}

static struct event_total *total_of(struct profile *profile, size_t event)
{
	vector_extend_to(&profile->events, event + 1);
	return &profile->events.items[event];
}

static void redeem_promises(const struct sources *sources, struct stack *stack)
{
	u32 *frames = (u32 *)stack->frames;
	stack->self = final_frame(sources, stack->self);
	for (u32 i = 0; i < stack->depth; i++)
		frames[i] = final_frame(sources, frames[i]);
}

/* Until here, one word stood for all the functions that were inlined at its address. */
static void unfold_stack(struct tally *tally, const struct sources *sources, struct stack *stack)
{
	u32_vector *all = &tally->recent->words;
	all->count = 0;
	for (u32 i = 0; i < stack->depth; i++) {
		u32 id = stack->frames[i];
		do
			vector_push(all, id);
		while ((id = frame_at(sources->resolver->frames, id)->caller));
	}
	size_t size = all->count * sizeof(u32);
	stack->frames =
		memcpy(all->count > stack->depth ? arena_allocate(&tally->stacks.arena, size) : (void *)stack->frames,
		       all->items, size);
	stack->depth = all->count;
}

/* The part of merging that needs no lock. The contexts are still the tally's. */
static void list_stacks(struct tally *tally, struct worker *worker, stack_vector *stacks)
{
	if (worker)
		keep_promises(&worker->sources, true);
	for (u32 frame = 0; frame < tally->running.count; frame++)
		settle_count(tally, frame);
	vector_reserve(stacks, tally->weights.count + map_count(&tally->flat));
	for (u32 id = 0; id < tally->weights.count; id++) {
		const u32 *words = interned_bytes(&tally->stacks, id);
		u32 depth = tally->stacks.entries.items[id].size / sizeof(*words) - 2;
		struct stack stack = { words[0], words[1], words + 2, depth, .weight = tally->weights.items[id] };
		if (worker && worker->sources.promises.count)
			redeem_promises(&worker->sources, &stack);
		if (worker && map_count(&worker->sources.frames) && !(tally->details & WITH_FOLDED_INLINES))
			unfold_stack(tally, &worker->sources, &stack);
		stack.hash = (u32)hash_bytes(stack.frames, stack.depth * sizeof(u32));
		vector_push(stacks, stack);
	}
	FOR_EACH_SLOT (slot, &tally->flat) {
		u32 *frame = ARENA_NEW(&tally->stacks.arena, u32);
		*frame = (u32)slot->key;
		vector_push(stacks, (struct stack){ slot->key >> 32, *frame, frame, 1, .weight = slot->value });
	}
}

static void merge_order(struct profile *profile, struct tally *tally)
{
	vector_extend_to(&profile->sample_runs, tally->sample_runs.count);
	FOR_EACH (run, &tally->sample_runs) {
		run->first_stack = profile->stacks.count;
		if (run->sample_count || run->end_of_new)
			profile->sample_runs.items[run - tally->sample_runs.items] = *run;
	}
}

static void merge_stacks(struct profile *profile, const struct tally *tally, stack_vector *stacks)
{
	AUTO_VECTOR(u32) contexts = { 0 };
	FOR_EACH (context, &tally->contexts.entries)
		vector_push(&contexts, intern(&profile->contexts, context->bytes, context->size));
	FOR_EACH (stack, stacks) {
		stack->context = contexts.items[stack->context];
		struct event_total *total = total_of(profile, context_of(profile, stack)->event);
		weight_add(&total->kept, stack->weight);
		total->has_stacks |= !profile->own_frames && stack < stacks->items + tally->weights.count;
	}
	if (!profile->stacks.count)
		SWAP(profile->stacks, *stacks);
	vector_append(&profile->stacks, stacks);
}

void merge_tally(struct tally *tally, struct worker *worker)
{
	struct profile *profile = tally->profile;
	AUTO_FREE stack_vector stacks = { 0 };
	list_stacks(tally, worker, &stacks);
	LOCK_SCOPE(&profile->mutex);
	merge_order(profile, tally);
	merge_stacks(profile, tally, &stacks);
	for (size_t event = 0; event < tally->places.count; event++)
		FOR_EACH_SLOT (slot, &tally->places.items[event])
			weight_add(map_at(&total_of(profile, event)->places, slot->key), slot->value);
	for (size_t event = 0; worker && event < worker->passed_over.count; event++)
		weight_add(&total_of(profile, event)->passed_over, worker->passed_over.items[event]);
	vector_push(&profile->arenas, tally->stacks.arena);
	tally->stacks.arena = (struct arena){ 0 };
}

void tally_free(struct tally *tally)
{
	labeller_free(&tally->labeller);
	interner_free(&tally->contexts);
	map_free(&tally->flat);
	interner_free(&tally->stacks);
	vector_free(&tally->weights);
	vector_free(&tally->running);

	vector_free(&tally->samples);
	vector_free(&tally->queued);
	vector_free(&tally->queued_words);
	FOR_EACH (places, &tally->places)
		map_free(places);
	vector_free(&tally->places);
	vector_free(&tally->sample_runs);
	for (size_t i = 0; i < VIEW_SLOTS; i++)
		vector_free(&tally->recent[i].words);
}
