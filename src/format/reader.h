/* Opens a recording of any kind, and hands out its records in batches. One thread at a time may take a batch. */
#pragma once

#include "format/scan.h"

enum record_order {
	ORDER_FILE,
	ORDER_TIME,
	/* By time, unless only the samples have one: then the file's order is all that relates them to maps. */
	ORDER_CAUSAL,
};

struct reader {
	struct recording recording;
	struct scan scan;
	VECTOR(struct input) inputs;
	size_t batch_count;
	bool was_forced; /* records were let go before their time was known to be complete */
};

/* `path` is a file, a directory, or "-" for standard input. The reader starts zeroed, and is closed even on failure. */
struct error *reader_open(struct reader *reader, const char *path, enum record_order order);
/* Fills an empty batch with about `size` bytes of records. It is left empty at the end. */
struct error *reader_next_batch(struct reader *reader, size_t size, struct batch *batch);
/* Call once no thread uses a batch any more: a pipe may complete the metadata only at its end. */
void reader_finish(struct reader *reader);
/* Free every batch first. */
void reader_close(struct reader *reader);
/* How many bytes are stored, or 0 for a pipe; and how many of them have been read. */
u64 reader_total_size(const struct reader *reader);
u64 reader_progress(const struct reader *reader);
u64 reader_lost_samples(const struct reader *reader);
void reader_note_malformed(struct reader *reader, u64 offset, size_t size, const char *file);

/* Decodes a record of a batch. One that turns out to be malformed is noted as damage, and gives NULL. */
ALWAYS_INLINE struct perfsift_record *reader_decode(struct reader *reader, struct decoder *decoder,
						    const struct stored *stored)
{
	bool is_sound = likely(stored->event) ?
				decode_sample_record(decoder, stored->event, stored->bytes, stored->size, false) :
				decode_record(decoder, stored->bytes, stored->size);
	if (unlikely(!is_sound)) {
		reader_note_malformed(reader, stored->offset, stored->size, stored->block->file);
		return NULL;
	}
	decoder->record.offset = stored->offset;
	return &decoder->record;
}
