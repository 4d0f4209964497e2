/*
 * The unit in which records are put in order: a stretch of adjacent records whose times do not go back. The kernel
 * fills a buffer for each CPU in time order, so a span holds hundreds of records, and sorting costs next to nothing.
 */
#pragma once

#include "base/vector.h"
#include "format/record.h"
#include "format/source.h"

/* A record's place in the order. `position` counts the bytes of all records before it, and so breaks ties. */
struct moment {
	u64 time;
	u64 position;
};

#define LAST_MOMENT ((struct moment){ UINT64_MAX, UINT64_MAX })

ALWAYS_INLINE bool is_before(struct moment a, struct moment b)
{
	return ((unsigned __int128)a.time << 64 | a.position) < ((unsigned __int128)b.time << 64 | b.position);
}

enum span_flag {
	SPAN_CHANGES = 1, /* all its records change state; otherwise none does */
	SPAN_TIMELESS = 2, /* its records' own times are ignored */
	SPAN_SINGLE = 4, /* it is one record, longer than its header says */
	SPAN_COMPRESSED = 8, /* its records share the offset of the record that held them */
};

struct span {
	struct moment at; /* of the record at `begin` */
	const u8 *begin, *end;
	u64 last_time;
	u64 offset; /* of `begin`, in its file */
	struct block *block;
	/* If set, all its records are samples of this event, in this machine's byte order. That saves finding out. */
	const struct event *event;
	unsigned flags;
};

typedef VECTOR(struct span) span_vector;

ALWAYS_INLINE size_t span_first_size(const struct span *span, const struct events *events)
{
	if (likely(span->event))
		return header_at(span->begin, false).size;
	return span->flags & SPAN_SINGLE ? (size_t)(span->end - span->begin) :
					   header_at(span->begin, events->swap).size;
}

/* Drops the first `size` bytes of the span, which are whole records. */
ALWAYS_INLINE void span_advance(struct span *span, size_t size, const struct events *events)
{
	span->begin += size;
	span->at.position += size;
	if (likely(!(span->flags & SPAN_COMPRESSED)))
		span->offset += size;
	if (unlikely(span->begin == span->end) || span->flags & SPAN_TIMELESS)
		return;
	u64 time = likely(span->event) ? time_of_sample(span->event, span->begin, false) :
					 time_of_record(events, span->begin);
	/* A record that has no time, or came too late, takes that of the one before it. */
	span->at.time = MAX(span->at.time, time);
}
