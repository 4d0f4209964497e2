#include "analysis/survey.h"
#include "base/text.h"

#include "stack/worker.h"

struct surveyor {
	struct survey *survey; /* with its binaries by id until the end */
	pthread_mutex_t mutex;
};

struct visited {
	struct usage usage;
	u64 last_sample;
};

typedef VECTOR(struct visited) visited_vector;
typedef VECTOR(const struct frame *) frame_list;

static struct usage *visit(visited_vector *visited, const struct frame *frame, u64 sample)
{
	size_t id = frame->binary ? frame->binary->id : 0;
	vector_extend_to(visited, id + 1);
	struct visited *entry = &visited->items[id];
	entry->usage.binary = frame->binary;
	entry->usage.in_stack += entry->last_sample != sample;
	entry->last_sample = sample;
	return &entry->usage;
}

static const struct frame *look_at(struct worker *worker, struct call call)
{
	return frame_at(&worker->session->frames, detailed_frame_of(&worker->sources, worker->view, call, WITH_LINES));
}

/* `script` can name these too. */
static void look_at_other_addresses(struct worker *worker)
{
	const struct perfsift_record *record = worker->record;
	unsigned mode = cpu_mode_of(record->misc);
	FOR_EACH (branch, &record->sample.branches) {
		frame_of(&worker->resolver, worker->view, call_at_any(worker->view, mode, branch->from));
		frame_of(&worker->resolver, worker->view, call_at_any(worker->view, mode, branch->to));
	}
	if (record->sample.addr)
		frame_of(&worker->resolver, worker->view, call_at_any(worker->view, mode, record->sample.addr));
	for (size_t at = 0;
	     record->event->attr.type == PERF_TYPE_TRACEPOINT && at + sizeof(u64) <= record->sample.raw.count;
	     at += sizeof(u64))
		frame_of(&worker->resolver, worker->view,
			 (struct call){ load_u64(record->sample.raw.items + at, false), PERF_RECORD_MISC_KERNEL });
}

/* The last frame of the program's before its frame pointers lead nowhere, or NULL. */
static const struct frame *where_chain_breaks(const frame_list *chain)
{
	const struct frame *last = NULL;
	size_t count = 0;
	FOR_EACH (link, chain) {
		const struct frame *frame = *link;
		if (!frame->binary)
			return last;
		/* What called these is of no interest, and seldom has frame pointers. */
		if (starts_with(frame->label, "__libc_start") || equal(frame->label, "main") ||
		    equal(frame->label, "start_thread"))
			return NULL;
		last = frame;
		count++;
	}
	return count == 1 ? last : NULL;
}

static void survey_stack(struct worker *worker, visited_vector *visited, frame_list *chain, u64 number)
{
	const call_vector *calls = &worker_stack(worker)->calls;
	chain->count = 0;
	FOR_EACH (call, calls) {
		const struct frame *frame = look_at(worker, *call);
		if (frame->binary)
			visit(visited, frame, number);
		/* A whole chain may end with a 0. */
		if (call->mode == PERF_RECORD_MISC_USER && call->address)
			vector_push(chain, frame);
	}
	const struct perfsift_event *event = worker->record->event;
	const struct frame *last =
		event->attr.sample_stack_user || has_lbr_stacks(event) ? NULL : where_chain_breaks(chain);
	if (last)
		visit(visited, last, number)->broken_stacks++;
}

static void survey_sample(struct worker *worker, visited_vector *visited, frame_list *chain, u64 number)
{
	const struct frame *frame = look_at(worker, sampled_call(worker->record));
	struct usage *usage = visit(visited, frame, number);
	usage->own++;
	usage->unnamed += !frame_has_name(frame);
	usage->without_line += !frame->file;
	if (event_has_stacks(worker->record->event))
		survey_stack(worker, visited, chain, number);
	look_at_other_addresses(worker);
}

static void survey_samples(void *context, struct worker *worker)
{
	struct surveyor *surveyor = context;
	visited_vector visited = { 0 };
	AUTO_FREE frame_list chain = { 0 };
	u64 samples = 0;
	while (worker_next_batch(worker))
		while (worker_next_sample(worker))
			survey_sample(worker, &visited, &chain, ++samples);
	LOCK_SCOPE(&surveyor->mutex);
	surveyor->survey->samples += samples;
	vector_extend_to(&surveyor->survey->binaries, visited.count);
	for (size_t id = 0; id < visited.count; id++) {
		struct usage *sum = &surveyor->survey->binaries.items[id], more = visited.items[id].usage;
		if (more.in_stack)
			*sum = (struct usage){ more.binary,
					       sum->own + more.own,
					       sum->unnamed + more.unnamed,
					       sum->without_line + more.without_line,
					       sum->in_stack + more.in_stack,
					       sum->broken_stacks + more.broken_stacks };
	}
	vector_free(&visited);
}

static int compare_usage(const void *left, const void *right)
{
	const struct usage *a = left, *b = right;
	if (a->own != b->own)
		return COMPARE(b->own, a->own);
	return a->in_stack != b->in_stack ? COMPARE(b->in_stack, a->in_stack) :
					    COMPARE(a->binary ? a->binary->id : 0, b->binary ? b->binary->id : 0);
}

struct error *take_survey(struct session *session, struct survey *survey)
{
	TRY(session_run(session, false, survey_samples, &(struct surveyor){ survey }));
	if (survey->binaries.count)
		qsort(survey->binaries.items, survey->binaries.count, sizeof(struct usage), compare_usage);
	while (survey->binaries.count && !vector_last(&survey->binaries)->in_stack)
		survey->binaries.count--;
	return NULL;
}

void survey_free(struct survey *survey)
{
	vector_free(&survey->binaries);
}
