#include "format/record.h"

void decoder_free(struct decoder *decoder)
{
	arena_free(&decoder->scratch);
}

static bool have_same_fields(const struct event *a, const struct event *b)
{
	return a && b && a->info.attr.sample_type == b->info.attr.sample_type &&
	       a->info.attr.branch_sample_type == b->info.attr.branch_sample_type;
}

void decoder_reset(struct decoder *decoder, const struct event *sampled)
{
	if (!have_same_fields(decoder->sampled, sampled))
		decoder->record = (struct perfsift_record){ .type = PERFSIFT_SAMPLE, .pid = -1, .tid = -1, .cpu = -1 };
	decoder->record.event = sampled ? &sampled->info : NULL;
	decoder->sampled = sampled;
}

/* Where a kernel record's sample_id lies, and whose it is. */
struct trailer {
	const struct event *event;
	size_t start;
};

/*
 * Some kernels wrote three types of record too long, with junk after the sample_id, so theirs is found from the front.
 * Returns where their body ends, and 0 for other types.
 */
static size_t body_end(const u8 *bytes, size_t size, bool swap)
{
	struct cursor in = cursor_over(bytes, size, swap);
	u32 type = take_u32(&in);
	take_bytes(&in, 4 + sizeof(u64));
	if (type == PERFSIFT_KSYMBOL) {
		take_u64(&in);
		take_string(&in);
	} else if (type == PERFSIFT_BPF_EVENT) {
		take_u64(&in);
	} else if (type == PERFSIFT_TEXT_POKE) {
		size_t old_size = take_u16(&in);
		take_bytes(&in, old_size + take_u16(&in));
	} else {
		return 0;
	}
	return round_up(size - cursor_left(&in), 8);
}

/* The event that a sample_id names, if it ends at `end`. */
static const struct event *event_of_trailer(const struct events *events, const u8 *bytes, size_t end)
{
	u64 type = events->list[0]->info.attr.sample_type;
	size_t words = type & PERF_SAMPLE_IDENTIFIER ?
			       1 :
			       1 + __builtin_popcountll(type & (PERF_SAMPLE_CPU | PERF_SAMPLE_STREAM_ID));
	if (!events->list[0]->layout.id || end < RECORD_HEADER_SIZE + words * sizeof(u64))
		return NULL;
	return events_find(events, load_u64(bytes + end - words * sizeof(u64), events->swap));
}

static struct trailer find_trailer(const struct events *events, const u8 *bytes, size_t size)
{
	const struct event *first = events->list[0];
	if (!first->trailer_size)
		return (struct trailer){ first, size };
	size_t start = body_end(bytes, size, events->swap);
	for (size_t end = start + sizeof(u64); start && end <= MIN(size, start + 6 * sizeof(u64)); end += sizeof(u64)) {
		const struct event *event = events->count == 1 ? first : event_of_trailer(events, bytes, end);
		if (event && start + event->trailer_size == end)
			return (struct trailer){ event, start };
	}
	const struct event *event = event_of_trailer(events, bytes, size);
	if (!event)
		event = first;
	size_t trailer_size = event->trailer_size;
	return (struct trailer){ event, size >= RECORD_HEADER_SIZE + trailer_size ? size - trailer_size : size };
}

static bool has_trailer(const struct events *events, u32 type)
{
	return type < COUNT_OF(kernel_record_types) && events->count;
}

static void take_trailer(struct cursor *in, u64 type, struct perfsift_record *record)
{
	if (type & PERF_SAMPLE_TID) {
		record->pid = (i32)take_u32(in);
		record->tid = (i32)take_u32(in);
	}
	if (type & PERF_SAMPLE_TIME)
		record->time = take_u64(in);
	if (type & PERF_SAMPLE_ID)
		record->id = take_u64(in);
	if (type & PERF_SAMPLE_STREAM_ID)
		record->stream_id = take_u64(in);
	if (type & PERF_SAMPLE_CPU) {
		record->cpu = (i32)take_u32(in);
		take_u32(in);
	}
	if (type & PERF_SAMPLE_IDENTIFIER)
		record->id = take_u64(in);
}

static u64 time_of_other_record(const struct events *events, const u8 *bytes, size_t size)
{
	if (!has_trailer(events, header_at(bytes, events->swap).type))
		return 0;
	struct trailer trailer = find_trailer(events, bytes, size);
	const struct sample_layout *layout = &trailer.event->layout;
	if (trailer.start == size || !layout->time)
		return 0;
	u64 time = load_u64(bytes + trailer.start + (layout->tid ? sizeof(u64) : 0), events->swap);
	return time == UINT64_MAX ? 0 : time;
}

static bool decode_other_record(struct decoder *decoder, const u8 *bytes, size_t size)
{
	const struct events *events = decoder->events;
	struct record_header header = header_at(bytes, events->swap);
	struct perfsift_record *record = &decoder->record;
	decoder_reset(decoder, NULL);
	arena_recycle(&decoder->scratch);
	record->type = header.type;
	record->misc = header.misc;
	record->bytes = (perfsift_bytes){ bytes, size };
	struct body_context context = { .arena = &decoder->scratch };
	size_t end = size;
	if (has_trailer(events, header.type)) {
		struct trailer trailer = find_trailer(events, bytes, size);
		record->event = &trailer.event->info;
		context.attr = &record->event->attr;
		end = trailer.start;
		struct cursor in = cursor_over(bytes + end, size - end, events->swap);
		if (end < size)
			take_trailer(&in, context.attr->sample_type, record);
	} else if (header.type < COUNT_OF(kernel_record_types)) {
		return false;
	}
	struct cursor in = cursor_over(bytes + RECORD_HEADER_SIZE, end - RECORD_HEADER_SIZE, events->swap);
	const struct record_type *type = record_type_of(header.type);
	if (type && type->decode)
		type->decode(&in, record, &context);
	else if (!type || type->schema)
		take_struct(&in, type ? type->schema : &blob_schema, &record->data, context.arena);
	return !in.overrun;
}

static const struct event *event_that_fits(const struct events *events, const u8 *sample, size_t size)
{
	const struct event *event = event_of_sample(events, sample, size);
	return event && size >= event->layout.head_size ? event : NULL;
}

u64 time_of_record(const struct events *events, const u8 *bytes)
{
	struct record_header header = header_at(bytes, events->swap);
	if (header.type != PERFSIFT_SAMPLE)
		return time_of_other_record(events, bytes, header.size);
	const struct event *event = event_that_fits(events, bytes, header.size);
	return event ? time_of_sample(event, bytes, events->swap) : 0;
}

bool decode_record(struct decoder *decoder, const u8 *bytes, size_t size)
{
	const struct events *events = decoder->events;
	if (header_at(bytes, events->swap).type != PERFSIFT_SAMPLE)
		return decode_other_record(decoder, bytes, size);
	const struct event *event = event_that_fits(events, bytes, size);
	return event && decode_sample_record(decoder, event, bytes, size, events->swap);
}
