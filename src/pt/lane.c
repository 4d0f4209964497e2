/* The bytes of one lane, which perf stored piece by piece, and sometimes twice or not at all. */
#include "base/file.h"
#include "pt/clock.h"
#include "pt/trace.h"

#define SEARCH_STEP KIB(8)
/* The longest time between two PSBs that hardware offers is far shorter. */
#define LONGEST_TAIL MIB(4)

static void read_stored(const struct trace *trace, u64 offset, u8 *bytes, size_t size)
{
	if (trace->fd < 0 ? !spool_read(&trace->spool, offset, bytes, size) :
			    pread(trace->fd, bytes, size, (off_t)offset) != (ssize_t)size)
		memset(bytes, 0, size);
}

void lane_read(const struct trace *trace, const struct lane_of_trace *lane, u64 position, u8 *bytes, size_t size)
{
	size_t low = 0;
	for (size_t high = lane->extents.count; low + 1 < high;) {
		size_t middle = (low + high) / 2;
		*(lane->extents.items[middle].position <= position ? &low : &high) = middle;
	}
	for (const struct extent *extent = &lane->extents.items[low]; size; extent++) {
		u64 skipped = position - extent->position, part = MIN(size, extent->size - skipped);
		read_stored(trace, extent->offset + skipped, bytes, part);
		position += part;
		bytes += part;
		size -= part;
	}
}

u64 lane_find_psb(const struct trace *trace, const struct lane_of_trace *lane, u64 start, u64 end)
{
	u8 bytes[SEARCH_STEP + 2 * PSB_SIZE];
	for (; start < end; start += SEARCH_STEP) {
		size_t size = MIN(sizeof(bytes), end - start);
		lane_read(trace, lane, start, bytes, size);
		const u8 *psb = find_psb(bytes, bytes + size);
		if (psb && psb < bytes + SEARCH_STEP + PSB_SIZE / 2)
			return start + (psb - bytes);
	}
	return end;
}

u64 lane_find_last_psb(const struct trace *trace, const struct lane_of_trace *lane, u64 start, u64 end)
{
	u64 last = end;
	for (u64 from = end, back = SEARCH_STEP / 2; last == end && from > start && back <= LONGEST_TAIL; back *= 2) {
		from = end - MIN(back, end - start);
		for (u64 psb = from; (psb = lane_find_psb(trace, lane, psb, end)) < end; psb += PSB_SIZE)
			last = psb;
	}
	return last;
}

static u8 *read_copy(const struct trace *trace, u64 offset, size_t size)
{
	u8 *bytes = allocate(size + LONGEST_PACKET, 1);
	read_stored(trace, offset, bytes, size);
	return bytes;
}

/*
 * A snapshot is the whole ring buffer, so it may have again what the one before it had. Trims `next` to what is new,
 * and says whether that follows directly. Then the padding at the end of `last` is trimmed too.
 */
static bool trim_overlap(const struct trace *trace, struct lane_of_trace *lane, struct extent *last,
			 struct extent *next)
{
	enum { LEAST_TAIL = 64 }; /* a shorter one could be that of any PSB */
	u64 first = vector_last(&lane->stretches)->start, end = last->position + last->size;
	u64 latest = end - MIN(LEAST_TAIL, end - first), start = lane_find_last_psb(trace, lane, first, latest);
	size_t size = end - start;
	if (start == latest)
		return false;
	AUTO_FREE u8 *tail = allocate(size + LONGEST_PACKET, 1);
	AUTO_FREE u8 *bytes = read_copy(trace, next->offset, next->size);
	lane_read(trace, lane, start, tail, size);
	while (!tail[size - 1] && end - (start + size) < MIN(last->size, 7))
		size--;
	struct clock clock = { .reference = next->reference };
	u64 last_tsc = tsc_of_psb(&clock, tail, tail + size);
	const u8 *limit = bytes + next->size, *again = memmem(bytes, next->size, tail, size);
	const u8 *fresh = again ? again + size : find_psb(bytes, limit);
	while (!again && fresh && last_tsc && tsc_of_psb(&clock, fresh, limit) <= last_tsc)
		fresh = find_psb(fresh + PSB_SIZE, limit);
	last->size -= again ? end - (start + size) : 0;
	next->offset += (fresh ? fresh : limit) - bytes;
	next->size -= (fresh ? fresh : limit) - bytes;
	return again;
}

/* Ends the last stretch at each place in `extent` where the buffer was full. Returns the first loss after those. */
static size_t split_at_losses(struct lane_of_trace *lane, const struct extent *extent, size_t first)
{
	for (; first < lane->losses.count && lane->losses.items[first].aux_offset <= extent->aux_offset + extent->size;
	     first++) {
		const struct loss *loss = &lane->losses.items[first];
		struct stretch *stretch = vector_last(&lane->stretches), rest = *stretch;
		rest.start = MAX(stretch->start,
				 extent->position + loss->aux_offset - MIN(loss->aux_offset, extent->aux_offset));
		stretch->end = rest.start;
		stretch->lost_at = MAX(loss->time, 1);
		vector_push(&lane->stretches, rest);
	}
	return first;
}

void lane_join(const struct trace *trace, struct lane_of_trace *lane)
{
	size_t count = lane->extents.count, losses = 0;
	lane->extents.count = 0;
	for (size_t i = 0; i < count; i++) {
		struct extent extent = lane->extents.items[i], *last = i ? vector_last(&lane->extents) : NULL;
		bool follows = last && (!trace->settings->is_snapshot || trim_overlap(trace, lane, last, &extent));
		extent.position = last ? last->position + last->size : 0;
		if (!follows && (extent.size || !last))
			vector_push(&lane->stretches,
				    (struct stretch){ extent.position, .reference = extent.reference });
		vector_last(&lane->stretches)->end = extent.position + extent.size;
		if (extent.size || !last)
			vector_push(&lane->extents, extent);
		if (!trace->settings->is_snapshot)
			losses = split_at_losses(lane, &extent, losses);
	}
}
