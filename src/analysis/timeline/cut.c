#include "analysis/timeline/cut.h"

#include "base/sort.h"
#include "base/text.h"

#include <errno.h>

static void write_slices(struct timeline *timeline, slice_vector *slices)
{
	FOR_EACH (slice, slices) {
		timeline->written_calls +=
			!(timeline->canvas.functions.items[slice->function].traits & TRAIT_IS_NO_CALL);
		timeline->first_written = MIN(timeline->first_written, slice->start);
	}
	timeline->writer.add_slices(timeline->writer.context, timeline, slices->items, slices->count);
	slices->count = 0;
}

/* The times are sorted and apart. */
static const struct interval *first_ending_after(const interval_vector *times, u64 time)
{
	size_t low = 0;
	for (size_t high = times->count; low < high;) {
		size_t middle = (low + high) / 2;
		if (times->items[middle].last < time)
			low = middle + 1;
		else
			high = middle;
	}
	return &times->items[low];
}

/* Those that are cut at their start all start together, so they wait until they can be put in order. */
static void clip(struct timeline *timeline, struct slice slice, const interval_vector *times)
{
	for (const struct interval *time = first_ending_after(times, slice.start);
	     time < times->items + times->count && time->first < slice.end; time++) {
		struct slice part = slice;
		part.start = MAX(slice.start, time->first);
		part.end = MIN(slice.end, time->last);
		part.flags |=
			(part.start > slice.start ? INFERRED_START : 0) | (part.end < slice.end ? INFERRED_END : 0);
		if (part.start < part.end)
			vector_push(part.start == time->first ? &timeline->cut_at_start : &timeline->cut, part);
	}
}

static void note_filter_call(struct timeline *timeline, const struct slice *slice)
{
	const char *name = timeline->canvas.functions.items[slice->function].name;
	if (name == timeline->options.stop_function && !(slice->flags & INFERRED_START))
		vector_push(&timeline->filter_calls, (struct keyed){ slice->start, true });
	if (name == timeline->options.start_function && !(slice->flags & INFERRED_START))
		vector_push(&timeline->filter_calls, (struct keyed){ slice->start, false });
}

bool cut_slices(struct timeline *timeline)
{
	slice_vector *slices = &timeline->canvas.slices;
	const struct timeline_options *options = &timeline->options;
	size_t kept = 0;
	FOR_EACH (slice, slices) {
		struct function *function = &timeline->canvas.functions.items[slice->function];
		function->calls++;
		timeline->first_time = MIN(timeline->first_time, slice->start);
		timeline->last_time = MAX(timeline->last_time, slice->end);
		if (unlikely(options->start_function))
			note_filter_call(timeline, slice);
		if (slice->end - slice->start >= options->least_duration)
			slices->items[kept++] = *slice;
	}
	slices->count = kept;
	if (options->start_function) {
		spool_add(&timeline->held_slices, slices->items, kept * sizeof(*slices->items));
	} else if (options->times.count) {
		FOR_EACH (slice, slices)
			clip(timeline, *slice, &options->times);
	}
	write_slices(timeline, options->start_function || options->times.count ? &timeline->cut : slices);
	slices->count = 0;
	return timeline->writer.flush(timeline->writer.context);
}

void cut_mark(struct timeline *timeline, const struct mark *mark)
{
	if (timeline->options.start_function)
		spool_add(&timeline->held_marks, mark, sizeof(*mark));
	else if (mark->is_level || passes_intervals(&timeline->options.times, mark->time))
		timeline->writer.add_mark(timeline->writer.context, timeline, mark);
}

/* Each call of the stop goes with the latest call of the start. */
static void find_windows(struct timeline *timeline, interval_vector *windows)
{
	const interval_vector *times = &timeline->options.times;
	sort_keyed(timeline->filter_calls.items, timeline->filter_calls.count);
	const struct keyed *start = NULL;
	FOR_EACH (call, &timeline->filter_calls) {
		struct interval window = { start ? start->key : 0, call->key };
		if (call->value && start && !times->count)
			vector_push(windows, window);
		FOR_EACH (time, times)
			if (call->value && start && MAX(window.first, time->first) < MIN(window.last, time->last))
				vector_push(windows, (struct interval){ MAX(window.first, time->first),
									MIN(window.last, time->last) });
		start = call->value ? NULL : call;
	}
}

static void write_windows(struct timeline *timeline, const interval_vector *windows)
{
	struct slice slices[1024];
	for (u64 at = 0, size; (size = MIN(sizeof(slices), spool_size(&timeline->held_slices) - at)) &&
			       spool_read(&timeline->held_slices, at, slices, size);
	     at += size) {
		for (size_t i = 0; i < size / sizeof(*slices); i++)
			clip(timeline, slices[i], windows);
		write_slices(timeline, &timeline->cut);
		timeline->writer.flush(timeline->writer.context);
	}
	struct mark mark;
	for (u64 at = 0;
	     at < spool_size(&timeline->held_marks) && spool_read(&timeline->held_marks, at, &mark, sizeof(mark));
	     at += sizeof(mark)) {
		const struct interval *window = first_ending_after(windows, mark.time);
		if (mark.is_level || (window < windows->items + windows->count && window->first <= mark.time))
			timeline->writer.add_mark(timeline->writer.context, timeline, &mark);
	}
}

struct error *cut_finish(struct timeline *timeline)
{
	if ((errno = timeline->held_slices.failure) || (errno = timeline->held_marks.failure))
		return error_new("--filter: cannot write a temporary file: %m");
	AUTO_FREE interval_vector windows = { 0 };
	find_windows(timeline, &windows);
	timeline->windows = windows.count;
	if (windows.count)
		write_windows(timeline, &windows);
	if (timeline->cut_at_start.count)
		sort_outermost_first(timeline->cut_at_start.items, timeline->cut_at_start.count);
	write_slices(timeline, &timeline->cut_at_start);
	return NULL;
}
