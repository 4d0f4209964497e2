/*
 * One pass over one recording: the pipeline that every command runs.
 *
 * There is no thread for reading. A worker that needs a batch reads until one is ready, and applies the batch's few
 * map, name and fork records to the machine. Then it resolves the batch's samples while another reads on. But if
 * another is waiting by then, it hands the batch over and goes on reading, which keeps the reader's state in one cache.
 */
#pragma once

#include "format/expand.h"
#include "format/reader.h"
#include "process/machine.h"
#include "stack/filter.h"
#include "stack/frames.h"
#include "stack/synthesis.h"

/* Which frames of a stack show the functions that were inlined in them. */
enum inlining { INLINE_ALL, INLINE_UNWOUND, INLINE_NONE };

struct given_image {
	const char *path;
	u64 address;
	bool has_address;
};

struct session_options {
	const char *path;
	enum record_order order;
	bool keeps_records_as_stored; /* no sample is expanded */
	struct search_options search;
	struct filter filter; /* the session keeps a copy */
	unsigned threads; /* 0 for the default */
	size_t max_stack; /* 0 for no limit */
	enum inlining inlining;
	struct itrace itrace;
	bool is_bare_trace; /* `path` has only packets, and these have their code: */
	PERFSIFT_LIST(struct given_image) images;
	/* Called before each batch, by one thread at a time. `total` is 0 for a pipe. At the end `done` is all ones. */
	void (*on_progress)(void *context, u64 done, u64 total);
	void *progress_context;
};

/* A worker's batch, and its place in line for the next. Starts zeroed. */
struct share {
	struct batch batch;
	struct expansion expansion; /* the batch's records, if the session `expands` */
	struct synthesis synthesis; /* and their order among the samples of a trace, if it has a `synthesizer` */
	bool is_filled;
	struct share *next_waiting;
	struct turns answers;
};

struct session {
	struct session_options options;
	struct reader reader;
	struct recording *recording;
	struct catalog catalog;
	struct machine machine;
	struct frames frames;
	bool is_filtered, follows_processes;
	atomic_bool has_kept_samples; /* a sample passed the filter */
	_Atomic u64 unwound[CUT_COUNT], unwound_by_frame_pointer; /* numbers of stacks */

	pthread_mutex_t mutex; /* for these two */
	bool has_reader;
	struct share *waiting;
	atomic_bool is_over;

	/* For whoever is reading. */
	struct decoder decoder;
	struct walk changes;
	bool expands;
	struct expander expander;
	struct synthesizer *synthesizer; /* if a trace is being decoded; then it also `expands` */
	size_t synthesized_batches;
	struct error *error;
};

/* Opens the recording and reads what it says about itself. `result` is set even on failure, and must be closed. */
struct error *session_open(const struct session_options *options, struct session **result);
void session_close(struct session **handle);
/* Frees all but the recording and its catalog, to which shared images may refer. */
void session_retire(struct session *session);
/* Replaces the share's batch with the next. False at the end. */
bool session_next_batch(struct session *session, struct share *share);
void share_exchange(struct share *a, struct share *b);
/* Call when session_next_batch() has given false, or when no other thread uses the session. */
void share_free(struct share *share);
/* Ends the pass early. */
void session_stop(struct session *session);
/* Call when all workers are done. Gives the error that ended the pass, if any. */
struct error *session_finish(struct session *session);
unsigned thread_count_of(const struct session_options *options);
