/* Decodes lanes piece by piece, on several threads, a little ahead of the one that takes the events. */
#pragma once

#include "pt/flow.h"

struct pool;

/* Both arguments must outlast the pool. `threads` includes the caller's. */
struct pool *pool_new(const struct trace *trace, const struct pt_wants *wants, unsigned threads);
void pool_free(struct pool *pool);
/* Replaces `events` with the next of that lane, of which there are some. False at its end. */
bool pool_take(struct pool *pool, size_t lane, pt_event_vector *events);
/* How many bytes have been decoded. */
u64 pool_progress(struct pool *pool);
