/* Samples on a timeline: those of one event make the stacks, and the others are marks. */
#include "analysis/timeline/cut.h"
#include "analysis/timeline/feed.h"
#include "base/text.h"
#include "format/tracing.h"

/* x86-64's numbers in a sample's registers. */
enum { REGISTER_SI = 4, REGISTER_DI = 5 };

static const char *keep(struct feed *feed, const char *text)
{
	return intern_string(&feed->timeline->canvas.strings, text);
}

static bool find_register(const struct perfsift_record *record, unsigned number, u64 *value)
{
	const struct perfsift_registers *registers = &record->sample.user_registers;
	u64 mask = record->event->attr.sample_regs_user;
	size_t index = __builtin_popcountll(mask & (BIT(number) - 1));
	if (mask & BIT(number) && index < registers->values.count)
		*value = registers->values.items[index];
	return mask & BIT(number) && index < registers->values.count;
}

static void add_arguments(struct feed *feed, struct mark *mark)
{
	bool is_x86 = strstr(recorded_arch(feed->worker->session->recording), "x86");
	for (unsigned i = 0; i < 2; i++)
		if (find_register(feed->worker->record,
				  !is_x86 ? i :
				  i	  ? REGISTER_SI :
					    REGISTER_DI,
				  &mark->numbers[1 + i].value))
			mark->numbers[1 + i].name = keep(feed, i ? "argument 2" : "argument 1");
}

static void add_fields(struct feed *feed, struct mark *mark)
{
	const struct perfsift_record *record = feed->worker->record;
	AUTO(buffer_free) struct buffer text = { 0 };
	struct mark_number *number = mark->numbers + 1;
	FOR_EACH (field, &record->event->fields) {
		if (starts_with(field->name, "common_") || number == mark->numbers + MOST_MARK_NUMBERS)
			continue;
		*number = (struct mark_number){ keep(feed, field->name),
						trace_field_integer(field, record->sample.raw, 0),
						strchr(field->type, '*') };
		if (field->kind != PERFSIFT_FIELD_INTEGER || (field->is_signed && (i64)number->value < 0)) {
			text.size = 0;
			put_trace_field(&text, field, record->sample.raw);
			number->text = keep(feed, buffer_string(&text));
		}
		number++;
	}
}

static void add_mark(struct feed *feed)
{
	struct worker *worker = feed->worker;
	const struct perfsift_record *record = worker->record;
	struct call call = sampled_call(record);
	bool is_hit = record->event->attr.type == PERF_TYPE_BREAKPOINT;
	u32 function = function_of(feed, frame_of(&worker->resolver, worker->view, call), call);
	struct mark mark = { record->time,
			     row_of(feed->timeline, record->pid, record->tid, is_hit ? "hits" : record->event->name)
				     ->track.stack.track };
	mark.symbol = feed->timeline->canvas.functions.items[function].name;
	AUTO_FREE char *title = is_hit ? format_string("hit %s", mark.symbol) : NULL;
	mark.name = keep(feed, is_hit ? title : record->event->name);
	mark.numbers[0] = (struct mark_number){ keep(feed, "address"), call.address, true };
	if (is_hit)
		add_arguments(feed, &mark);
	else if (record->event->fields.count)
		add_fields(feed, &mark);
	else
		mark.numbers[1] = (struct mark_number){ keep(feed, "count"), record->sample.period };
	cut_mark(feed->timeline, &mark);
	feed->timeline->hits += is_hit;
}

static bool is_rare(const struct perfsift_event *event)
{
	return event->attr.type == PERF_TYPE_BREAKPOINT || event->attr.type == PERF_TYPE_TRACEPOINT;
}

/* The first that is not a breakpoint's or a tracepoint's, unless there are only such. */
static const struct perfsift_event *choose_main_event(struct feed *feed)
{
	const struct session *session = feed->worker->session;
	const struct perfsift_event *best = NULL;
	for (size_t i = session->recording->events.count; i-- > 0;) {
		const struct perfsift_event *event = &session->recording->events.list[i]->info;
		/* Where a thread left its CPU is not where it spent the time until the next. */
		bool is_scheduling = feed->has_switches && (event->attr.type == PERF_TYPE_TRACEPOINT ||
							    scheduler_format(&feed->scheduler, event)->kind);
		if (!is_scheduling && !attr_is_dummy(&event->attr) &&
		    filter_passes_event(&session->options.filter, event) && (!is_rare(event) || !best || is_rare(best)))
			best = event;
	}
	return best;
}

static void add_frames(struct feed *feed, u32 id, struct call call, u64 return_address)
{
	const struct frame *frame = frame_at(&feed->worker->session->frames, id);
	if (frame->caller)
		add_frames(feed, frame->caller, call, return_address);
	vector_push(&feed->frames, (struct open_frame){ .return_address = frame->caller ? 0 : return_address,
							.function = function_of(feed, id, call) });
}

/* A call from another place is another call, but a function may be sampled anywhere. */
static void list_frames(struct feed *feed)
{
	struct worker *worker = feed->worker;
	const call_vector *calls = event_has_stacks(worker->record->event) ? &worker_stack(worker)->calls : NULL;
	call_vector alone = { &(struct call){ 0 }, 1 };
	*alone.items = sampled_call(worker->record);
	calls = calls && calls->count ? calls : &alone;
	feed->frames.count = 0;
	for (size_t i = calls->count; i-- > 0;)
		add_frames(
			feed,
			worker_frame(worker, calls->items[i], feed->timeline->options.shows_inlined ? WITH_INLINES : 0),
			calls->items[i], i + 1 < calls->count ? calls->items[i + 1].address : 0);
}

static bool has_missed_samples(const struct row *row, u64 time)
{
	enum { MOST_SKIPPED = 4 };
	return row->sample_interval && time > row->last_sample + MOST_SKIPPED * row->sample_interval;
}

void end_sample(struct row *row, u64 time)
{
	if (row->last_sample && !row->absent_since)
		row->absent_since = has_missed_samples(row, time) ? row->last_sample + row->sample_interval : time;
}

void feed_sample(struct feed *feed)
{
	const struct perfsift_record *record = feed->worker->record;
	if (!feed->has_chosen_event && !feed->worker->session->synthesizer)
		feed->main_event = choose_main_event(feed);
	feed->has_chosen_event = true;
	/* The rows of the scheduler show these. */
	enum sched_kind kind =
		feed->has_switches ? scheduler_format(&feed->scheduler, record->event)->kind : SCHED_OTHER_EVENT;
	if (kind && kind != SCHED_MIGRATION)
		return;
	if (record->event != feed->main_event || record->event->attr.type == PERF_TYPE_BREAKPOINT)
		add_mark(feed);
	if (record->event != feed->main_event ||
	    (record->event->attr.type == PERF_TYPE_BREAKPOINT && !event_has_stacks(record->event)))
		return;
	struct row *row = row_of(feed->timeline, record->pid, record->tid, NULL);
	if (has_missed_samples(row, record->time))
		end_sample(row, record->time);
	list_frames(feed);
	if (row->absent_since)
		apply_absence(&row->track.stack, row->absent_since, feed->frames.items, feed->frames.count);
	row->absent_since = 0;
	apply_sample(&row->track.stack, record->time, feed->frames.items, feed->frames.count);
	row->last_sample = record->time;
	row->sample_interval = sample_interval(record);
	feed->timeline->samples++;
}
