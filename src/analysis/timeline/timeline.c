#include "analysis/timeline/timeline.h"

#include "analysis/timeline/cut.h"

enum { MOST_ROWS = 1 << 24 };

void timeline_init(struct timeline *timeline)
{
	struct timeline_options *options = &timeline->options;
	canvas_init(&timeline->canvas);
	timeline->first_time = timeline->first_written = UINT64_MAX;
	if (options->start_function) {
		options->start_function = intern_string(&timeline->canvas.strings, options->start_function);
		options->stop_function = intern_string(&timeline->canvas.strings, options->stop_function);
	}
}

struct row *row_of(struct timeline *timeline, i32 pid, i32 tid, const char *event)
{
	u64 key = ((u64)(u32)pid << 32 | (u32)tid) ^ (event ? hash_bytes(event, strlen(event)) | BIT(63) : 0);
	u32 *number = map_at(&timeline->row_numbers, timeline->rows.count < MOST_ROWS - 1 ? key : 0);
	if (!*number) {
		struct row *row = NEW(struct row);
		*row = (struct row){ pid, event ? FIRST_MADE_UP_TID + (i32)timeline->rows.count : tid,
				     event ? intern_string(&timeline->canvas.strings, event) : NULL };
		row->track.stack = (struct call_stack){ &timeline->canvas, timeline->rows.count };
		vector_push(&timeline->rows, row);
		*number = timeline->rows.count;
	}
	return timeline->rows.items[*number - 1];
}

static void say_that_time_is_emulated(struct timeline *timeline)
{
	const struct row *first = timeline->rows.items[0];
	struct row *row = row_of(timeline, first->pid, first->tid, "emulated: 1 ns is 1 instruction");
	row->process_name = first->process_name;
	timeline->writer.add_mark(timeline->writer.context, timeline,
				  &(struct mark){ timeline->first_written, row->track.stack.track, row->name });
}

struct error *timeline_finish(struct timeline *timeline)
{
	FOR_EACH (function, &timeline->canvas.functions) {
		timeline->calls += function->traits & TRAIT_IS_NO_CALL ? 0 : function->calls;
		timeline->gaps += function->traits & TRAIT_IS_GAP ? function->calls : 0;
	}
	TRY(cut_finish(timeline));
	if (timeline->counts_instructions && timeline->written_calls)
		say_that_time_is_emulated(timeline);
	return NULL;
}

void timeline_free(struct timeline *timeline)
{
	FOR_EACH (row, &timeline->rows) {
		track_free(&(*row)->track);
		free(*row);
	}
	vector_free(&timeline->rows);
	map_free(&timeline->row_numbers);
	interner_free(&timeline->function_keys);
	vector_free(&timeline->function_ids);
	spool_free(&timeline->held_slices);
	spool_free(&timeline->held_marks);
	vector_free(&timeline->filter_calls);
	vector_free(&timeline->cut);
	vector_free(&timeline->cut_at_start);
	vector_free(&timeline->options.times);
	canvas_free(&timeline->canvas);
}
