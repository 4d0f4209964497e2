#include "format/span.h"

void span_heap_push(span_vector *heap, struct span span)
{
	vector_push(heap, span);
	size_t i = heap->count - 1;
	for (; i && is_before(span.at, heap->items[(i - 1) / 2].at); i = (i - 1) / 2)
		heap->items[i] = heap->items[(i - 1) / 2];
	heap->items[i] = span;
}

void span_heap_settle(span_vector *heap)
{
	struct span *spans = heap->items, moving = spans[0];
	if (moving.begin == moving.end)
		moving = spans[--heap->count];
	size_t i = 0;
	for (size_t child; (child = 2 * i + 1) < heap->count; i = child) {
		child += child + 1 < heap->count && is_before(spans[child + 1].at, spans[child].at);
		if (is_before(moving.at, spans[child].at))
			break;
		spans[i] = spans[child];
	}
	spans[i] = moving;
}
