/*
 * One thread's share of a session. The caller drives both loops:
 *
 *	while (worker_next_batch(worker))
 *		while (worker_next_sample(worker))
 *			use(worker->record, worker->view);
 */
#pragma once

#include "stack/read_ahead.h"
#include "stack/sources.h"
#include "stack/unwind.h"

struct weight {
	u64 samples, period;
};

static inline void weight_add(struct weight *sum, struct weight more)
{
	sum->samples += more.samples;
	sum->period += more.period;
}

typedef VECTOR(struct weight) weight_vector;

/* A sample's stack, innermost first. */
struct sampled_stack {
	call_vector calls;
	/*
	 * So many of the outermost are those of the last stack that came with the same view_slot(), and mean the same.
	 * That is most of them, so whoever keeps what it made of that stack has little left to do.
	 */
	size_t repeated;
	u64 view_serial;
};

struct worker {
	struct session *session;
	unsigned index;
	bool is_ordered; /* else only samples are sure to come, and in any order */
	struct read_ahead *ahead; /* may be set if it is the only worker */
	struct share share;
	struct walk walk;
	size_t expanded; /* how many of the expansion's records were given out */
	struct decoder decoder;
	struct viewer viewer;
	struct resolver resolver;
	struct sources sources;
	struct unwinder unwinder;
	struct sampled_stack stacks[VIEW_SLOTS];
	call_vector spare_calls;
	/* By event: the samples in the chosen time and CPUs that were filtered out by thread or by function. */
	weight_vector passed_over;

	/* What the last call gave. */
	const struct perfsift_record *record;
	struct moment at;
	const struct view *view; /* for a sample */
};

struct worker *worker_new(struct session *session, bool is_ordered);
void worker_free(struct worker *worker);
bool worker_next_batch(struct worker *worker);
/* Runs `work` on each of the session's threads with a worker of its own, then finishes the session. */
struct error *session_run(struct session *session, bool is_ordered, void (*work)(void *context, struct worker *worker),
			  void *context);

/* Likewise with one worker, which gets all in order. Other threads read or decode ahead for it. */
struct error *session_run_alone(struct session *session, void (*work)(void *context, struct worker *worker),
				void *context);

bool worker_next_expanded(struct worker *worker);
/* Makes it the current record. False if it is malformed. */
bool worker_decode_expanded(struct worker *worker, const struct expanded *expanded);
bool worker_passes_filter(struct worker *worker);
/* Call it once for a sample, or not at all. */
const struct sampled_stack *worker_stack(struct worker *worker);

/* WITH_INLINES if that call of a stack shows them; else 0. */
ALWAYS_INLINE unsigned worker_inlines(const struct worker *worker, struct call call)
{
	enum inlining inlining = worker->session->options.inlining;
	return inlining == INLINE_ALL || (inlining == INLINE_UNWOUND && call.kind == CALL_UNWOUND) ? WITH_INLINES : 0;
}

/* As detailed_frame_of(), for the current sample, and quick when there are no details. */
ALWAYS_INLINE u32 worker_frame(struct worker *worker, struct call call, unsigned details)
{
	return likely(!details) ? frame_of(&worker->resolver, worker->view, call) :
				  detailed_frame_of(&worker->sources, worker->view, call, details);
}

/* Starts to load what the next sample's own address will need, which is seldom in the cache. */
ALWAYS_INLINE void worker_prefetch_frame(struct worker *worker, unsigned details)
{
	const struct span *next = worker->walk.current;
	if (!next || !next->event || !next->event->layout.ip || !next->event->layout.tid)
		return;
	struct call call = { load_u64(next->begin + next->event->layout.ip, false),
			     cpu_mode_of(header_at(next->begin, false).misc) };
	i32 tid = (i32)load_u32(next->begin + next->event->layout.tid + sizeof(u32), false);
	prefetch_frame(&worker->sources, &worker->viewer.views[view_slot(tid)], call,
		       details | worker_inlines(worker, call));
}

/* The batch's next record of any type, unfiltered. */
ALWAYS_INLINE bool worker_next_record(struct worker *worker)
{
	if (unlikely(worker->session->expands))
		return worker_next_expanded(worker);
	for (struct stored stored; walk_next(&worker->walk, &stored);) {
		if (likely(reader_decode(&worker->session->reader, &worker->decoder, &stored))) {
			worker->at.time = stored.at.time;
			worker->at.position = stored.at.position;
			return true;
		}
	}
	return false;
}

/* For a record that is a sample: finds its thread, and says whether the filter wants it. */
ALWAYS_INLINE bool worker_accept_sample(struct worker *worker)
{
	worker->view = view_at(&worker->viewer, worker->decoder.record.pid, worker->decoder.record.tid, worker->at);
	return likely(!worker->session->is_filtered) || worker_passes_filter(worker);
}

ALWAYS_INLINE bool worker_next_sample(struct worker *worker)
{
	while (worker_next_record(worker))
		if (likely(worker->decoder.record.type == PERFSIFT_SAMPLE) && worker_accept_sample(worker))
			return true;
	return false;
}

/* A shortcut for after worker_next_sample(): up to `most` more samples, which have the same event, view and CPU. */
static inline size_t worker_take_alike(struct worker *worker, struct brief_sample *samples, size_t most)
{
	if (worker->is_ordered || worker->session->is_filtered || worker->session->expands)
		return 0;
	return walk_take_alike(&worker->walk, worker->record, worker->view->period.until.time, samples, most);
}
