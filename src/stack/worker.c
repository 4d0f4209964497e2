#include "stack/worker.h"

#include "base/text.h"

struct worker *worker_new(struct session *session, bool is_ordered)
{
	struct worker *worker = NEW(struct worker);
	worker->session = session;
	worker->is_ordered = is_ordered;

	worker->decoder.events = &session->recording->events;
	worker->viewer.machine = &session->machine;
	worker->record = &worker->decoder.record;
	resolver_init(&worker->resolver, &session->frames);
	worker->sources.resolver = worker->unwinder.resolver = &worker->resolver;
	return worker;
}

void worker_free(struct worker *worker)
{
	if (!worker)
		return;
	read_ahead_stop(worker->ahead);
	share_free(&worker->share);
	walk_free(&worker->walk);

	decoder_free(&worker->decoder);
	viewer_free(&worker->viewer);
	resolver_free(&worker->resolver);
	sources_free(&worker->sources);
	unwinder_free(&worker->unwinder);
	for (size_t i = 0; i < VIEW_SLOTS; i++)
		vector_free(&worker->stacks[i].calls);
	vector_free(&worker->spare_calls);
	vector_free(&worker->passed_over);
	free(worker);
}

bool worker_next_batch(struct worker *worker)
{
	struct session *session = worker->session;
	if (!(worker->ahead ? read_ahead_take(worker->ahead, &worker->share) :
			      session_next_batch(session, &worker->share)))
		return false;
	worker->expanded = 0;
	walk_start(&worker->walk, &worker->share.batch, &session->recording->events,
		   worker->is_ordered ? WALK_IN_ORDER : WALK_ANY_ORDER);
	viewer_refresh(&worker->viewer);
	return true;
}

bool worker_decode_expanded(struct worker *worker, const struct expanded *expanded)
{
	if (!reader_decode(&worker->session->reader, &worker->decoder, &expanded->stored))
		return false;
	apply_expansion(expanded, &worker->decoder);
	worker->at = expanded->stored.at;
	return true;
}

static bool decode_synthesized(struct worker *worker, const struct made *made)
{
	const struct synthesizer *synthesizer = worker->session->synthesizer;
	if (made->event.kind == MADE_RECORD) {
		decoder_reset(&worker->decoder, NULL);
		return worker_decode_expanded(worker, &worker->share.expansion.records.items[made->event.value]);
	}
	decode_made(synthesizer, &worker->share.synthesis, made, &worker->decoder);
	worker->at = moment_of_trace(synthesizer->trace.settings, made->event.time);
	return true;
}

bool worker_next_expanded(struct worker *worker)
{
	const struct share *share = &worker->share;
	while (worker->session->synthesizer && worker->expanded < share->synthesis.all.count)
		if (decode_synthesized(worker, &share->synthesis.all.items[worker->expanded++]))
			return true;
	while (!worker->session->synthesizer && worker->expanded < share->expansion.records.count)
		if (worker_decode_expanded(worker, &share->expansion.records.items[worker->expanded++]))
			return true;
	return false;
}

static bool passes_thread_and_function(struct worker *worker, const struct filter *filter)
{
	const struct view *view = worker->view;
	if (!filter_passes_thread(filter, view->pid, view->tid, view->comm))
		return false;
	const struct perfsift_sample *sample = &worker->record->sample;
	/* Without the starts and stops of a trace, nothing would show where it has holes. */
	if ((!filter->dsos.count && !filter->symbols.count) ||
	    sample->flags & (PERFSIFT_TRACE_BEGIN | PERFSIFT_TRACE_END))
		return true;
	u32 frame = frame_of(&worker->resolver, view, sampled_call(worker->record));
	return filter_passes_frame(filter, frame_at(&worker->session->frames, frame));
}

bool worker_passes_filter(struct worker *worker)
{
	const struct filter *filter = &worker->session->options.filter;
	const struct perfsift_record *record = worker->record;
	if (!passes_intervals(&filter->times, record->time) || !passes_intervals(&filter->cpus, record->cpu) ||
	    !filter_passes_event(filter, record->event))
		return false;
	if (passes_thread_and_function(worker, filter)) {
		if (!worker->session->has_kept_samples)
			worker->session->has_kept_samples = true;
		return true;
	}
	vector_extend_to(&worker->passed_over, record->event->index + 1);
	weight_add(&worker->passed_over.items[record->event->index], (struct weight){ 1, record->sample.period });
	return false;
}

static size_t count_common_callers(const call_vector *a, const call_vector *b)
{
	size_t count = 0;
	for (size_t most = MIN(a->count, b->count); count < most; count++)
		if (!is_same_call(a->items[a->count - 1 - count], b->items[b->count - 1 - count]))
			break;
	return count;
}

static void add_user_calls(struct worker *worker, call_vector *calls)
{
	struct session *session = worker->session;
	if (!worker->unwinder.abi)
		worker->unwinder.abi = abi_named(recorded_arch(session->recording));
	struct unwinding result = unwind(&worker->unwinder, worker->view, worker->record, calls);
	session->unwound[result.cut]++;
	if (result.followed_frame_pointer)
		session->unwound_by_frame_pointer++;
}

static bool fills_lbr(const struct perfsift_metadata *metadata, size_t depth)
{
	FOR_EACH (pair, &metadata->cpu_capabilities)
		if (equal(pair->name, "branches"))
			return depth >= strtoul(pair->value, NULL, 10);
	/* The usual sizes, for a recording that does not say. */
	return depth == 16 || depth == 32;
}

static void add_lbr_calls(struct worker *worker, call_vector *calls)
{
	read_lbr_stack(worker->record, calls);
	size_t depth = worker->record->sample.branches.count;
	enum cut cut = fills_lbr(&worker->session->recording->metadata, depth) ? CUT_FULL_LBR : CUT_NONE;
	if (cut)
		vector_push(calls, cut_call(cut));
	worker->session->unwound[cut]++;
}

const struct sampled_stack *worker_stack(struct worker *worker)
{
	size_t limit = worker->session->options.max_stack;
	call_vector calls = worker->spare_calls;
	read_callchain(worker->record, &calls);
	if (unlikely(worker->record->sample.branches.count) && has_lbr_stacks(worker->record->event))
		add_lbr_calls(worker, &calls);
	else if (unlikely(needs_unwinding(worker->record, &calls)))
		add_user_calls(worker, &calls);
	if (limit)
		calls.count = MIN(calls.count, limit);
	struct sampled_stack *stack = &worker->stacks[view_slot(worker->view->tid)];
	size_t repeated = stack->view_serial == worker->view->serial ? count_common_callers(&calls, &stack->calls) : 0;
	worker->spare_calls = stack->calls;
	*stack = (struct sampled_stack){ calls, repeated, worker->view->serial };
	return stack;
}

struct job {
	struct session *session;
	bool is_ordered;
	void (*work)(void *context, struct worker *worker);
	void *context;
};

static void run_worker(void *context, unsigned index)
{
	const struct job *job = context;
	struct worker *worker = worker_new(job->session, job->is_ordered);
	worker->index = index;
	job->work(job->context, worker);
	worker_free(worker);
}

struct error *session_run(struct session *session, bool is_ordered, void (*work)(void *context, struct worker *worker),
			  void *context)
{
	run_on_threads(thread_count_of(&session->options), run_worker,
		       &(struct job){ session, is_ordered, work, context });
	return session_finish(session);
}

struct error *session_run_alone(struct session *session, void (*work)(void *context, struct worker *worker),
				void *context)
{
	struct worker *worker = worker_new(session, true);
	if (!session->synthesizer && thread_count_of(&session->options) > 1 &&
	    reader_total_size(&session->reader) >= MIB(1))
		worker->ahead = read_ahead_start(session);
	work(context, worker);
	worker_free(worker);
	return session_finish(session);
}
