/* The decoder's events as steps. */
#include "analysis/timeline/cut.h"
#include "analysis/timeline/feed.h"
#include "analysis/timeline/moves.h"
#include "binary/handlers.h"

struct keyed_list {
	const struct keyed *items;
	size_t count;
};

static const struct trace *trace_of(const struct feed *feed)
{
	return &feed->worker->session->synthesizer->trace;
}

ALWAYS_INLINE struct call call_at(const struct feed *feed, const struct pt_event *event, u64 address)
{
	return (struct call){ address, mode_of_event(trace_of(feed), event, address), CALL_EXACT };
}

static __attribute__((noinline)) struct step look_up_step(struct feed *feed, const struct pt_event *event)
{
	struct worker *worker = feed->worker;
	struct call call = call_at(feed, event, event->to);
	const struct window *window = window_of(&worker->resolver, worker->view, call);
	u32 id = frame_in(&worker->resolver, window, call);
	const struct symbol *symbol = &frame_at(&worker->session->frames, id)->symbol;
	u64 bias = likely(window) ? window->mapping->bias : 0;
	return (struct step){ event->time,
			      event->to,
			      { bias },
			      function_of(feed, id, call),
			      MOVE_RESUME,
			      symbol->kind >= SYMBOL_UNNAMED && symbol->start == event->to - bias,
			      call.mode == PERF_RECORD_MISC_KERNEL };
}

ALWAYS_INLINE struct step step_to(struct feed *feed, const struct pt_event *event)
{
	const struct mapping *space = space_of(feed->worker->view, call_at(feed, event, event->to));
	struct destination *known = &feed->destinations[cache_slot(event->to, DESTINATION_BITS)];
	if (unlikely(known->step.to != event->to || known->space != space || !space))
		*known = (struct destination){ space, look_up_step(feed, event) };
	struct step step = known->step;
	step.time = event->time;
	return step;
}

static void add_move(struct row *row, const struct pt_event *event, enum move move, u32 function)
{
	track_add(&row->track, &(struct step){ event->time, .function = function, .move = move });
}

static void add_inlined(struct feed *feed, struct row *row, const struct pt_event *event, u64 address)
{
	struct call call = call_at(feed, event, address);
	u32 function = function_of(feed, worker_frame(feed->worker, call, WITH_INLINES), call);
	add_move(row, event, MOVE_INLINED, function);
}

/* OCaml's traps from `first` to `last`, both included. */
static struct keyed_list traps_between(struct feed *feed, const struct pt_event *event, u64 first, u64 last)
{
	const struct window *window =
		window_of(&feed->worker->resolver, feed->worker->view, call_at(feed, event, last));
	const struct ranges *traps = window && first && first <= last ? binary_traps(window->mapping->binary) : NULL;
	struct probe probe = probe_at(traps ? last - window->mapping->bias : 0);
	if (!traps || !binary_image_at(window->mapping->binary, &probe))
		return (struct keyed_list){ 0 };
	size_t start = count_keys_up_to(traps->all.items, traps->all.count, probe.address - (last - first) - 1);
	size_t end = count_keys_up_to(traps->all.items, traps->all.count, probe.address);
	return (struct keyed_list){ traps->all.items + start, end - MIN(start, end) };
}

static void pass_traps(struct feed *feed, struct row *row, const struct pt_event *event, struct step *step)
{
	/* An interrupt comes before the instruction that it is at. */
	struct keyed_list passed = traps_between(feed, event, row->last_target, event->from - !event->size);
	FOR_EACH (trap, &passed)
		if (trap->value != TRAP_ENTER && event->from)
			add_move(row, event, trap->value == TRAP_PUSH ? MOVE_PUSH_TRAP : MOVE_POP_TRAP, 0);
	struct keyed_list reached = traps_between(feed, event, event->to, event->to);
	FOR_EACH (trap, &reached)
		if (trap->value == TRAP_ENTER && step->move >= MOVE_RETURN && step->move <= MOVE_INDIRECT_JUMP)
			step->move = MOVE_ENTER_TRAP;
}

ALWAYS_INLINE void add_branch(struct feed *feed, struct row *row, const struct pt_event *event)
{
	bool shows_inlined = feed->timeline->options.shows_inlined;
	if (unlikely(event->flags & (PT_TO_NO_CODE | PERFSIFT_TX_ABORT)) &&
	    (event->flags & PT_TO_NO_CODE || !(event->flags & PERFSIFT_TRACE_END)))
		return;
	struct step step = step_to(feed, event);
	classify_branch(&step, event, is_kernel_address(trace_of(feed), event->from));
	if (unlikely(feed->has_traps))
		pass_traps(feed, row, event, &step);
	row->last_target = event->to;
	if (unlikely(shows_inlined) && event->from)
		add_inlined(feed, row, event, event->from);
	track_add(&row->track, &step);
	if (unlikely(shows_inlined) && !(event->flags & PERFSIFT_TRACE_END))
		add_inlined(feed, row, event, event->to);
}

static void add_gap(struct feed *feed, struct row *row, const struct pt_event *event, enum pt_error cause)
{
	if (!feed->gaps[cause]) {
		AUTO_FREE char *name = cause ? format_string("[decode error: %s]", pt_error_text(cause)) :
					       format_string("[not in the snapshots]");
		feed->gaps[cause] = add_function(&feed->timeline->canvas,
						 (struct function){ name, .traits = TRAIT_IS_NO_CALL | TRAIT_IS_GAP });
	}
	add_move(row, event, MOVE_GAP, feed->gaps[cause]);
	row->last_target = 0;
}

/* Whichever threads ran there last may have run on unseen. */
static void break_lane(struct feed *feed, struct row *row, const struct made *made)
{
	FOR_EACH (other, &feed->rows) {
		if (*other && (*other)->has_begun &&
		    (*other == row || (made->cpu >= 0 && (*other)->cpu == made->cpu))) {
			const step_vector *waiting = &(*other)->track.waiting;
			add_gap(feed, *other, &(struct pt_event){ waiting->count ? waiting->items->time : 0 }, 0);
		}
	}
}

static void add_trace_mark(struct feed *feed, struct row *row, const struct made *made)
{
	struct interner *strings = &feed->timeline->canvas.strings;
	struct mark mark = { made->event.time, row->track.stack.track, intern_string(strings, "ptwrite"),
			     .numbers = { { intern_string(strings, "value"), made->event.value } } };
	if (made->event.kind == PT_RATIO) {
		AUTO_FREE char *name = made->cpu < 0 ? format_string("CPU") : format_string("CPU %d", made->cpu);
		mark.name = intern_string(strings, name);
		mark.numbers[0] = (struct mark_number){ intern_string(strings, "MHz"),
							megahertz_at(trace_of(feed)->settings, (u8)made->event.value) };
		mark.is_level = true;
	}
	cut_mark(feed->timeline, &mark);
}

static __attribute__((noinline)) void add_other(struct feed *feed, struct row *row, const struct made *made)
{
	const struct pt_event *event = &made->event;
	if (event->kind == PT_ERROR) {
		add_gap(feed, row, event, event->value);
	} else if (event->kind == PT_BREAK) {
		break_lane(feed, row, made);
	} else if (event->kind == PT_RESUME) {
		add_branch(feed, row,
			   &(struct pt_event){
				   event->time, 0, { event->to }, .flags = event->flags | PERFSIFT_TRACE_BEGIN });
	} else if (event->kind != PT_TRANSACTION) {
		add_trace_mark(feed, row, made);
	} else if (event->flags & PERFSIFT_TX_ABORT) {
		struct pt_event back = *event;
		back.to = event->to ? event->to : event->from;
		struct step step = step_to(feed, &back);
		step.move = MOVE_ABORT;
		track_add(&row->track, &step);
	} else {
		add_move(row, event, event->flags & PERFSIFT_IN_TX ? MOVE_BEGIN_TRANSACTION : MOVE_COMMIT, 0);
	}
}

static bool passes_filter(struct session *session, const struct view *view, i32 cpu)
{
	const struct filter *filter = &session->options.filter;
	bool passes =
		passes_intervals(&filter->cpus, cpu) && filter_passes_thread(filter, view->pid, view->tid, view->comm);
	if (passes && !session->has_kept_samples)
		session->has_kept_samples = true;
	return passes;
}

static __attribute__((noinline)) struct row *meet_thread(struct feed *feed, const struct pt_event *event)
{
	const struct view *view = feed->worker->view;
	vector_extend_to(&feed->rows, trace_of(feed)->threads.count);
	struct row *row = feed->rows.items[event->thread] = row_of(feed->timeline, view->pid, view->tid, NULL);
	if (row->has_begun && row->before_exec != view->before_exec)
		add_move(row, event, MOVE_EXEC, 0);
	row->has_begun = true;
	row->before_exec = view->before_exec;
	return row;
}

void feed_event(struct feed *feed, const struct made *made)
{
	const struct pt_event *event = &made->event;
	const struct trace *trace = trace_of(feed);
	struct worker *worker = feed->worker;
	struct perfsift_thread_id id = trace->threads.items[event->thread];
	worker->view = view_at(&worker->viewer, id.pid, id.tid, moment_of_trace(trace->settings, event->time));
	if (unlikely(worker->session->is_filtered) && !passes_filter(worker->session, worker->view, made->cpu))
		return;
	struct row *row = likely(feed->rows.count) ? feed->rows.items[event->thread] : NULL;
	if (unlikely(!row || row->before_exec != worker->view->before_exec))
		row = meet_thread(feed, event);
	if (likely(event->kind == PT_BRANCH))
		add_branch(feed, row, event);
	else
		add_other(feed, row, made);
	row->cpu = made->cpu;
}
