/*
 * Holds spans until no earlier record can still come, then hands them out in batches.
 *
 * perf empties each CPU's buffer in turn and then writes FINISHED_ROUND. A record of the next round may be older than
 * some of this round, but not older than any of the round before:
 *
 *	round 1    1 3 | 2 4
 *	round 2    5 7 | 4 6     when this round ends, times up to 4 are complete
 *	round 3    8 9 | 7 8     and now those up to 7
 *
 * A record that comes later than that all the same, or has no time, goes right after what is complete. So the order
 * does not depend on where batches are cut.
 */
#pragma once

#include "format/batch.h"

/* Starts zeroed. */
struct queue {
	span_vector spans; /* a heap, with the earliest first */
	u64 complete; /* records up to this time may go */
	u64 round_time, previous_round_time; /* the latest of each */
	u64 added, taken; /* bytes */
	u64 added_by_previous_round;
	u64 ready; /* at least this many of the bytes that were ever added may go */
};

/* The span's times must be `complete` or later. It takes over one share of its block. */
void queue_add(struct queue *queue, struct span span);
void queue_end_round(struct queue *queue);
/* Lets everything go: at the end of the input, or all along when order does not matter. */
void queue_release_all(struct queue *queue);
/* Adds about `size` bytes of the earliest records to `batch`. With `force`, even of times that are not complete. */
void queue_take(struct queue *queue, const struct events *events, size_t size, bool force, struct batch *batch);
void queue_free(struct queue *queue);

static inline u64 queue_ready_size(const struct queue *queue)
{
	return queue->ready > queue->taken ? queue->ready - queue->taken : 0;
}
