/* speedscope's JSON: a profile for each name of a thread, with its stacks and their weights. */
#include "base/numbering.h"
#include "base/sort.h"
#include "output/document.h"
#include "output/export/formats.h"

struct writer {
	const struct export *export;
	struct document document;
	struct numbering titles;
};

static u64 weight_of(const struct export *export, const struct stack *stack)
{
	return export->counts_samples ? stack->weight.samples : stack->weight.period;
}

static void add_profile(struct writer *writer, const struct keyed *first, const struct keyed *end)
{
	const struct export *export = writer->export;
	const struct sequence *sequence = export->sequence;
	struct document *document = &writer->document;
	begin_object(document, NULL);
	add_string(document, "type", "sampled");
	add_string(document, "name", context_of(sequence->profile, &sequence->stacks.items[first->value])->comm);
	add_string(document, "unit", is_clock(export->event) && !export->counts_samples ? "nanoseconds" : "none");
	begin_list(document, "samples");
	for (const struct keyed *entry = first; entry < end && compressor_flush(export->compressor); entry++) {
		const struct stack *stack = &sequence->stacks.items[entry->value];
		begin_list(document, NULL);
		for (u32 i = stack->depth; i--;)
			add_unsigned(document, NULL,
				     number_for(&writer->titles, sequence->titles.items[stack->frames[i]]));
		end_nest(document);
	}
	end_nest(document);
	begin_list(document, "weights");
	u64 total = 0;
	for (const struct keyed *entry = first; entry < end; entry++) {
		u64 weight = weight_of(export, &sequence->stacks.items[entry->value]);
		add_unsigned(document, NULL, weight);
		total += weight;
	}
	end_nest(document);
	add_unsigned(document, "startValue", 0);
	add_unsigned(document, "endValue", total);
	end_nest(document);
}

/* Returns the place of the heaviest. */
static size_t add_profiles(struct writer *writer)
{
	const struct sequence *sequence = writer->export->sequence;
	AUTO(interner_free) struct interner names = { 0 };
	AUTO_VECTOR(struct keyed) stacks = { 0 };
	AUTO_FREE u64_vector totals = { 0 };
	size_t heaviest = 0;
	FOR_EACH (stack, &sequence->stacks) {
		const struct context *context = context_of(sequence->profile, stack);
		if (context->event != writer->export->event->index)
			continue;
		u32 name = intern(&names, context->comm, strlen(context->comm));
		vector_push(&stacks, (struct keyed){ name, stack - sequence->stacks.items });
		vector_extend_to(&totals, (size_t)name + 1);
		totals.items[name] += weight_of(writer->export, stack);
		heaviest = totals.items[name] > totals.items[heaviest] ? name : heaviest;
	}
	sort_keyed(stacks.items, stacks.count);
	for (size_t first = 0, end = 0; first < stacks.count; first = end) {
		while (end < stacks.count && stacks.items[end].key == stacks.items[first].key)
			end++;
		add_profile(writer, &stacks.items[first], &stacks.items[end]);
	}
	return heaviest;
}

void write_speedscope(const struct export *export)
{
	struct writer writer = { export, { &export->compressor->block, DOCUMENT_JSON } };
	struct document *document = &writer.document;
	begin_object(document, NULL);
	add_string(document, "$schema", "https://www.speedscope.app/file-format-schema.json");
	add_string(document, "exporter", "perfsift");
	add_string(document, "name", export->event->name);
	begin_list(document, "profiles");
	size_t heaviest = add_profiles(&writer);
	end_nest(document);
	add_unsigned(document, "activeProfileIndex", heaviest);
	begin_object(document, "shared");
	begin_list(document, "frames");
	FOR_EACH (title, &writer.titles.ids) {
		begin_object(document, NULL);
		add_string(document, "name", interned_bytes(&export->sequence->title_table, *title));
		end_nest(document);
	}
	while (document->depth)
		end_nest(document);
	numbering_free(&writer.titles);
}
