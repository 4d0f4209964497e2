/*
 * The Fuchsia trace format: records of 64-bit words, which refer to strings and threads by small numbers. There are
 * too few of those, so when they run out they are all given anew.
 */
#include "output/escape.h"
#include "output/timeline/timeline_file.h"

enum { RECORD_START = 1, RECORD_STRING, RECORD_THREAD, RECORD_EVENT, RECORD_NAME = 7 };
enum { EVENT_INSTANT, EVENT_COUNTER, EVENT_WHOLE = 4 };
enum { ARGUMENT_INT32 = 1, ARGUMENT_UINT64 = 4, ARGUMENT_STRING = 6, ARGUMENT_POINTER, ARGUMENT_OBJECT };
enum { OBJECT_PROCESS = 1, OBJECT_THREAD };
enum { MOST_STRINGS = 32767, MOST_THREADS = 255, STRINGS_OF_A_RECORD = 32, LONGEST_STRING = 32000 };

/* A function's part of its slices. */
struct prepared {
	u64 head; /* 0 until it is prepared */
	u64 arguments[2];
};

struct fxt {
	MAP(u16) strings; /* by pointer */
	VECTOR(struct prepared) functions;
	VECTOR(u8) threads; /* by track */
	unsigned thread_count;
};

#define PUT_WORDS(out, ...) put_bytes(out, (u64[]){ __VA_ARGS__ }, sizeof((u64[]){ __VA_ARGS__ }))

static u64 string_number(struct fxt *fxt, struct buffer *out, const char *text)
{
	if (!*text)
		return 0;
	u16 *number = map_at(&fxt->strings, (uintptr_t)text);
	if (!*number) {
		AUTO(buffer_free) struct buffer valid = { 0 };
		put_valid_text(&valid, text);
		size_t size = MIN(valid.size, LONGEST_STRING);
		while (size < valid.size && (valid.bytes[size] & 0xc0) == 0x80)
			size--;
		*number = map_count(&fxt->strings);
		PUT_WORDS(out, RECORD_STRING | (1 + (size + 7) / 8) << 4 | (u64)*number << 16 | size << 32);
		put_bytes(out, valid.bytes, size);
		put_repeated(out, 0, (ptrdiff_t)(-size % 8));
	}
	return *number;
}

/* Call before a record's first string, since its numbers must all hold at once. */
static void make_room_for_strings(struct fxt *fxt)
{
	if (map_count(&fxt->strings) + STRINGS_OF_A_RECORD <= MOST_STRINGS)
		return;
	map_free(&fxt->strings);
	fxt->functions.count = 0;
}

static __attribute__((noinline)) u64 add_thread(struct fxt *fxt, struct buffer *out, const struct timeline *timeline,
						u32 track)
{
	if (fxt->thread_count == MOST_THREADS)
		fxt->threads.count = fxt->thread_count = 0;
	vector_extend_to(&fxt->threads, (size_t)track + 1);
	const struct row *row = timeline->rows.items[track];
	fxt->thread_count++;
	PUT_WORDS(out, RECORD_THREAD | 3 << 4 | fxt->thread_count << 16, (u32)row->pid, (u32)row->tid);
	return fxt->threads.items[track] = fxt->thread_count;
}

ALWAYS_INLINE u64 thread_number(struct fxt *fxt, struct buffer *out, const struct timeline *timeline, u32 track)
{
	return likely(track < fxt->threads.count && fxt->threads.items[track]) ? fxt->threads.items[track] :
										 add_thread(fxt, out, timeline, track);
}

static u64 argument(struct fxt *fxt, struct buffer *out, unsigned type, const char *name, u64 small_value)
{
	bool is_wide = type != ARGUMENT_INT32 && type != ARGUMENT_STRING;
	return type | (1 + is_wide) << 4 | string_number(fxt, out, name) << 16 | small_value << 32;
}

static __attribute__((noinline)) void prepare(struct fxt *fxt, struct buffer *out, const struct timeline *timeline,
					      u32 id)
{
	const struct function *function = &timeline->canvas.functions.items[id];
	make_room_for_strings(fxt);
	vector_extend_to(&fxt->functions, (size_t)id + 1);
	struct prepared *prepared = &fxt->functions.items[id];
	u64 count = function->file ? 2 : 0, category = string_number(fxt, out, function->binary_name);
	prepared->head = RECORD_EVENT | (3 + count) << 4 | EVENT_WHOLE << 16 | count << 20 | category << 32 |
			 string_number(fxt, out, function->name) << 48;
	if (function->file) {
		prepared->arguments[0] =
			argument(fxt, out, ARGUMENT_STRING, "file", string_number(fxt, out, function->file));
		prepared->arguments[1] = argument(fxt, out, ARGUMENT_INT32, "line", function->line);
	}
}

static __attribute__((noinline)) void put_inferred(struct fxt *fxt, struct buffer *out, const struct prepared *prepared,
						   u64 head, const struct slice *slice)
{
	u64 words[8] = { head, slice->start, prepared->arguments[0], prepared->arguments[1] };
	size_t count = bit_field(head, 4, 12) - 1;
	for (size_t bit = 0; bit < COUNT_OF(slice_flag_names); bit++) {
		if (slice->flags >> bit & 1) {
			words[count++] = argument(fxt, out, ARGUMENT_INT32, slice_flag_names[bit], 1);
			words[0] += 1 << 4 | 1 << 20;
		}
	}
	words[count++] = slice->end;
	put_bytes(out, words, count * sizeof(u64));
}

static void add_slices(void *state, struct buffer *out, const struct timeline *timeline, const struct slice *slices,
		       size_t count)
{
	struct fxt *fxt = state;
	for (const struct slice *slice = slices; count--; slice++) {
		if (unlikely(slice->function >= fxt->functions.count || !fxt->functions.items[slice->function].head))
			prepare(fxt, out, timeline, slice->function);
		const struct prepared *prepared = &fxt->functions.items[slice->function];
		u64 head = prepared->head | thread_number(fxt, out, timeline, slice->track) << 24,
		    size = bit_field(head, 4, 12) * sizeof(u64);
		if (unlikely(slice->flags)) {
			put_inferred(fxt, out, prepared, head, slice);
			continue;
		}
		char *to = buffer_room(out, 5 * sizeof(u64));
		memcpy(to, &head, sizeof(u64));
		memcpy(to + sizeof(u64), &slice->start, sizeof(u64));
		memcpy(to + 2 * sizeof(u64), prepared->arguments, sizeof(prepared->arguments));
		memcpy(to + size - sizeof(u64), &slice->end, sizeof(u64));
		out->size += size;
	}
}

static void add_mark(void *state, struct buffer *out, const struct timeline *timeline, const struct mark *mark)
{
	struct fxt *fxt = state;
	make_room_for_strings(fxt);
	u64 words[2 * MOST_MARK_NUMBERS + 4] = { 0, mark->time }, count = 2, arguments = 0;
	for (; arguments < COUNT_OF(mark->numbers) && mark->numbers[arguments].name; arguments++) {
		const struct mark_number *number = &mark->numbers[arguments];
		if (number->text) {
			words[count++] = argument(fxt, out, ARGUMENT_STRING, number->name,
						  string_number(fxt, out, number->text));
			continue;
		}
		words[count++] =
			argument(fxt, out, number->is_address ? ARGUMENT_POINTER : ARGUMENT_UINT64, number->name, 0);
		words[count++] = number->value;
	}
	if (mark->symbol) {
		words[count++] = argument(fxt, out, ARGUMENT_STRING, "symbol", string_number(fxt, out, mark->symbol));
		arguments++;
	}
	count += mark->is_level;
	words[0] = RECORD_EVENT | count << 4 | (mark->is_level ? EVENT_COUNTER : EVENT_INSTANT) << 16 |
		   arguments << 20 | thread_number(fxt, out, timeline, mark->track) << 24;
	words[0] |= string_number(fxt, out, mark->name) << 48;
	put_bytes(out, words, count * sizeof(u64));
}

static void begin(void *state, struct buffer *out)
{
	PUT_WORDS(out, UINT64_C(0x0016547846040010), RECORD_START | 2 << 4, NS_PER_SECOND);
}

static void end(void *state, struct buffer *out, const struct timeline *timeline)
{
	struct fxt *fxt = state;
	FOR_EACH (entry, &timeline->rows) {
		const struct row *row = *entry;
		make_room_for_strings(fxt);
		u64 process = string_number(fxt, out, row->process_name), thread = string_number(fxt, out, row->name);
		u64 owner = argument(fxt, out, ARGUMENT_OBJECT, "process", 0);
		PUT_WORDS(out, RECORD_NAME | 2 << 4 | OBJECT_PROCESS << 16 | process << 24, (u32)row->pid);
		PUT_WORDS(out, RECORD_NAME | 4 << 4 | OBJECT_THREAD << 16 | thread << 24 | BIT(40), (u32)row->tid,
			  owner, (u32)row->pid);
	}
}

static void release(void *state)
{
	struct fxt *fxt = state;
	map_free(&fxt->strings);
	vector_free(&fxt->functions);
	vector_free(&fxt->threads);
}

const struct timeline_format fxt_format = { sizeof(struct fxt), begin, add_slices, add_mark, end, release };
