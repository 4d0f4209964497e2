/* The page is its three source files around the profile as JSON. */
#include "output/document.h"
#include "output/flame/flame.h"

enum { TIME_SLICES = 200 };

static const u8 markup[] = {
#include "page.html.inc"
};
static const u8 style[] = {
#include "page.css.inc"
};
static const u8 script[] = {
#include "page.js.inc"
};

/* Writes it with a comma before it, unless it starts its list. */
static void put_item(struct buffer *out, u64 value)
{
	put_bytes(out, ",", out->bytes[out->size - 1] != '[');
	put_decimal(out, value);
}

static void put_nodes(struct buffer *out, struct stack_table *table)
{
	put_string(out, "\"stacks\":[");
	struct numbering contexts = { 0 };
	FOR_EACH (stack, &table->sequence->stacks) {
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
		FOR_EACH (sample, run) {
			*first = MIN(*first, sample->time);
			*last = MAX(*last, sample->time);
		}
	}
	*first = MIN(*first, *last);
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

static void put_slices(struct buffer *out, const struct sequence *sequence)
{
	u64 first, last;
	find_times(sequence->profile, &first, &last);
	u64 length = (last - first) / TIME_SLICES + 1;
	struct slice slice = { 0 };
	put_format(out, "\"sliceCount\":%d,\"sliceLength\":%" PRIu64 ",\"slices\":[", TIME_SLICES, length);
	FOR_EACH (run, &sequence->profile->sample_runs) {
		FOR_EACH (sample, run) {
			if (sample->time - first - slice.number * length >= length) {
				put_slice(out, &slice);
				slice.number = (sample->time - first) / length;
			}
			u32 index = number_for(&slice.stacks, stack_of_sample(sequence, run, sample));
			vector_extend_to(&slice.weights, (size_t)index + 1);
			weight_add(&slice.weights.items[index], (struct weight){ 1, sample->period });
		}
	}
	put_slice(out, &slice);
	put_string(out, "],");
	numbering_free(&slice.stacks);
	vector_free(&slice.weights);
}

static void add_names(struct document *document, const struct stack_table *table, const char *title)
{
	const struct profile *profile = table->sequence->profile;
	begin_object(document, NULL);
	add_string(document, "title", title);
	begin_list(document, "events");
	for (size_t i = 0; i < profile->events.count; i++)
		add_string(document, NULL,
			   profile->events.items[i].kept.samples ? profile->recording->events.list[i]->info.name :
								   NULL);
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

/* With no "<" in them, no name can end the element that they stand in. */
static void put_names(struct buffer *out, const struct stack_table *table, const char *title)
{
	AUTO(buffer_free) struct buffer json = { 0 };
	add_names(&(struct document){ &json, DOCUMENT_JSON }, table, title);
	put_string(out, "\"names\":");
	for (char *rest = buffer_string(&json); rest;) {
		put_string(out, strsep(&rest, "<"));
		put_string(out, rest ? "\\u003c" : "");
	}
}

void write_flame_page(struct sink *sink, const struct sequence *sequence, const char *title)
{
	AUTO(stack_table_free) struct stack_table table = { sequence, true };
	struct buffer *out = &sink->buffer;
	put_bytes(out, markup, sizeof(markup));
	put_string(out, "<style>\n");
	put_bytes(out, style, sizeof(style));
	put_string(out, "</style>\n<script id=profile type=application/json>{");
	put_nodes(out, &table);
	sink_flush_if_full(sink);
	put_slices(out, sequence);
	put_names(out, &table, title);
	put_string(out, "}</script>\n<script>\n");
	put_bytes(out, script, sizeof(script));
	put_string(out, "</script>\n");
}
