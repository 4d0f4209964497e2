#include "stack/session.h"

/* Large enough that taking one costs nothing; small enough that it, and text made from it, stay in the cache. */
#define BATCH_SIZE KIB(256)

struct error *session_open(const struct session_options *options, struct session **result)
{
	struct session *session = *result = NEW(struct session);
	session->options = *options;
	session->recording = &session->reader.recording;
	TRY(reader_open(&session->reader, options->path, options->order));
	TRY(filter_prepare(&session->options.filter, session->recording));
	session->is_filtered = !filter_is_empty(&session->options.filter);
	session->follows_processes = !options->keeps_records_as_stored || session->is_filtered;
	session->catalog.recording = session->recording;
	session->catalog.options = options->search;
	FOR_EACH (file, &session->recording->metadata.build_ids)
		catalog_add_build_id(&session->catalog, file);
	session->machine.catalog = &session->catalog;
	frames_init(&session->frames);
	session->decoder.events = &session->recording->events;
	session->expands = !options->keeps_records_as_stored && needs_expanding(&session->recording->events);
	return NULL;
}

void session_close(struct session **handle)
{
	struct session *session = MOVE(*handle);
	if (!session)
		return;
	error_free(session->error);
	expander_free(&session->expander);
	walk_free(&session->changes);
	decoder_free(&session->decoder);
	frames_free(&session->frames);
	machine_free(&session->machine);
	catalog_free(&session->catalog);
	reader_close(&session->reader);
	filter_free(&session->options.filter);
	free(session);
}

static void apply_changes(struct session *session, const struct batch *batch)
{
	walk_start(&session->changes, batch, &session->recording->events, WALK_CHANGES);
	for (struct stored stored; walk_next(&session->changes, &stored);)
		if (decode_record(&session->decoder, stored.bytes, stored.size))
			machine_apply(&session->machine, &session->decoder.record, stored.at);
	if (session->machine.jit_logs.count)
		machine_advance(&session->machine, latest_time_in(batch, &session->recording->events));
}

static void fill_share(struct session *session, struct share *share)
{
	struct reader *reader = &session->reader;
	struct batch *batch = &share->batch;
	batch_clear(batch);
	share->is_filled = false;
	if (session->is_over)
		return;
	if (session->options.on_progress)
		session->options.on_progress(session->options.progress_context, reader_progress(reader),
					     reader_total_size(reader));
	session->error = reader_next_batch(reader, BATCH_SIZE, batch);
	if (session->follows_processes)
		apply_changes(session, batch);
	if (session->expands)
		expand_batch(&session->expander, &session->recording->events, batch, &share->expansion);
	share->is_filled = batch->size || share->expansion.records.count;
	if (!batch->size) {
		batch->number = reader->batch_count;
		session->is_over = true;
	}
}

void share_exchange(struct share *a, struct share *b)
{
	SWAP(a->batch, b->batch);
	SWAP(a->expansion, b->expansion);
	SWAP(a->is_filled, b->is_filled);
}

/* Either makes the caller the reader, or puts its share in line. */
static bool become_reader(struct session *session, struct share *share)
{
	LOCK_SCOPE(&session->mutex);
	if (!session->has_reader)
		return session->has_reader = true;
	share->next_waiting = session->waiting;
	session->waiting = share;
	return false;
}

/* If none is waiting, the caller stops being the reader. */
static struct share *next_waiting(struct session *session)
{
	LOCK_SCOPE(&session->mutex);
	struct share *share = session->waiting;
	session->waiting = share ? share->next_waiting : NULL;
	session->has_reader = share;
	return share;
}

bool session_next_batch(struct session *session, struct share *share)
{
	size_t answer = share->answers.current + 1;
	if (!become_reader(session, share)) {
		turn_wait(&share->answers, answer);
		return share->is_filled;
	}
	fill_share(session, share);
	for (struct share *other; (other = next_waiting(session)); fill_share(session, share)) {
		share_exchange(share, other);
		turn_end(&other->answers);
	}
	return share->is_filled;
}

void share_free(struct share *share)
{
	/* The reader may still be in the act of waking this share's owner. */
	LOCK_SCOPE(&share->answers.mutex);
	batch_free(&share->batch);
	expansion_free(&share->expansion);
}

void session_stop(struct session *session)
{
	session->is_over = true;
}

struct error *session_finish(struct session *session)
{
	reader_finish(&session->reader);
	if (session->options.on_progress)
		session->options.on_progress(session->options.progress_context, UINT64_MAX, 0);
	return MOVE(session->error);
}
