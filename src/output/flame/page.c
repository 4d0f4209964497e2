/* The page is its three source files around the profile as JSON. */
#include "output/page.h"
#include "output/document.h"
#include "output/flame/flame.h"

static const u8 markup[] = {
#include "flame.html.inc"
};
static const u8 style[] = {
#include "flame.css.inc"
};
static const u8 script[] = {
#include "flame.js.inc"
};

static void put_nodes(struct buffer *out, struct stack_table *table)
{
	put_string(out, "\"stacks\":[");
	struct numbering contexts = { 0 };
	FOR_EACH (stack, &table->sequence->stacks) {
		prefetch_stack_after(table->sequence, stack);
		put_item(out, node_of_stack(table, stack));
		put_item(out, number_for(&contexts, stack->context));
	}
	put_string(out, "],\"contexts\":[");
	FOR_EACH (id, &contexts.ids) {
		const struct context *context = interned_bytes(&table->sequence->profile->contexts, *id);
		put_item(out, context->event);
		put_item(out, (u32)context->tid);
		put_item(out, number_for(&table->functions, table->sequence->context_functions.items[*id]));
	}
	numbering_free(&contexts);
	/* A parent is given by how far back it is. */
	put_string(out, "],\"nodes\":[");
	for (u32 node = 0; node < table->parents.count; node++) {
		put_item(out, node - table->parents.items[node]);
		put_item(out, table->node_functions.items[node]);
	}
	put_string(out, "],");
}

static void find_times(const struct profile *profile, u64 *first, u64 *last)
{
	*first = UINT64_MAX;
	*last = 0;
	FOR_EACH (run, &profile->sample_runs) {
		*first = run->sample_count ? MIN(*first, run->first_time) : *first;
		*last = MAX(*last, run->last_time);
	}
	*first = MIN(*first, *last);
}

/* A stack has an entry in each slice that it was seen in, and too many of those make a page slow to open. */
static unsigned choose_slice_count(const struct sequence *sequence)
{
	enum { MOST_SLICES = 200, FEWEST_SLICES = 12, MOST_REPEATS = 2000000 };
	for (unsigned count = MOST_SLICES; count > FEWEST_SLICES; count /= 2) {
		u64 repeats = 0;
		FOR_EACH (stack, &sequence->stacks)
			repeats += MIN(stack->weight.samples, count) - (stack->weight.samples != 0);
		if (repeats <= MOST_REPEATS)
			return count;
	}
	return FEWEST_SLICES;
}

/* One slice of time: its number, and then each stack with its samples and their period. */
struct slice {
	u64 number;
	struct numbering stacks;
	weight_vector weights;
};

static void put_slice(struct buffer *out, struct slice *slice)
{
	put_string(out, out->bytes[out->size - 1] == '[' ? "[" : ",[");
	put_item(out, slice->number);
	for (size_t i = 0; i < slice->weights.count; i++) {
		put_item(out, slice->stacks.ids.items[i]);
		put_item(out, slice->weights.items[i].samples);
		put_item(out, slice->weights.items[i].period);
	}
	put_char(out, ']');
	numbering_clear(&slice->stacks);
	slice->weights.count = 0;
}

static void add_to_slice(struct buffer *out, struct slice *slice, u64 number, u32 stack, struct weight weight)
{
	if (number != slice->number)
		put_slice(out, slice);
	slice->number = number;
	u32 index = number_for(&slice->stacks, stack);
	vector_extend_to(&slice->weights, (size_t)index + 1);
	weight_add(&slice->weights.items[index], weight);
}

/* What lasts past its slice goes on in the next ones. */
struct overhang {
	u64 end;
	u32 stack;
};

struct slicer {
	struct buffer *out;
	struct slice slice;
	u64 first, length;
	VECTOR(struct overhang) overhangs;
};

static void advance_to(struct slicer *slicer, u64 number)
{
	for (u64 next = slicer->slice.number + 1; next <= number && slicer->overhangs.count; next++) {
		u64 start = slicer->first + next * slicer->length;
		size_t kept = 0;
		FOR_EACH (overhang, &slicer->overhangs) {
			add_to_slice(slicer->out, &slicer->slice, next, overhang->stack,
				     (struct weight){ 0, MIN(overhang->end - start, slicer->length) });
			if (overhang->end - start > slicer->length)
				slicer->overhangs.items[kept++] = *overhang;
		}
		slicer->overhangs.count = kept;
	}
}

static void slice_sample(struct slicer *slicer, const struct kept_sample *sample, bool has_duration)
{
	u64 number = slicer->slice.number, time = sample->time - slicer->first, period = sample->period;
	if (time - number * slicer->length >= slicer->length)
		advance_to(slicer, number = time / slicer->length);
	if (has_duration && period > (number + 1) * slicer->length - time) {
		vector_push(&slicer->overhangs, (struct overhang){ sample->time + period, sample->stack });
		period = (number + 1) * slicer->length - time;
	}
	add_to_slice(slicer->out, &slicer->slice, number, sample->stack, (struct weight){ 1, period });
}

/* A profile without times is one slice. */
static void put_slices(struct buffer *out, const struct sequence *sequence)
{
	const struct profile *profile = sequence->profile;
	struct slicer slicer = { out };
	unsigned count = profile->has_times ? choose_slice_count(sequence) : 1;
	u64 last;
	find_times(profile, &slicer.first, &last);
	slicer.length = (last - slicer.first) / count + 1;
	put_format(out, "\"sliceCount\":%u,\"sliceLength\":%" PRIu64 ",\"slices\":[", count, slicer.length);
	AUTO(replay_free) struct replay replay = { sequence };
	while (replay_next(&replay))
		FOR_EACH (sample, &replay.samples)
			slice_sample(&slicer, sample, profile->has_durations);
	advance_to(&slicer, count - 1);
	for (u32 stack = 0; !profile->has_times && stack < sequence->stacks.count; stack++)
		add_to_slice(out, &slicer.slice, 0, stack, sequence->stacks.items[stack].weight);
	put_slice(out, &slicer.slice);
	put_string(out, "],");
	numbering_free(&slicer.slice.stacks);
	vector_free(&slicer.slice.weights);
	vector_free(&slicer.overhangs);
}

static void add_names(struct document *document, const struct stack_table *table, const char *title)
{
	const struct profile *profile = table->sequence->profile;
	begin_object(document, NULL);
	add_string(document, "title", title);
	add_bool(document, "hasDurations", profile->has_durations);
	begin_list(document, "kinds");
	for (int kind = 0; kind < CODE_KINDS; kind++) {
		begin_list(document, NULL);
		add_string(document, NULL, kind_looks[kind].name);
		add_signed(document, NULL, kind_looks[kind].hue);
		add_signed(document, NULL, kind_looks[kind].saturation);
		end_nest(document);
	}
	end_nest(document);
	begin_list(document, "events");
	for (size_t i = 0; i < profile->events.count; i++)
		add_string(document, NULL,
			   profile->events.items[i].kept.samples ? profile->events.items[i].event->name : NULL);
	end_nest(document);
	begin_list(document, "functions");
	for (u32 i = 0; i < table->functions.ids.count; i++) {
		begin_list(document, NULL);
		add_string(document, NULL, function_in(table, i)->name);
		add_string(document, NULL, function_in(table, i)->binary);
		add_unsigned(document, NULL, function_in(table, i)->kind);
		end_nest(document);
	}
	end_nest(document);
	end_nest(document);
}

void write_flame_page(struct sink *sink, const struct sequence *sequence, const char *title)
{
	AUTO(stack_table_free) struct stack_table table = { sequence, true };
	AUTO(buffer_free) struct buffer names = { 0 };
	struct buffer *out = &sink->buffer;
	begin_page(out, EMBEDDED(markup), EMBEDDED(style));
	put_nodes(out, &table);
	sink_flush_if_full(sink);
	put_slices(out, sequence);
	add_names(&(struct document){ &names, DOCUMENT_JSON }, &table, title);
	end_page(out, &names, EMBEDDED(script));
}
