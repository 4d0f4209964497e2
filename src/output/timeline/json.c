/* Chrome's JSON trace format, an event on each line. */
#include "output/escape.h"
#include "output/timeline/timeline_file.h"

struct json {
	VECTOR(struct buffer) functions; /* what each one's slices end with, but for their flags */
	bool has_events;
};

static void put_microseconds(struct buffer *out, const char *key, u64 nanoseconds)
{
	put_string(out, key);
	put_fixed_point(out, nanoseconds, 1000, 3, 0);
	/* Perfetto multiplies as a double and rounds down, which can lose a nanosecond, and with it a call's caller. */
	if ((double)nanoseconds / 1000 * 1000 < (double)nanoseconds)
		put_char(out, '1');
}

static void begin_event(struct json *json, struct buffer *out, char phase, const struct row *row)
{
	put_string(out, json->has_events ? ",\n{\"ph\":\"" : "\n{\"ph\":\"");
	json->has_events = true;
	put_char(out, phase);
	put_string(out, "\",\"pid\":");
	put_signed_padded(out, row->pid, 0);
	put_string(out, ",\"tid\":");
	put_signed_padded(out, row->tid, 0);
}

static void put_text(struct buffer *out, const char *key, const char *text)
{
	put_string(out, key);
	put_json_string(out, text);
}

static const struct buffer *text_of(struct json *json, const struct timeline *timeline, u32 id)
{
	vector_extend_to(&json->functions, (size_t)id + 1);
	struct buffer *text = &json->functions.items[id];
	const struct function *function = &timeline->canvas.functions.items[id];
	if (!text->size) {
		put_text(text, ",\"name\":", function->name);
		put_text(text, ",\"cat\":", function->binary_name);
		put_string(text, ",\"args\":{");
		if (function->file) {
			put_text(text, "\"file\":", function->file);
			put_format(text, ",\"line\":%u", function->line);
		}
	}
	return text;
}

static void put_key(struct buffer *out, const char *key)
{
	put_text(out, out->bytes[out->size - 1] == '{' ? "" : ",", key);
	put_char(out, ':');
}

static void add_slices(void *state, struct buffer *out, const struct timeline *timeline, const struct slice *slices,
		       size_t count)
{
	for (const struct slice *slice = slices; count--; slice++) {
		const struct buffer *text = text_of(state, timeline, slice->function);
		begin_event(state, out, 'X', timeline->rows.items[slice->track]);
		put_microseconds(out, ",\"ts\":", slice->start);
		put_microseconds(out, ",\"dur\":", slice->end - slice->start);
		put_bytes(out, text->bytes, text->size);
		for (size_t bit = 0; slice->flags >> bit; bit++) {
			if (slice->flags >> bit & 1) {
				put_key(out, slice_flag_names[bit]);
				put_char(out, '1');
			}
		}
		put_string(out, "}}");
	}
}

static void add_mark(void *state, struct buffer *out, const struct timeline *timeline, const struct mark *mark)
{
	begin_event(state, out, mark->is_level ? 'C' : 'i', timeline->rows.items[mark->track]);
	put_microseconds(out, ",\"ts\":", mark->time);
	put_text(out, ",\"name\":", mark->name);
	put_string(out, ",\"args\":{");
	for (const struct mark_number *number = mark->numbers;
	     number < mark->numbers + COUNT_OF(mark->numbers) && number->name; number++) {
		put_key(out, number->name);
		if (number->text)
			put_json_string(out, number->text);
		else if (number->is_address || number->value >> 53) /* Few readers keep all 64 bits of a number. */
			put_format(out, "\"0x%" PRIx64 "\"", number->value);
		else
			put_decimal(out, number->value);
	}
	if (mark->symbol) {
		put_key(out, "symbol");
		put_json_string(out, mark->symbol);
	}
	put_string(out, "}}");
}

static void begin(void *state, struct buffer *out)
{
	put_string(out, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[");
}

static void end(void *state, struct buffer *out, const struct timeline *timeline)
{
	FOR_EACH (row, &timeline->rows) {
		for (int is_thread = 0; is_thread <= 1; is_thread++) {
			begin_event(state, out, 'M', *row);
			put_text(out, ",\"name\":", is_thread ? "thread_name" : "process_name");
			put_text(out, ",\"args\":{\"name\":", is_thread ? (*row)->name : (*row)->process_name);
			put_string(out, "}}");
		}
	}
	put_string(out, "\n]}\n");
}

static void release(void *state)
{
	struct json *json = state;
	FOR_EACH (text, &json->functions)
		buffer_free(text);
	vector_free(&json->functions);
}

const struct timeline_format json_format = { sizeof(struct json), begin, add_slices, add_mark, end, release };
