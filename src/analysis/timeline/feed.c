#include "analysis/timeline/feed.h"

#include "analysis/timeline/cut.h"
#include "base/text.h"
#include "binary/handlers.h"

static bool has_traps(struct binary *binary)
{
	return binary_traps(binary);
}

void timeline_ask_for_trace(const struct timeline_options *options, struct itrace *itrace)
{
	enum {
		KINDS = 1 << PT_BRANCH | 1 << PT_TRANSACTION | 1 << PT_WRITE | 1 << PT_RATIO | 1 << PT_RESUME |
			1 << PT_BREAK
	};
	static const struct pt_wants calls = { KINDS, 0, true, has_traps }, branches = { KINDS, PERFSIFT_BRANCH, true };
	*itrace = (struct itrace){ KINDS, .raw = options->shows_inlined ? &branches : &calls };
}

/* The part of a function that the compiler put aside is still that function. */
static size_t size_without_cold(const char *name)
{
	const char *cold = strstr(name, ".cold");
	return cold && cold > name && (!cold[5] || cold[5] == '.') ? (size_t)(cold - name) : strlen(name);
}

static void find_source(struct feed *feed, const struct frame *frame, struct call call, struct function *function)
{
	struct worker *worker = feed->worker;
	const struct window *window = window_of(&worker->resolver, worker->view, call);
	if (!window || frame->symbol.kind < SYMBOL_UNNAMED || frame->caller)
		return;
	function->binary = window->mapping->binary;
	struct call start = { window->mapping->bias + frame->symbol.start, call.mode };
	const struct frames *frames = &worker->session->frames;
	for (frame = frame_at(frames,
			      detailed_frame_of(&worker->sources, worker->view, start, WITH_LINES | WITH_INLINES));
	     frame->caller;)
		frame = frame_at(frames, frame->caller);
	function->file = frame->file;
	function->line = frame->line;
	feed->has_traps |= has_traps(function->binary);
}

u32 describe_function(struct feed *feed, u32 id, struct call call)
{
	struct timeline *timeline = feed->timeline;
	const struct frame *frame = frame_at(&feed->worker->session->frames, id);
	struct function function = { .binary_name = frame_binary_name(frame),
				     .outer = frame->caller ? function_of(feed, frame->caller, call) : 0 };
	AUTO(buffer_free) struct buffer key = { 0 };
	put_frame_title(&key, frame);
	size_t size = key.size = size_without_cold(buffer_string(&key));
	bool is_cold = key.bytes[size];
	put_format(&key, "%c%s %u", 0, frame->binary ? frame->binary->path : "", function.outer);
	function.name = key.bytes;
	find_source(feed, frame, call, &function);
	u32 index = intern(&timeline->function_keys, key.bytes, key.size);
	if (index == timeline->function_ids.count)
		vector_push(&timeline->function_ids, add_function(&timeline->canvas, function));
	struct function *known = &timeline->canvas.functions.items[timeline->function_ids.items[index]];
	known->binary = function.binary;
	/* Two functions of one name in one binary are one here, and then no line is right for both. */
	if (!is_cold && known->line != function.line)
		known->file = NULL;
	vector_extend_to(&feed->functions, (size_t)id + 1);
	return feed->functions.items[id] = timeline->function_ids.items[index];
}

static void feed_record(struct feed *feed)
{
	struct worker *worker = feed->worker;
	if (feed->has_switches)
		feed_scheduler(feed, worker->record);
	if (worker->record->type == PERFSIFT_SAMPLE && worker_accept_sample(worker))
		feed_sample(feed);
}

static void feed_batch(struct feed *feed)
{
	struct worker *worker = feed->worker;
	if (!worker->session->synthesizer) {
		while (worker_next_record(worker))
			feed_record(feed);
		return;
	}
	FOR_EACH (made, &worker->share.synthesis.all) {
		if (likely(made->event.kind != MADE_RECORD))
			feed_event(feed, made);
		else if (worker_decode_expanded(worker, &worker->share.expansion.records.items[made->event.value]))
			feed_record(feed);
	}
}

static void feed_free(struct feed *feed)
{
	vector_free(&feed->functions);
	vector_free(&feed->rows);
	vector_free(&feed->frames);
	free(feed->destinations);
	scheduler_free(&feed->scheduler);
	vector_free(&feed->scheduled);
	map_free(&feed->cpus);
}

/* Stacks are built from all that happened, and cut to these times only then. */
static void take_times(struct timeline *timeline, struct filter *filter)
{
	timeline->options.times.count = 0;
	FOR_EACH (time, &filter->times)
		vector_push(&timeline->options.times, *time);
	filter->times.count = 0;
}

static void finish_rows(struct timeline *timeline, struct machine *machine)
{
	FOR_EACH (entry, &timeline->rows) {
		struct row *row = *entry;
		const struct name_version *thread = machine_thread(machine, row->tid),
					  *process = machine_thread(machine, row->pid);
		if (row->tid < FIRST_MADE_UP_TID && (thread->is_known || !row->name))
			row->name = intern_string(&timeline->canvas.strings, thread->name);
		if (process->is_known || !row->process_name)
			row->process_name = intern_string(&timeline->canvas.strings, process->name);
		if (row->last_sample)
			apply_sample(&row->track.stack,
				     row->absent_since ? row->absent_since : row->last_sample + row->sample_interval,
				     NULL, 0);
		track_finish(&row->track);
		row->has_begun = false;
		row->last_sample = row->absent_since = 0;
		cut_slices(timeline);
	}
	FOR_EACH (function, &timeline->canvas.functions)
		function->binary = NULL;
}

static void feed_batches(void *timeline, struct worker *worker)
{
	AUTO(feed_free)
	struct feed feed = { timeline, worker, .destinations = NEW_ARRAY(struct destination, BIT(DESTINATION_BITS)) };
	const struct recording *recording = worker->session->recording;
	feed.scheduler = (struct scheduler){ worker->session, true };
	/* The emulator gives each thread a CPU of its own, which would say nothing. */
	feed.has_switches = scheduler_start(&feed.scheduler) && !feed.timeline->counts_instructions &&
			    (!recording->pt.event || recording->pt.is_timed);
	while (cut_slices(timeline) && worker_next_batch(worker))
		feed_batch(&feed);
	if (feed.has_switches)
		feed_scheduler(&feed, NULL);
	finish_rows(timeline, &worker->session->machine);
}

struct error *timeline_add(struct timeline *timeline, struct session *session)
{
	const struct filter *filter = &session->options.filter;
	if (session->synthesizer && (filter->dsos.count || filter->symbols.count))
		return error_usage("--dsos and --symbols choose samples; for a trace there is --filter");
	if (!session->synthesizer && !(events_sample_type(&session->recording->events) & PERF_SAMPLE_TIME))
		return error_new("%s: the samples have no time; record with -T", session->recording->name);
	take_times(timeline, &session->options.filter);
	timeline->has_trace |= session->synthesizer != NULL;
	const char *cpu = session->recording->metadata.cpu_description;
	timeline->counts_instructions |= cpu && equal(cpu, EMULATED_CPU);
	return session_run_alone(session, feed_batches, timeline);
}
