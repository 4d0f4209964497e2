/*
 * Keeps the last samples of perf's piped output, and writes them at a snapshot. The kernel's own ring would lose the
 * records that name them, and may not be large without privileges. Those other records are written as they come.
 */
#pragma once

#include "base/sink.h"
#include "base/vector.h"

/* Starts zeroed but for `limit`, and its sink is then opened. */
struct sample_ring {
	u64 limit; /* in bytes */
	struct sink sink;
	struct buffer arrived; /* what is not yet a whole record */
	u64 left_to_copy; /* of bytes that are no records */
	VECTOR(struct buffer) blocks; /* the oldest first */
	bool has_header, is_open; /* while it is open, samples are written as they come too */
	bool has_dropped;
};

/* Reads what there is. False at the end. */
bool ring_read(struct sample_ring *ring, int fd);
void ring_snapshot(struct sample_ring *ring);
void ring_free(struct sample_ring *ring);
