/* A batch is all the records of one slice of time. Any thread may walk it, in order or not. */
#pragma once

#include "format/span.h"

/* A record that is still as stored. */
struct stored {
	const u8 *bytes;
	size_t size;
	struct moment at;
	u64 offset;
	const struct block *block;
	const struct event *event; /* as its span has it */
};

struct batch {
	size_t number; /* counts from 0 */
	span_vector spans; /* by their first record */
	size_t size;
};

void batch_clear(struct batch *batch);
void batch_free(struct batch *batch);

enum walk_kind {
	WALK_ANY_ORDER, /* the fastest; the records that change state are left out */
	WALK_IN_ORDER,
	WALK_CHANGES, /* in order, and only the records that change state */
};

/* A span that is being merged. These are small, so that their heap is cheap to reorder after every record. */
struct lane {
	struct moment at;
	struct span *span;
};

/* Starts zeroed, and may be used for one batch after another. */
struct walk {
	const struct events *events;
	bool is_ordered;
	span_vector spans;
	size_t opened; /* how many of them were begun */
	VECTOR(struct lane) lanes; /* a heap of those that are begun and not finished, but for `current` */
	struct span *current;
	struct moment opening; /* of the first span that is not begun */
	struct moment rival; /* `current` goes on until it gets here */
};

void walk_start(struct walk *walk, const struct batch *batch, const struct events *events, enum walk_kind kind);
void walk_free(struct walk *walk);
/* Makes `current` the span that has the next record, or NULL. */
void walk_switch(struct walk *walk);

/* Likewise. Two CPUs that are sampled at one rate change places after every record, so that case is kept short. */
ALWAYS_INLINE void walk_give_way(struct walk *walk)
{
	struct lane *other = walk->lanes.items;
	struct span *own = walk->current;
	if (walk->lanes.count != 1 || !is_before(own->at, walk->opening)) {
		walk_switch(walk);
		return;
	}
	walk->current = other->span;
	walk->rival.time = other->at.time = own->at.time;
	walk->rival.position = other->at.position = own->at.position;
	other->span = own;
}

ALWAYS_INLINE bool walk_next(struct walk *walk, struct stored *record)
{
	struct span *span = walk->current;
	if (unlikely(!span))
		return false;
	size_t size = span_first_size(span, walk->events);
	*record = (struct stored){ span->begin,	 size,	      { span->at.time, span->at.position },
				   span->offset, span->block, span->event };
	__builtin_prefetch(span->begin + 512);
	span_advance(span, size, walk->events);
	if (unlikely(span->begin == span->end))
		walk_switch(walk);
	else if (is_before(walk->rival, span->at))
		walk_give_way(walk);
	return true;
}

/* All that tells apart samples of one event, thread and CPU, when their stacks and times do not matter. */
struct brief_sample {
	u64 ip;
	u64 period;
	unsigned mode;
};

/*
 * Takes up to `most` more samples that directly follow `last`, share its event, thread and CPU, and are earlier than
 * `until`. Most of a recording is such runs, and this reads them several times faster than decoding each does.
 * Only for a walk in any order.
 */
size_t walk_take_alike(struct walk *walk, const struct perfsift_record *last, u64 until, struct brief_sample *out,
		       size_t most);

u64 latest_time_in(const struct batch *batch, const struct events *events);
