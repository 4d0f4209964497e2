/* One stored record: its header, its event and time, and its decoded form. */
#pragma once

#include "format/record_types.h"
#include "format/sample.h"

struct record_header {
	u32 type;
	u16 misc;
	u16 size;
};

ALWAYS_INLINE struct record_header header_at(const u8 *record, bool swap)
{
	return (struct record_header){ load_u32(record, swap), load_u16(record + 4, swap), load_u16(record + 6, swap) };
}

/* Decodes one record after another. Starts zeroed but for `events`. */
struct decoder {
	const struct events *events;
	struct perfsift_record record; /* valid until the next is decoded */
	const struct event *sampled; /* whose sample `record` holds, if it does */
	struct arena scratch;
};

void decoder_free(struct decoder *decoder);
/* Clears the record, to hold a sample of `sampled` or, if that is NULL, anything else. */
void decoder_reset(struct decoder *decoder, const struct event *sampled);
/* Each returns false if the record is malformed. `size` includes what some types store after the record. */
bool decode_record(struct decoder *decoder, const u8 *bytes, size_t size);

/* The sample must fit the event. */
ALWAYS_INLINE bool decode_sample_record(struct decoder *decoder, const struct event *event, const u8 *bytes,
					size_t size, bool swap)
{
	if (unlikely(event != decoder->sampled))
		decoder_reset(decoder, event);
	decoder->record.misc = header_at(bytes, swap).misc;
	decoder->record.bytes = (perfsift_bytes){ bytes, size };
	/* What perf record gives by default is worth code of its own, which the compiler makes from the constant. */
	if (event->info.attr.sample_type == DEFAULT_SAMPLE_TYPE)
		return decode_sample(event, DEFAULT_LAYOUT, bytes, size, swap, &decoder->record, &decoder->scratch);
	return decode_sample(event, event->layout, bytes, size, swap, &decoder->record, &decoder->scratch);
}

/* These two are 0 for a record that has no time. The sample must fit its event. */
u64 time_of_record(const struct events *events, const u8 *bytes);

ALWAYS_INLINE u64 time_of_sample(const struct event *event, const u8 *bytes, bool swap)
{
	u64 time = event->layout.time ? load_u64(bytes + event->layout.time, swap) : 0;
	return time == UINT64_MAX ? 0 : time;
}
