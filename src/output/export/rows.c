/* A row for each sample, as CSV or as JSON lines. A profile of several recordings has their file as its label. */
#include "output/document.h"
#include "output/escape.h"
#include "output/export/formats.h"

/* What all samples of a stack have in common. */
typedef void put_shared(struct buffer *out, const struct sequence *sequence, const struct stack *stack);

struct layout {
	const char *before[4]; /* the time, the period, the CPU and the address */
	const char *no_cpu;
	put_shared *put_rest;
};

static const char *event_of(const struct profile *profile, const struct stack *stack)
{
	return profile->events.items[context_of(profile, stack)->event].event->name;
}

static void put_csv_rest(struct buffer *out, const struct sequence *sequence, const struct stack *stack)
{
	const struct context *context = context_of(sequence->profile, stack);
	const struct frame *self = frame_at(sequence->profile->frames, stack->self);
	AUTO(buffer_free) struct buffer folded = { 0 };
	put_folded_stack(&folded, sequence, stack);
	put_format(out, ",%d,%d", context->pid, context->tid);
	const char *texts[] = { event_of(sequence->profile, stack), context->comm, frame_binary_name(self), self->label,
				buffer_string(&folded) };
	for (size_t i = 0; i < COUNT_OF(texts); i++) {
		put_char(out, ',');
		put_csv_field(out, texts[i]);
	}
	if (context->labels) {
		put_char(out, ',');
		put_csv_field(out, context->labels);
	}
	put_char(out, '\n');
}

static void put_json_rest(struct buffer *out, const struct sequence *sequence, const struct stack *stack)
{
	const struct context *context = context_of(sequence->profile, stack);
	const struct frame *self = frame_at(sequence->profile->frames, stack->self);
	struct document document = { out, DOCUMENT_JSON, .depth = 1, .nests = { { .has_members = true } } };
	put_char(out, '"');
	add_signed(&document, "pid", context->pid);
	add_signed(&document, "tid", context->tid);
	add_string(&document, "event", event_of(sequence->profile, stack));
	add_string(&document, "comm", context->comm);
	add_string(&document, "dso", frame_binary_name(self));
	add_string(&document, "symbol", self->label);
	begin_list(&document, "stack");
	for (u32 i = stack->depth; i--;)
		add_string(&document, NULL, title_of(sequence, stack->frames[i]));
	end_nest(&document);
	if (context->labels)
		add_string(&document, "file", context->labels);
	end_nest(&document);
}

static void put_own(struct buffer *out, const struct layout *layout, const struct kept_sample *sample)
{
	put_string(out, layout->before[0]);
	put_decimal(out, sample->time);
	put_string(out, layout->before[1]);
	put_decimal(out, sample->period);
	put_string(out, layout->before[2]);
	if (sample->cpu < 0)
		put_string(out, layout->no_cpu);
	else
		put_decimal(out, sample->cpu);
	put_string(out, layout->before[3]);
	put_hex(out, sample->address);
}

static void write_rows(const struct export *export, const struct layout *layout)
{
	const struct sequence *sequence = export->sequence;
	struct buffer *out = &export->compressor->block;
	/* Hot stacks come again and again, so their text is kept. */
	enum { KEPT = 1 << 14 };
	AUTO_FREE struct {
		u32 number;
		struct buffer text;
	} *kept = NEW_ARRAY(__typeof__(*kept), KEPT);
	AUTO(replay_free) struct replay replay = { sequence };
	while (replay_next(&replay)) {
		for (size_t i = 0; i < replay.samples.count && compressor_flush(export->compressor); i++) {
			u32 number = replay.samples.items[i].stack;
			struct buffer *text = &kept[number % KEPT].text;
			if (!text->size || kept[number % KEPT].number != number) {
				kept[number % KEPT].number = number;
				text->size = 0;
				layout->put_rest(text, sequence, &sequence->stacks.items[number]);
			}
			put_own(out, layout, &replay.samples.items[i]);
			put_bytes(out, text->bytes, text->size);
		}
	}
	for (size_t i = 0; i < KEPT; i++)
		buffer_free(&kept[i].text);
}

void write_sample_csv(const struct export *export)
{
	put_format(&export->compressor->block, "time,period,cpu,ip,pid,tid,event,comm,dso,symbol,stack%s\n",
		   export->sequence->profile->labels.count ? ",file" : "");
	write_rows(export, &(struct layout){ { "", ",", ",", ",0x" }, "", put_csv_rest });
}

void write_sample_jsonl(const struct export *export)
{
	write_rows(export, &(struct layout){ { "{\"time\":", ",\"period\":", ",\"cpu\":", ",\"ip\":\"0x" },
					     "null",
					     put_json_rest });
}
