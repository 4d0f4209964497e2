#include "format/batch.h"

void batch_clear(struct batch *batch)
{
	FOR_EACH (span, &batch->spans)
		block_release(span->block);
	batch->spans.count = 0;
	batch->size = 0;
}

void batch_free(struct batch *batch)
{
	batch_clear(batch);
	vector_free(&batch->spans);
}

void walk_start(struct walk *walk, const struct batch *batch, const struct events *events, enum walk_kind kind)
{
	walk->events = events;
	walk->is_ordered = kind != WALK_ANY_ORDER;
	walk->spans.count = walk->lanes.count = walk->opened = 0;
	FOR_EACH (span, &batch->spans)
		if (kind == WALK_IN_ORDER || (kind == WALK_CHANGES) == ((span->flags & SPAN_CHANGES) != 0))
			vector_push(&walk->spans, *span);
	vector_reserve(&walk->lanes, walk->spans.count);
	walk->current = NULL;
	walk->rival = LAST_MOMENT;
	walk_switch(walk);
}

void walk_free(struct walk *walk)
{
	vector_free(&walk->spans);
	vector_free(&walk->lanes);
}

static void push_lane(struct walk *walk, struct lane lane)
{
	struct lane *lanes = walk->lanes.items;
	size_t i = walk->lanes.count++;
	for (; i && is_before(lane.at, lanes[(i - 1) / 2].at); i = (i - 1) / 2)
		lanes[i] = lanes[(i - 1) / 2];
	lanes[i] = lane;
}

/* Takes out the earliest lane, and puts `lane` in. */
static struct span *exchange_lane(struct walk *walk, struct lane lane)
{
	struct lane *lanes = walk->lanes.items;
	struct span *earliest = lanes[0].span;
	size_t i = 0;
	for (size_t child; (child = 2 * i + 1) < walk->lanes.count; i = child) {
		child += child + 1 < walk->lanes.count && is_before(lanes[child + 1].at, lanes[child].at);
		if (is_before(lane.at, lanes[child].at))
			break;
		lanes[i] = lanes[child];
	}
	lanes[i] = lane;
	return earliest;
}

static struct span *open_next_span(struct walk *walk)
{
	struct span *span = walk->opened < walk->spans.count ? &walk->spans.items[walk->opened++] : NULL;
	walk->opening = walk->opened < walk->spans.count ? walk->spans.items[walk->opened].at : LAST_MOMENT;
	return span;
}

void walk_switch(struct walk *walk)
{
	struct span *old = walk->current && walk->current->begin != walk->current->end ? walk->current : NULL;
	if (walk->lanes.count && is_before(walk->lanes.items[0].at, walk->opening)) {
		walk->current = exchange_lane(walk, old ? (struct lane){ old->at, old } :
							  walk->lanes.items[--walk->lanes.count]);
	} else {
		if (old)
			push_lane(walk, (struct lane){ old->at, old });
		walk->current = open_next_span(walk);
	}
	if (!walk->is_ordered)
		return;
	walk->rival = walk->opening;
	if (walk->lanes.count && is_before(walk->lanes.items[0].at, walk->rival))
		walk->rival = walk->lanes.items[0].at;
}

size_t walk_take_alike(struct walk *walk, const struct perfsift_record *last, u64 until, struct brief_sample *out,
		       size_t most)
{
	struct span *span = walk->current;
	const struct event *event = event_of_record(last);
	const struct sample_layout layout = event->layout;
	const u8 *model = last->bytes.items, *next = model + last->bytes.count;
	/* The scanner has checked all of these layouts, and so nothing after the head need be looked at. */
	if (!span || span->begin != next || walk->events->swap || !layout.ip || !layout.tid ||
	    layout.rest & ~(u64)PERF_SAMPLE_CALLCHAIN)
		return 0;
	/* A field that is absent is compared as the thread once more, which saves branches. */
	size_t id = layout.id ? layout.id : layout.tid, cpu = layout.cpu ? layout.cpu : layout.tid, count = 0;
	for (; count < most && next < span->end; count++) {
		struct record_header header = header_at(next, false);
		if (header.type != PERFSIFT_SAMPLE || header.size < layout.head_size ||
		    ((load_u64(next + layout.tid, false) ^ load_u64(model + layout.tid, false)) |
		     (load_u64(next + id, false) ^ load_u64(model + id, false)) |
		     (load_u64(next + cpu, false) ^ load_u64(model + cpu, false))) ||
		    (span->last_time >= until &&
		     (span->at.time >= until || time_of_sample(event, next, false) >= until)))
			break;
		__builtin_prefetch(next + 1024);
		out[count] = (struct brief_sample){
			load_u64(next + layout.ip, false),
			layout.period ? load_u64(next + layout.period, false) : event->info.attr.sample_period,
			cpu_mode_of(header.misc),
		};
		next += header.size;
	}
	if (count)
		span_advance(span, next - span->begin, walk->events);
	if (span->begin == span->end)
		walk_switch(walk);
	return count;
}

u64 latest_time_in(const struct batch *batch, const struct events *events)
{
	AUTO(walk_free) struct walk walk = { 0 };
	u64 latest = 0;
	walk_start(&walk, batch, events, WALK_IN_ORDER);
	for (struct stored stored; walk_next(&walk, &stored);)
		latest = MAX(latest, stored.at.time);
	return latest;
}
