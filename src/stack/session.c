#include "stack/session.h"

struct error *session_open(const struct session_options *options, struct session **result)
{
	struct session *session = *result = NEW(struct session);
	session->options = *options;
	session->recording = &session->reader.recording;
	TRY(reader_open(&session->reader, options->path, options->order));
	TRY(filter_prepare(&session->options.filter, session->recording));
	session->is_filtered = !filter_is_empty(&session->options.filter);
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
		if (decode_other_record(&session->decoder, stored.bytes, stored.size))
			machine_apply(&session->machine, &session->decoder.record, stored.at);
}

bool session_next_batch(struct session *session, size_t size, struct batch *batch, struct expansion *expansion)
{
	LOCK_SCOPE(&session->mutex);
	struct reader *reader = &session->reader;
	if (session->is_over)
		return false;
	if (session->options.on_progress)
		session->options.on_progress(session->options.progress_context, reader_progress(reader),
					     reader_total_size(reader));
	session->error = reader_next_batch(reader, size, batch);
	session->is_over = !batch->size;
	if (!session->options.keeps_records_as_stored)
		apply_changes(session, batch);
	if (!session->expands)
		return batch->size;
	expand_batch(&session->expander, &session->recording->events, batch, expansion);
	if (!batch->size)
		batch->number = reader->batch_count;
	return batch->size || expansion->records.count;
}

void session_release_batch(struct session *session, struct batch *batch)
{
	LOCK_SCOPE(&session->mutex);
	batch_free(batch);
}

void session_stop(struct session *session)
{
	LOCK_SCOPE(&session->mutex);
	session->is_over = true;
}

struct error *session_finish(struct session *session)
{
	reader_finish(&session->reader);
	if (session->options.on_progress)
		session->options.on_progress(session->options.progress_context, UINT64_MAX, 0);
	return MOVE(session->error);
}
