#include "format/queue.h"

static void push_span(span_vector *heap, struct span span)
{
	vector_push(heap, span);
	size_t i = heap->count - 1;
	for (; i && is_before(span.at, heap->items[(i - 1) / 2].at); i = (i - 1) / 2)
		heap->items[i] = heap->items[(i - 1) / 2];
	heap->items[i] = span;
}

static void drop_earliest_span(span_vector *heap)
{
	struct span *spans = heap->items, moving = spans[--heap->count];
	size_t i = 0;
	for (size_t child; (child = 2 * i + 1) < heap->count; i = child) {
		child += child + 1 < heap->count && is_before(spans[child + 1].at, spans[child].at);
		if (is_before(moving.at, spans[child].at))
			break;
		spans[i] = spans[child];
	}
	spans[i] = moving;
}

void queue_add(struct queue *queue, struct span span)
{
	queue->added += span.end - span.begin;
	queue->round_time = MAX(queue->round_time, span.last_time);
	push_span(&queue->spans, span);
}

void queue_end_round(struct queue *queue)
{
	/* Taking the lesser keeps one corrupt time from making the rest of the recording late. */
	queue->complete = MAX(queue->complete, MIN(queue->previous_round_time, queue->round_time));
	queue->previous_round_time = queue->round_time;
	queue->round_time = 0;
	queue->ready = queue->added_by_previous_round;
	queue->added_by_previous_round = queue->added;
}

void queue_release_all(struct queue *queue)
{
	queue->complete = UINT64_MAX;
	queue->ready = queue->added;
}

/* Leaves in `span` the records before `cut`, and puts the others back. */
static void cut_span(struct queue *queue, const struct events *events, struct span *span, struct moment cut)
{
	if (is_before((struct moment){ span->last_time, span->at.position + (span->end - span->begin) - 1 }, cut))
		return;
	struct span rest = *span;
	while (rest.begin != rest.end && is_before(rest.at, cut))
		span_advance(&rest, span_first_size(&rest, events), events);
	if (rest.begin == rest.end)
		return;
	span->end = rest.begin;
	span->last_time = MIN(span->last_time, cut.time);
	block_share(rest.block);
	push_span(&queue->spans, rest);
}

static bool has_span_before(const struct queue *queue, struct moment limit)
{
	return queue->spans.count && is_before(queue->spans.items[0].at, limit);
}

/* Takes the spans that start first, `budget` bytes of them, and cuts them where the next one starts. */
static void take_slice(struct queue *queue, const struct events *events, size_t budget, struct moment limit,
		       struct batch *batch)
{
	size_t first = batch->spans.count;
	for (size_t size = 0; size < budget && has_span_before(queue, limit);) {
		struct span *earliest = &queue->spans.items[0];
		size += earliest->end - earliest->begin;
		vector_push(&batch->spans, *earliest);
		drop_earliest_span(&queue->spans);
	}
	struct moment cut = has_span_before(queue, limit) ? queue->spans.items[0].at : limit;
	for (size_t i = first; i < batch->spans.count; i++) {
		struct span *span = &batch->spans.items[i];
		cut_span(queue, events, span, cut);
		batch->size += span->end - span->begin;
		queue->taken += span->end - span->begin;
		queue->complete = MAX(queue->complete, span->last_time);
	}
}

void queue_take(struct queue *queue, const struct events *events, size_t size, bool force, struct batch *batch)
{
	struct moment limit = { force ? UINT64_MAX : queue->complete, UINT64_MAX };
	/* With many CPUs most of each span may lie past the cut, and then a wider slice is needed. */
	for (size_t budget = size; batch->size < size / 2 && has_span_before(queue, limit); budget *= 2)
		take_slice(queue, events, budget, limit, batch);
	if (!has_span_before(queue, limit))
		queue->ready = MIN(queue->ready, queue->taken);
}

void queue_free(struct queue *queue)
{
	FOR_EACH (span, &queue->spans)
		block_release(span->block);
	vector_free(&queue->spans);
}
