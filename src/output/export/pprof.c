/* pprof's profile.proto. A location is a line of a function, with the calls that it was inlined by. */
#include "base/numbering.h"
#include "binary/identity.h"
#include "binary/image.h"
#include "output/escape.h"
#include "output/export/formats.h"

enum { SAMPLE_TYPE = 1, SAMPLE, MAPPING, LOCATION, FUNCTION, STRING, SHOWN_TYPE = 14 };

struct writer {
	const struct sequence *sequence;
	const struct profile *profile;
	struct compressor *compressor;
	struct buffer message, part, text;
	struct interner strings, functions, labels;
	struct numbering locations, mappings, events;
	VECTOR(struct interned) context_labels;
};

ALWAYS_INLINE char *store_varint(char *at, u64 value)
{
	for (; value > 0x7f; value >>= 7)
		*at++ = (char)(value | 0x80);
	*at++ = (char)value;
	return at;
}

ALWAYS_INLINE void put_varint(struct buffer *out, u64 value)
{
	char *end = store_varint(buffer_room(out, 10), value);
	out->size = end - out->bytes;
}

static void put_number(struct buffer *out, u64 field, u64 value)
{
	put_varint(out, field << 3);
	put_varint(out, value);
}

static void put_field(struct buffer *out, u64 field, const void *bytes, size_t size)
{
	put_varint(out, field << 3 | 2);
	put_varint(out, size);
	put_bytes(out, bytes, size);
}

/* Empties `content`. */
static void put_nested(struct buffer *out, u64 field, struct buffer *content)
{
	put_field(out, field, content->bytes, content->size);
	content->size = 0;
}

static void write_message(struct writer *writer, u64 field)
{
	put_nested(&writer->compressor->block, field, &writer->message);
	compressor_flush(writer->compressor);
}

static u32 string_number(struct writer *writer, const char *text, const char *suffix)
{
	writer->text.size = 0;
	put_valid_text(&writer->text, text ? text : "");
	put_string(&writer->text, suffix);
	return intern(&writer->strings, buffer_string(&writer->text), writer->text.size);
}

static void put_text(struct writer *writer, struct buffer *out, u64 field, const char *text)
{
	put_number(out, field, string_number(writer, text, ""));
}

/* Two for each event that has samples: their number, and their period. */
static void write_sample_types(struct writer *writer)
{
	for (u32 i = 0; i < writer->profile->events.count; i++) {
		const struct perfsift_event *event = writer->profile->events.items[i].event;
		if (!writer->profile->events.items[i].kept.samples)
			continue;
		if (!number_for(&writer->events, i))
			put_text(writer, &writer->compressor->block, SHOWN_TYPE, event->name);
		put_number(&writer->message, 1, string_number(writer, event->name, "_samples"));
		put_text(writer, &writer->message, 2, "count");
		write_message(writer, SAMPLE_TYPE);
		put_text(writer, &writer->message, 1, event->name);
		put_text(writer, &writer->message, 2, is_clock(event) ? "nanoseconds" : "count");
		write_message(writer, SAMPLE_TYPE);
	}
}

static struct interned labels_of(struct writer *writer, const struct stack *stack)
{
	vector_extend_to(&writer->context_labels, (size_t)stack->context + 1);
	struct interned *known = &writer->context_labels.items[stack->context];
	if (known->bytes)
		return *known;
	const struct context *context = context_of(writer->profile, stack);
	put_text(writer, &writer->part, 1, "thread");
	put_text(writer, &writer->part, 2, context->comm);
	put_nested(&writer->message, 3, &writer->part);
	for (int i = 0; i < 2; i++) {
		put_text(writer, &writer->part, 1, i ? "tid" : "pid");
		put_number(&writer->part, 3, i ? context->tid : context->pid);
		put_nested(&writer->message, 3, &writer->part);
	}
	u32 index = intern(&writer->labels, writer->message.bytes, writer->message.size);
	writer->message.size = 0;
	return *known = writer->labels.entries.items[index];
}

/* The length of what follows, up to end_field(). One byte is nearly always enough. */
ALWAYS_INLINE size_t begin_field(struct buffer *out, u64 field)
{
	put_bytes(out, (char[]){ (char)(field << 3 | 2), 0 }, 2);
	return out->size;
}

ALWAYS_INLINE void end_field(struct buffer *out, size_t start)
{
	size_t size = out->size - start, more = (63 - __builtin_clzll(size | 1)) / 7;
	if (more) {
		char *content = buffer_room(out, more) - size;
		memmove(content + more, content, size);
	}
	store_varint(out->bytes + start - 1, size);
	out->size += more;
}

static void write_sample(struct writer *writer, const struct stack *stack)
{
	struct interned labels = labels_of(writer, stack);
	struct buffer *out = &writer->compressor->block;
	size_t sample = begin_field(out, SAMPLE), start = begin_field(out, 1);
	char *at = buffer_room(out, (size_t)stack->depth * 5);
	for (const u32 *frame = stack->frames, *end = frame + stack->depth; frame < end; frame++)
		at = store_varint(at, number_for(&writer->locations, *frame) + 1);
	out->size = at - out->bytes;
	end_field(out, start);
	start = begin_field(out, 2);
	FOR_EACH (event, &writer->events.ids) {
		bool is_its_event = *event == context_of(writer->profile, stack)->event;
		put_varint(out, is_its_event ? stack->weight.samples : 0);
		put_varint(out, is_its_event ? stack->weight.period : 0);
	}
	end_field(out, start);
	put_bytes(out, labels.bytes, labels.size);
	end_field(out, sample);
	compressor_flush(writer->compressor);
}

static u32 mapping_id(struct writer *writer, const struct binary *binary)
{
	size_t known = writer->mappings.ids.count;
	u32 id = binary ? number_for(&writer->mappings, binary->id) + 1 : 0;
	if (id <= known)
		return id;
	put_number(&writer->message, 1, id);
	put_text(writer, &writer->message, 5, binary->long_name);
	put_text(writer, &writer->message, 6, build_id_text(binary_build_id(binary)).text);
	/* It has functions, files, lines and inlined frames, so that pprof looks up none in a file that may have
	 * changed. */
	for (int field = 7; field <= 10; field++)
		put_number(&writer->message, field, true);
	write_message(writer, MAPPING);
	return id;
}

static u32 function_id(struct writer *writer, u32 frame)
{
	u32 key[] = { string_number(writer, title_of(writer->sequence, frame), ""),
		      string_number(writer, frame_at(writer->profile->frames, frame)->file, "") };
	return intern(&writer->functions, key, sizeof(key)) + 1;
}

static void write_location(struct writer *writer, u32 number)
{
	u32 id = writer->locations.ids.items[number];
	u32 mapping = mapping_id(writer, frame_at(writer->profile->frames, id)->binary);
	put_number(&writer->message, 1, number + 1);
	put_number(&writer->message, 2, mapping);
	do {
		put_number(&writer->part, 1, function_id(writer, id));
		put_number(&writer->part, 2, frame_at(writer->profile->frames, id)->line);
		put_nested(&writer->message, 4, &writer->part);
	} while ((id = frame_at(writer->profile->frames, id)->caller));
	write_message(writer, LOCATION);
}

static void write_names(struct writer *writer)
{
	for (u32 i = 0; i < writer->functions.entries.count; i++) {
		const u32 *key = interned_bytes(&writer->functions, i);
		put_number(&writer->message, 1, i + 1);
		put_number(&writer->message, 2, key[0]);
		put_number(&writer->message, 4, key[1]);
		write_message(writer, FUNCTION);
	}
	FOR_EACH (string, &writer->strings.entries) {
		put_bytes(&writer->message, string->bytes, string->size);
		write_message(writer, STRING);
	}
}

static void writer_free(struct writer *writer)
{
	buffer_free(&writer->message);
	buffer_free(&writer->part);
	buffer_free(&writer->text);
	interner_free(&writer->strings);
	interner_free(&writer->functions);
	interner_free(&writer->labels);
	numbering_free(&writer->locations);
	numbering_free(&writer->mappings);
	numbering_free(&writer->events);
	vector_free(&writer->context_labels);
}

void write_pprof(const struct export *export)
{
	AUTO(writer_free) struct writer writer = { export->sequence, export->sequence->profile, export->compressor };

	string_number(&writer, "", "");
	write_sample_types(&writer);
	FOR_EACH (stack, &export->sequence->stacks) {
		prefetch_stack_after(export->sequence, stack);
		write_sample(&writer, stack);
	}
	for (u32 i = 0; i < writer.locations.ids.count; i++)
		write_location(&writer, i);
	write_names(&writer);
}
