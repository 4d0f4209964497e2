#include "analysis/merger.h"
#include "binary/identity.h"
#include "binary/image.h"

/* What the numbers of one part stand for in the whole, each plus 1. */
struct renumbering {
	const struct profile *part;
	u32_vector frames, contexts, stacks;
	u32_vector words;
};

void merger_start(struct merger *merger, struct profile *profile, unsigned details)
{
	*merger = (struct merger){ { profile, details } };
	profile->frames = profile->own_frames = NEW(struct frames);
	frames_init(profile->own_frames);
}

static const char *keep(struct merger *merger, const char *text)
{
	return text ? intern_string(&merger->tally.profile->texts, text) : NULL;
}

struct event_total *merged_event(struct merger *merger, const struct perfsift_event *event)
{
	struct profile *profile = merger->tally.profile;
	u32 index = intern(&merger->event_names, event->name, strlen(event->name));
	if (index == profile->events.count) {
		struct perfsift_event copy = { index, keep(merger, event->name), event->attr };
		vector_push(&profile->events, (struct event_total){ arena_copy(&merger->arena, &copy, sizeof(copy)) });
	}
	return &profile->events.items[index];
}

const struct binary *merged_binary(struct merger *merger, const struct binary *binary)
{
	const struct perfsift_build_id *id = binary_build_id(binary);
	AUTO(buffer_free) struct buffer key = { 0 };
	if (id->size)
		put_bytes(&key, id->bytes, sizeof(id->bytes));
	else
		put_string(&key, binary->path);
	u32 index = intern(&merger->binary_keys, buffer_string(&key), key.size);
	if (index == merger->binaries.count) {
		struct binary copy = { binary->kind,
				       .id = index + 1,
				       .path = keep(merger, binary->path),
				       .long_name = keep(merger, binary->long_name),
				       .name = keep(merger, binary->name),
				       .identity.build_id = *id };
		vector_push(&merger->binaries, arena_copy(&merger->arena, &copy, sizeof(copy)));
	}
	return merger->binaries.items[index];
}

static u32 merged_frame(struct merger *merger, struct renumbering *numbers, u32 id)
{
	if (!numbers->frames.items[id]) {
		struct frame frame = *frame_at(numbers->part->frames, id);
		frame.binary = frame.binary ? merged_binary(merger, frame.binary) : NULL;
		frame.caller = frame.caller ? merged_frame(merger, numbers, frame.caller) : 0;
		frame.symbol = (struct symbol){ frame.symbol.kind };
		numbers->frames.items[id] = frame_id_like(merger->tally.profile->own_frames, frame) + 1;
	}
	return numbers->frames.items[id] - 1;
}

static u32 merged_context(struct merger *merger, struct renumbering *numbers, const struct stack *stack)
{
	struct profile *profile = merger->tally.profile;
	if (!numbers->contexts.items[stack->context]) {
		struct context context = *context_of(numbers->part, stack);
		context.comm = keep(merger, context.comm);
		context.event = merged_event(merger, numbers->part->events.items[context.event].event)->event->index;
		if (context.labels)
			context.labels = intern_copy(&profile->texts, context.labels,
						     label_at(context.labels, profile->labels.count) - context.labels);
		numbers->contexts.items[stack->context] = tally_context(&merger->tally, context) + 1;
	}
	return numbers->contexts.items[stack->context] - 1;
}

static void add_stacks(struct merger *merger, struct renumbering *numbers, size_t first, size_t end)
{
	u32_vector *words = &numbers->words;
	for (size_t index = first; index < end; index++) {
		const struct stack *stack = &numbers->part->stacks.items[index];
		words->count = 0;
		vector_push(words, merged_context(merger, numbers, stack));
		vector_push(words, merged_frame(merger, numbers, stack->self));
		for (u32 i = 0; i < stack->depth; i++)
			vector_push(words, merged_frame(merger, numbers, stack->frames[i]));
		numbers->stacks.items[index] =
			tally_add(&merger->tally, (struct words){ words->items, words->count }, stack->weight) + 1;
	}
}

static void add_run(struct merger *merger, struct renumbering *numbers, const struct sample_run *run)
{
	add_stacks(merger, numbers, run->first_stack + run->first_new, run->first_stack + run->end_of_new);
	read_run(numbers->part, run, &merger->tally.samples);
	FOR_EACH (sample, &merger->tally.samples)
		sample->stack = numbers->stacks.items[run->first_stack + sample->stack] - 1;
	if (run->sample_count)
		tally_end_run(&merger->tally, merger->tally.sample_runs.count);
}

static void add_totals(struct merger *merger, const struct profile *part)
{
	struct profile *profile = merger->tally.profile;
	FOR_EACH (total, &part->events) {
		struct event_total *sum = merged_event(merger, total->event);
		weight_add(&sum->passed_over, total->passed_over);
		sum->has_stacks |= total->has_stacks;
	}
	/* One id can be another thread in each recording. */
	FOR_EACH_SLOT (slot, &part->thread_names) {
		const char **known = map_at(&profile->thread_names, slot->key), *name = keep(merger, slot->value);
		*known = !*known || *known == name ? name : "[several]";
	}
	profile->lost_samples += part->lost_samples;
	profile->has_durations = part->has_durations;
}

void merger_add(struct merger *merger, const struct profile *part)
{
	struct renumbering numbers = { part };
	vector_extend_to(&numbers.frames, part->frames->count);
	vector_extend_to(&numbers.contexts, part->contexts.entries.count);
	vector_extend_to(&numbers.stacks, part->stacks.count);
	add_totals(merger, part);
	if (!(merger->tally.details & WITH_ORDER))
		add_stacks(merger, &numbers, 0, part->stacks.count);
	FOR_EACH (run, &part->sample_runs)
		if (merger->tally.details & WITH_ORDER)
			add_run(merger, &numbers, run);
	vector_free(&numbers.frames);
	vector_free(&numbers.contexts);
	vector_free(&numbers.stacks);
	vector_free(&numbers.words);
}

void merger_finish(struct merger *merger)
{
	struct profile *profile = merger->tally.profile;
	tally_end_run(&merger->tally, merger->tally.sample_runs.count);
	merge_tally(&merger->tally, NULL);
	tally_free(&merger->tally);
	vector_push(&profile->arenas, merger->arena);
	interner_free(&merger->binary_keys);
	interner_free(&merger->event_names);
	vector_free(&merger->binaries);
}
