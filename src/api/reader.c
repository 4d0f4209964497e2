#include "api/handle.h"
#include "format/tracing.h"

const char *perfsift_version(void)
{
	return PERFSIFT_VERSION;
}

const char *perfsift_error_message(const struct perfsift_error *error)
{
	return ((const struct error *)error)->message;
}

void perfsift_error_free(struct perfsift_error *error)
{
	error_free((struct error *)error);
}

/* The caller may have been built with a shorter structure, or a longer one. */
static struct error *copy_options(const struct perfsift_options *given, struct perfsift_options *options)
{
	if (!given)
		return NULL;
	if (given->size < sizeof(given->size))
		return error_usage("perfsift_options.size is not set");
	for (size_t i = sizeof(*options); i < given->size; i++)
		if (((const u8 *)given)[i])
			return error_usage("an option is set that libperfsift " PERFSIFT_VERSION " does not have");
	memcpy(options, given, MIN(given->size, sizeof(*options)));
	return NULL;
}

static const char *keep(struct perfsift_reader *reader, const char *text)
{
	return text ? arena_string(&reader->arena, text) : NULL;
}

static struct error *open_session(struct perfsift_reader *reader, const char *path,
				  const struct perfsift_options *given)
{
	struct perfsift_options options = { 0 };
	TRY(copy_options(given, &options));
	struct session_options wanted = {
		.path = path,
		.threads = options.single_threaded,
		.order = options.order == PERFSIFT_FILE_ORDER ? ORDER_FILE : ORDER_CAUSAL,
		.search = { keep(reader, options.symfs), keep(reader, options.kallsyms), keep(reader, options.vmlinux),
			    keep(reader, options.buildid_dir), options.keep_mangled },
	};
	if (options.itrace)
		TRY(parse_itrace(options.itrace, &wanted.itrace));
	TRY(session_open(&wanted, &reader->session));
	reader->session->follows_processes = wanted.order != ORDER_FILE;
	reader->worker = worker_new(reader->session, true);
	return NULL;
}

struct perfsift_error *perfsift_open(const char *path, const struct perfsift_options *options,
				     struct perfsift_reader **result)
{
	*result = NEW(struct perfsift_reader);
	struct error *error = open_session(*result, path, options);
	if (error)
		perfsift_close(MOVE(*result));
	return (struct perfsift_error *)error;
}

void perfsift_close(struct perfsift_reader *reader)
{
	if (!reader)
		return;
	worker_free(reader->worker);
	session_close(&reader->session);
	error_free(reader->error);
	findings_free(&reader->findings);
	arena_free(&reader->arena);
	free(reader);
}

const struct perfsift_metadata *perfsift_metadata(const struct perfsift_reader *reader)
{
	return &reader->session->recording->metadata;
}

size_t perfsift_event_count(const struct perfsift_reader *reader)
{
	return reader->session->recording->events.count;
}

const struct perfsift_event *perfsift_event(const struct perfsift_reader *reader, size_t index)
{
	return index < perfsift_event_count(reader) ? &reader->session->recording->events.list[index]->info : NULL;
}

static void start(struct perfsift_reader *reader, bool expands)
{
	struct session *session = reader->session;
	reader->is_started = true;
	session->expands &= expands || session->synthesizer;
	if (thread_count_of(&session->options) > 1 && reader_total_size(&session->reader) >= MIB(1))
		reader->worker->ahead = read_ahead_start(session);
}

static __attribute__((noinline)) bool next_batch(struct perfsift_reader *reader, bool expands)
{
	if (!reader->is_started)
		start(reader, expands);
	if (reader->is_finished)
		return false;
	if (worker_next_batch(reader->worker))
		return true;
	reader->is_finished = true;
	/* The last record lay in a batch that is now gone. */
	decoder_reset(&reader->worker->decoder, NULL);
	read_ahead_stop(MOVE(reader->worker->ahead));
	reader->lost_samples = reader_lost_samples(&reader->session->reader);
	reader->error = session_finish(reader->session);
	gather_findings(reader->session, &reader->findings);
	return false;
}

ALWAYS_INLINE const struct perfsift_record *next(struct perfsift_reader *reader, bool wants_samples)
{
	struct worker *worker = reader->worker;
	reader->stack = NULL;
	do
		while (worker_next_record(worker))
			if (likely(!wants_samples || worker->decoder.record.type == PERFSIFT_SAMPLE))
				return &worker->decoder.record;
	while (next_batch(reader, wants_samples));
	return NULL;
}

const struct perfsift_record *perfsift_next_record(struct perfsift_reader *reader)
{
	return next(reader, false);
}

const struct perfsift_record *perfsift_next_sample(struct perfsift_reader *reader)
{
	return next(reader, true);
}

struct perfsift_error *perfsift_take_error(struct perfsift_reader *reader)
{
	return (struct perfsift_error *)MOVE(reader->error);
}

const char *perfsift_damage(const struct perfsift_reader *reader)
{
	return reader->findings.damage;
}

const char *perfsift_warning(const struct perfsift_reader *reader, size_t index)
{
	return index < reader->findings.warnings.count ? reader->findings.warnings.items[index] : NULL;
}

uint64_t perfsift_lost_samples(const struct perfsift_reader *reader)
{
	return reader->lost_samples;
}

const char *perfsift_record_type_name(uint32_t type)
{
	return record_type_of(type) ? record_type_of(type)->name : NULL;
}

const struct perfsift_field *perfsift_find_field(const struct perfsift_event *event, const char *name)
{
	return trace_field_named(event, name);
}

perfsift_bytes perfsift_field_bytes(const struct perfsift_record *sample, const struct perfsift_field *field)
{
	return trace_field_bytes(field, sample->sample.raw);
}

uint64_t perfsift_field_integer(const struct perfsift_record *sample, const struct perfsift_field *field, size_t index)
{
	return trace_field_integer(field, sample->sample.raw, index);
}
