/*
 * Joins the stacks on the two sides of each gap. It goes from the last gap to the first, because the returns that show
 * what a stack was like come later, and in a recursion only the last of them tells how deep it was.
 */
#include "analysis/timeline/call_stack.h"
#include "base/map.h"

/* A frame whose end is known, and whose start is not. */
struct awaited {
	u64 seen_since, end, return_address;
	u32 function, flags;
	bool lacks_caller; /* the one before it in the list is only some frame of a later time */
};

struct reconciler {
	struct call_stack *stack;
	VECTOR(struct awaited) after; /* the stack just after the gap, outermost first */
	MAP(const struct stretch_of_calls *)
	first_open; /* by function: the first stretch to end with it on the stack */
};

/* Frames `before + i` and `after + i` are the same, for `count` of them. */
struct alignment {
	size_t before, after, count;
};

static size_t count_alike(const struct reconciler *reconciler, const open_frame_vector *before, struct alignment at)
{
	for (; at.before + at.count < before->count && at.after + at.count < reconciler->after.count; at.count++) {
		const struct open_frame *a = &before->items[at.before + at.count];
		const struct awaited *b = &reconciler->after.items[at.after + at.count];
		if (a->function != b->function || (at.count && b->lacks_caller) ||
		    (a->return_address && b->return_address && a->return_address != b->return_address))
			break;
	}
	return at.count;
}

/* One side's outermost frame is somewhere on the other side. The fewest calls and returns are taken to be lost. */
static struct alignment align(const struct reconciler *reconciler, const open_frame_vector *before)
{
	enum { MOST_COMPARED = 1 << 22 };
	struct alignment best = { 0 };
	size_t first = !before->items->function, least_lost = SIZE_MAX, compared = 0;
	size_t in_after = reconciler->after.count, in_before = before->count - first;
	for (size_t i = 0; i < in_after + in_before && compared < MOST_COMPARED; i++) {
		struct alignment at = i < in_after ? (struct alignment){ first, in_after - 1 - i } :
						     (struct alignment){ first + (i - in_after), 0 };
		compared += at.count = count_alike(reconciler, before, at);
		size_t lost = before->count - at.before + in_after - at.after - 2 * at.count;
		if (at.count && lost < least_lost) {
			least_lost = lost;
			best = at;
		}
	}
	return best;
}

static void add_slice(struct reconciler *reconciler, u64 start, u64 end, u32 function, u32 flags)
{
	if (function)
		vector_push(&reconciler->stack->canvas->slices,
			    (struct slice){ start, end, function, reconciler->stack->track, flags });
}

/* All but the first `count` began in the gap. */
static void start_awaited(struct reconciler *reconciler, size_t count)
{
	for (; reconciler->after.count > count; reconciler->after.count--) {
		const struct awaited *frame = vector_last(&reconciler->after);
		add_slice(reconciler, frame->seen_since, frame->end, frame->function, frame->flags | INFERRED_START);
	}
}

/* What becomes of frame `index` of the stack before the gap. Those outside the aligned ones outlast it. */
static struct awaited fate_of(const struct reconciler *reconciler, const struct stretch_of_calls *stretch,
			      struct alignment same, size_t index, u64 last_end)
{
	if (index - same.before < same.count) {
		struct awaited frame = reconciler->after.items[same.after + index - same.before];
		frame.flags |= SPANS_GAP;
		return frame;
	}
	bool outlasts = index < same.before;
	return (struct awaited){ .end = outlasts ? last_end : stretch->end,
				 .flags = INFERRED_END | (outlasts ? SPANS_GAP : 0),
				 .lacks_caller = true };
}

static void await_first_frames(struct reconciler *reconciler, const struct stretch_of_calls *stretch,
			       struct awaited first)
{
	first.function = stretch->frames.items->function;
	first.seen_since = stretch->start;
	vector_push(&reconciler->after, first);
	for (size_t i = reconciler->after.count - 1; i && !reconciler->after.items[i].lacks_caller; i--)
		reconciler->after.items[i - 1].seen_since = stretch->start;
	for (size_t i = stretch->exits.count; i-- > 0;) {
		const struct open_frame *frame = &stretch->exits.items[i];
		vector_push(&reconciler->after,
			    (struct awaited){ stretch->start, frame->time, frame->return_address, frame->function });
	}
}

/* For two sides that have nothing in common: whether what follows is deeper in the old stack, or outside all of it. */
static bool is_likely_deeper(const struct reconciler *reconciler, const struct stretch_of_calls *stretch)
{
	if (!stretch->ends_in_gap || !reconciler->after.count)
		return false;
	const struct stretch_of_calls **first = map_find(&reconciler->first_open, reconciler->after.items->function);
	size_t depth = 1;
	while (depth < reconciler->after.count && !reconciler->after.items[depth].lacks_caller)
		depth++;
	return !(first && *first < stretch) && stretch->frames.count > depth;
}

static void cross_gap(struct reconciler *reconciler, const struct stretch_of_calls *stretch)
{
	const open_frame_vector *before = &stretch->frames;
	struct alignment same = align(reconciler, before);
	u64 last_end = reconciler->after.count ? reconciler->after.items->end : 0;
	if (!same.count && is_likely_deeper(reconciler, stretch))
		same.before = before->count - 1;
	if (same.count && same.after)
		last_end = reconciler->after.items[same.after].end;
	if (same.count || same.before)
		start_awaited(reconciler, same.after + same.count);
	for (size_t i = before->count - 1; i > 0; i--) {
		struct awaited fate = fate_of(reconciler, stretch, same, i, last_end);
		add_slice(reconciler, before->items[i].time, fate.end, before->items[i].function, fate.flags);
	}
	struct awaited first = fate_of(reconciler, stretch, same, 0, last_end);
	if (same.count) {
		first.lacks_caller = reconciler->after.items[same.after].lacks_caller;
		reconciler->after.count = same.after;
	}
	await_first_frames(reconciler, stretch, first);
}

void reconcile(struct call_stack *stack)
{
	/* Each gap searches those that are awaited. */
	enum { MOST_UNRELATED = 4096 };
	struct reconciler reconciler = { stack };
	slice_vector *slices = &stack->canvas->slices;
	size_t first = slices->count;
	for (size_t i = stack->past.count; i-- > 0;)
		FOR_EACH (frame, &stack->past.items[i].frames)
			*map_at(&reconciler.first_open, frame->function) = &stack->past.items[i];
	for (size_t i = stack->past.count; i-- > 0;) {
		if (reconciler.after.count > MOST_UNRELATED && reconciler.after.items[MOST_UNRELATED].lacks_caller)
			start_awaited(&reconciler, MOST_UNRELATED / 2);
		cross_gap(&reconciler, &stack->past.items[i]);
	}
	start_awaited(&reconciler, 0);
	vector_free(&reconciler.after);
	map_free(&reconciler.first_open);
	if (slices->count > first)
		sort_outermost_first(slices->items + first, slices->count - first);
}
