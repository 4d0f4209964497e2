#include "capture/sample_ring.h"

#include "format/record.h"

#include <errno.h>
#include <unistd.h>

enum { BLOCKS = 16 };

static void hold(struct sample_ring *ring, const u8 *record, size_t size)
{
	if (!ring->blocks.count || vector_last(&ring->blocks)->size >= ring->limit / BLOCKS) {
		struct buffer block = { 0 };
		if (ring->blocks.count > BLOCKS) {
			block = (struct buffer){ ring->blocks.items->bytes, 0, ring->blocks.items->capacity };
			memmove(ring->blocks.items, ring->blocks.items + 1, --ring->blocks.count * sizeof(block));
			ring->has_dropped = true;
		}
		vector_push(&ring->blocks, block);
	}
	put_bytes(vector_last(&ring->blocks), record, size);
}

/* Returns how many of the bytes it took. */
static size_t take(struct sample_ring *ring, const u8 *bytes, size_t size)
{
	size_t taken = MIN(ring->left_to_copy, size);
	ring->left_to_copy -= taken;
	struct record_header header =
		!taken && size >= RECORD_HEADER_SIZE ? header_at(bytes, false) : (struct record_header){ 0 };
	if (!taken && (!header.type || header.size > size))
		return 0;
	taken = taken ? taken : MAX(header.size, RECORD_HEADER_SIZE);
	if (header.type == PERFSIFT_TRACING_DATA && header.size >= RECORD_HEADER_SIZE + sizeof(u32))
		ring->left_to_copy = load_u32(bytes + RECORD_HEADER_SIZE, false);
	/* The end of a round says that nothing older follows, and samples that are held would. */
	if (!ring->is_open && header.type == PERFSIFT_SAMPLE)
		hold(ring, bytes, taken);
	else if (ring->is_open || header.type != PERFSIFT_FINISHED_ROUND)
		put_bytes(&ring->sink.buffer, bytes, taken);
	return taken;
}

bool ring_read(struct sample_ring *ring, int fd)
{
	struct buffer *in = &ring->arrived;
	ssize_t size = TEMP_FAILURE_RETRY(read(fd, buffer_room(in, MIB(1)), MIB(1)));
	if (size <= 0)
		return false;
	in->size += size;
	ring->left_to_copy += ring->has_header ? 0 : PREAMBLE_SIZE;
	ring->has_header = true;
	size_t done = 0;
	for (size_t taken; (taken = take(ring, (const u8 *)in->bytes + done, in->size - done));)
		done += taken;
	memmove(in->bytes, in->bytes + done, in->size -= done);
	sink_flush_if_full(&ring->sink);
	return true;
}

void ring_snapshot(struct sample_ring *ring)
{
	FOR_EACH (block, &ring->blocks) {
		sink_write(&ring->sink, block->bytes, block->size);
		buffer_free(block);
	}
	ring->blocks.count = 0;
}

void ring_free(struct sample_ring *ring)
{
	FOR_EACH (block, &ring->blocks)
		buffer_free(block);
	vector_free(&ring->blocks);
	buffer_free(&ring->arrived);
	sink_close(&ring->sink);
}
