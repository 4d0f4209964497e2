/* A line of JSON for each distinct stack, for a table in a database. Joined by ";", `comm` and `stack` are folded
 * stacks. */
#include "analysis/labels.h"
#include "output/document.h"
#include "output/escape.h"
#include "output/export/formats.h"

static void add_stack(struct document *document, const struct sequence *sequence, const struct stack *stack,
		      struct buffer *text)
{
	const struct profile *profile = sequence->profile;
	const struct context *context = context_of(profile, stack);
	begin_object(document, NULL);
	for (size_t i = 0; i < profile->labels.count; i++)
		add_string(document, profile->labels.items[i], label_at(context->labels, i));
	add_string(document, "event", profile->events.items[context->event].event->name);
	text->size = 0;
	put_folded_name(text, context->comm);
	add_string(document, "comm", buffer_string(text));
	add_string(document, "dso", frame_binary_name(frame_at(profile->frames, stack->self)));
	add_string(document, "symbol", frame_at(profile->frames, stack->self)->label);
	text->size = 0;
	put_folded_stack(text, sequence, stack);
	add_string(document, "stack", buffer_string(text));
	add_unsigned(document, "samples", stack->weight.samples);
	add_unsigned(document, "period", stack->weight.period);
	end_nest(document);
}

void write_stack_rows(const struct export *export)
{
	AUTO(buffer_free) struct buffer text = { 0 };
	struct document document = { &export->compressor->block, DOCUMENT_JSON };
	FOR_EACH (stack, &export->sequence->stacks)
		if (compressor_flush(export->compressor))
			add_stack(&document, export->sequence, stack, &text);
}

void put_folded_stack(struct buffer *out, const struct sequence *sequence, const struct stack *stack)
{
	for (u32 i = stack->depth; i--;) {
		put_folded_name(out, title_of(sequence, stack->frames[i]));
		put_string(out, i ? ";" : "");
	}
}
