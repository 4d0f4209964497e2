/* The events of all lanes, in time order. For one thread at a time. */
#pragma once

#include "pt/pool.h"

/* Events of one lane, which last until the next are asked for. */
struct pt_run {
	const struct pt_event *items;
	size_t count;
	const struct lane_of_trace *lane;
};

struct merged_lane {
	u64 time; /* of its next event; before any was decoded, no later than that */
	size_t lane;
	pt_event_vector events;
	size_t taken;
};

struct merge {
	const struct trace *trace;
	struct pt_wants wants;
	struct pool *pool;
	VECTOR(struct merged_lane) heap;
	u64 errors[PT_ERROR_LIMIT]; /* so far, by cause */
};

/* The merge must then stay where it is. */
void merge_start(struct merge *merge, const struct trace *trace, const struct pt_wants *wants, unsigned threads);
/* Up to `most` events from before `until`. None if there are no such. */
struct pt_run merge_next(struct merge *merge, u64 until, size_t most);
/* Also for a merge that is zeroed. The counts of errors stay. */
void merge_stop(struct merge *merge);
