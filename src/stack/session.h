/*
 * One pass over one recording: the pipeline that every command runs.
 *
 * A worker that needs a batch takes the session's lock, reads until one is ready, and applies the batch's few map,
 * name and fork records to the machine. Then it lets go, and resolves the batch's samples while another reads on.
 */
#pragma once

#include "format/expand.h"
#include "format/reader.h"
#include "process/machine.h"
#include "stack/filter.h"
#include "stack/frames.h"

struct session_options {
	const char *path;
	enum record_order order;
	bool keeps_records_as_stored; /* no process is followed, and no sample is expanded */
	struct search_options search;
	struct filter filter; /* the session takes it over */
	unsigned threads; /* 0 for the default */
	size_t max_stack; /* 0 for no limit */
	/* Called before each batch, by one thread at a time. `total` is 0 for a pipe. At the end `done` is all ones. */
	void (*on_progress)(void *context, u64 done, u64 total);
	void *progress_context;
};

struct session {
	struct session_options options;
	struct reader reader;
	struct recording *recording;
	struct catalog catalog;
	struct machine machine;
	struct frames frames;
	bool is_filtered;
	atomic_bool has_kept_samples; /* a sample passed the filter */

	pthread_mutex_t mutex; /* for reading, and all that follows */
	struct decoder decoder;
	struct walk changes;
	bool expands;
	struct expander expander;
	bool is_over;
	struct error *error;
};

/* Opens the recording and reads what it says about itself. `session` is set even on failure, and must be closed. */
struct error *session_open(const struct session_options *options, struct session **session);
void session_close(struct session **session);
/* Takes the next batch, of about `size` bytes. If `expands`, its records are in `expansion`. False at the end. */
bool session_next_batch(struct session *session, size_t size, struct batch *batch, struct expansion *expansion);
void session_release_batch(struct session *session, struct batch *batch);
/* Ends the pass early. */
void session_stop(struct session *session);
/* Call when all workers are done. Gives the error that ended the pass, if any. */
struct error *session_finish(struct session *session);
