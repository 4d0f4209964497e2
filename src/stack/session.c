#include "stack/session.h"

#include "stack/bare_trace.h"

/* Large enough that taking one costs nothing; small enough that it, and text made from it, stay in the cache. */
#define BATCH_SIZE KIB(256)

static struct error *prepare_synthesis(struct session *session)
{
	const struct source *source =
		session->reader.inputs.count ? &session->reader.inputs.items->stored.source : NULL;
	struct synthesizer *synthesizer = session->synthesizer = NEW(struct synthesizer);
	synthesizer->itrace = session->options.itrace;
	synthesizer->trace =
		(struct trace){ &session->recording->pt, &session->machine,
				session->reader.inputs.count == 1 && source->kind == SOURCE_FILE ? source->fd : -1 };
	return add_trace_events(session->recording, &synthesizer->itrace, synthesizer->events);
}

struct error *session_open(const struct session_options *options, struct session **result)
{
	struct session *session = *result = NEW(struct session);
	session->options = *options;
	session->options.filter = filter_copy(&options->filter);
	session->recording = &session->reader.recording;
	if (options->is_bare_trace)
		describe_bare_trace(session);
	else
		TRY(reader_open(&session->reader, options->path, options->order));
	if (session->recording->pt.event && options->itrace.kinds && options->order != ORDER_FILE &&
	    !options->keeps_records_as_stored)
		TRY(prepare_synthesis(session));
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
	session->expands |= session->synthesizer != NULL;
	return options->is_bare_trace ? load_bare_trace(session) : NULL;
}

void session_retire(struct session *session)
{
	synthesizer_free(MOVE(session->synthesizer));
	frames_free(&session->frames);
	machine_free(&session->machine);
	session->frames = (struct frames){ 0 };
	session->machine = (struct machine){ 0 };
}

void session_close(struct session **handle)
{
	struct session *session = MOVE(*handle);
	if (!session)
		return;
	session_retire(session);
	error_free(session->error);
	expander_free(&session->expander);
	walk_free(&session->changes);
	decoder_free(&session->decoder);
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

static void show_progress(const struct session *session, u64 done, u64 total)
{
	if (session->options.on_progress)
		session->options.on_progress(session->options.progress_context, done, total);
}

static void read_batch(struct session *session, struct share *share)
{
	struct reader *reader = &session->reader;
	struct batch *batch = &share->batch;
	if (session->options.on_progress)
		show_progress(session, reader_progress(reader), reader_total_size(reader));
	session->error = reader_next_batch(reader, BATCH_SIZE, batch);
	if (session->follows_processes)
		apply_changes(session, batch);
	if (session->expands)
		expand_batch(&session->expander, &session->recording->events, batch, &share->expansion);
	share->is_filled = batch->size || share->expansion.records.count;
	if (!batch->size)
		batch->number = reader->batch_count;
}

static struct error *gather_trace(struct session *session, struct share *share)
{
	do {
		batch_clear(&share->batch);
		read_batch(session, share);
		FOR_EACH (record, &share->expansion.records)
			if (reader_decode(&session->reader, &session->decoder, &record->stored))
				synthesizer_note(session->synthesizer, record, &session->decoder.record);
	} while (share->batch.size && !session->error);
	batch_clear(&share->batch);
	machine_advance(&session->machine, UINT64_MAX);
	return session->error ? session->error :
				synthesizer_start(session->synthesizer, thread_count_of(&session->options));
}

static void make_batch(struct session *session, struct share *share)
{
	struct synthesizer *synthesizer = session->synthesizer;
	if (!session->synthesized_batches)
		session->error = gather_trace(session, share);
	if (!session->error) {
		show_progress(session, pool_progress(synthesizer->merge.pool), synthesizer->trace.size);
		synthesize_batch(synthesizer, &share->synthesis, &share->expansion);
	}
	share->batch.number = session->synthesized_batches++;
	share->is_filled = !session->error && share->synthesis.all.count;
}

static void fill_share(struct session *session, struct share *share)
{
	batch_clear(&share->batch);
	share->is_filled = false;
	if (session->is_over)
		return;
	(session->synthesizer ? make_batch : read_batch)(session, share);
	if (session->synthesizer ? !share->is_filled : !share->batch.size)
		session->is_over = true;
}

void share_exchange(struct share *a, struct share *b)
{
	SWAP(a->batch, b->batch);
	SWAP(a->expansion, b->expansion);
	SWAP(a->synthesis, b->synthesis);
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
	synthesis_free(&share->synthesis);
}

void session_stop(struct session *session)
{
	session->is_over = true;
}

struct error *session_finish(struct session *session)
{
	if (session->synthesizer)
		merge_stop(&session->synthesizer->merge);
	reader_finish(&session->reader);
	show_progress(session, UINT64_MAX, 0);
	return MOVE(session->error);
}

unsigned thread_count_of(const struct session_options *options)
{
	return options->threads ? MIN(options->threads, MAX_THREADS) : default_thread_count();
}
