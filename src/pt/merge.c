#include "pt/merge.h"

static bool is_earlier(const struct merged_lane *a, const struct merged_lane *b)
{
	return a->time != b->time ? a->time < b->time : a->lane < b->lane;
}

static void sink_down(struct merge *merge, size_t i)
{
	struct merged_lane *heap = merge->heap.items;
	for (size_t child; (child = 2 * i + 1) < merge->heap.count; i = child) {
		child += child + 1 < merge->heap.count && is_earlier(&heap[child + 1], &heap[child]);
		if (!is_earlier(&heap[child], &heap[i]))
			break;
		SWAP(heap[child], heap[i]);
	}
}

/* So that a thread's lane takes no memory before the thread starts. */
static u64 first_time_in(const struct trace *trace, const struct lane_of_trace *lane)
{
	enum { PSB_PLUS_SIZE = 128 };
	const struct stretch *stretch = lane->stretches.items;
	u8 bytes[PSB_PLUS_SIZE + LONGEST_PACKET] = { 0 };
	u64 psb = lane_find_psb(trace, lane, stretch->start, stretch->end),
	    size = MIN(PSB_PLUS_SIZE, stretch->end - psb);
	lane_read(trace, lane, psb, bytes, size);
	u64 tsc = tsc_of_psb(&(struct clock){ .reference = stretch->reference }, bytes, bytes + size);
	return tsc && trace->settings->is_timed ? time_of_tsc(trace->settings, tsc) : 0;
}

void merge_start(struct merge *merge, const struct trace *trace, const struct pt_wants *wants, unsigned threads)
{
	*merge = (struct merge){ trace, *wants };
	merge->pool = pool_new(trace, &merge->wants, threads);
	for (size_t i = 0; i < trace->lanes.count; i++)
		if (trace->lanes.items[i].stretches.count)
			vector_push(&merge->heap,
				    (struct merged_lane){ first_time_in(trace, &trace->lanes.items[i]), i });
	for (size_t i = merge->heap.count / 2; i-- > 0;)
		sink_down(merge, i);
}

/* Makes the first of the heap the lane that has the earliest event. False if there is none before `until`. */
static bool find_earliest(struct merge *merge, u64 until)
{
	for (struct merged_lane *first = merge->heap.items; merge->heap.count && first->time < until;) {
		if (first->taken == first->events.count) {
			first->taken = 0;
			if (!pool_take(merge->pool, first->lane, &first->events)) {
				vector_free(&first->events);
				*first = merge->heap.items[--merge->heap.count];
				sink_down(merge, 0);
				continue;
			}
		}
		size_t lane = first->lane;
		first->time = first->events.items[first->taken].time;
		sink_down(merge, 0);
		if (first->lane == lane)
			return first->time < until;
	}
	return false;
}

struct pt_run merge_next(struct merge *merge, u64 until, size_t most)
{
	if (!find_earliest(merge, until))
		return (struct pt_run){ 0 };
	struct merged_lane *first = merge->heap.items;
	u64 latest = until - 1;
	for (size_t child = 1; child <= 2 && child < merge->heap.count; child++)
		latest = MIN(latest, first[child].time);
	struct pt_run run = { first->events.items + first->taken, 0, &merge->trace->lanes.items[first->lane] };
	for (most = MIN(most, first->events.count - first->taken);
	     run.count < most && run.items[run.count].time <= latest; run.count++)
		if (unlikely(run.items[run.count].kind == PT_ERROR))
			merge->errors[run.items[run.count].value]++;
	first->taken += run.count;
	return run;
}

void merge_stop(struct merge *merge)
{
	pool_free(MOVE(merge->pool));
	FOR_EACH (lane, &merge->heap)
		vector_free(&lane->events);
	vector_free(&merge->heap);
}
