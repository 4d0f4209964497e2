#include "output/script/printer.h"
#include "output/script/safe_formats.h"
#include "output/stream.h"

struct script {
	struct script_options options;
	struct stream stream;
	size_t widest_event_name;
	const bool *safe_formats;
};

static void print_batch(void *context)
{
	struct printer *printer = context;
	struct worker *worker = printer->worker;
	const struct perfsift_record *record = &worker->decoder.record;
	const struct script_options *options = printer->options;
	while (worker_next_record(worker)) {
		printer->fields = record->event ? fields_of_event(&options->fields, record->event) : 0;
		if (likely(record->type == PERFSIFT_SAMPLE)) {
			if (worker_accept_sample(worker) && printer->fields)
				put_sample_line(printer);
		} else if (record->type == PERFSIFT_AUXTRACE_ERROR) {
			put_trace_error(&printer->out, &record->auxtrace_error);
		} else if (record->type < COUNT_OF(options->shown_records) && options->shown_records[record->type]) {
			put_record_line(printer);
		} else if (printer->stats.is_wanted) {
			put_stat_lines(&printer->out, &printer->stats, &worker->session->recording->events, record);
		}
	}
}

static void printer_free(struct printer *printer)
{
	buffer_free(&printer->out);
	vector_free(&printer->frames);
	for (size_t i = 0; i < VIEW_SLOTS; i++) {
		buffer_free(&printer->recent[i].lead);
		vector_free(&printer->recent[i].stack_tails);
	}
	FOR_EACH (name, &printer->event_names)
		buffer_free(name);
	vector_free(&printer->event_names);
	trace_printer_free(printer->trace);
	stat_table_free(&printer->stats);
	arena_free(&printer->arena);
}

static void print_batches(void *context, struct worker *worker)
{
	struct script *script = context;
	AUTO(printer_free)
	struct printer printer = { &script->options, worker, .widest_event_name = script->widest_event_name,
				   .safe_formats = script->safe_formats };
	printer.stats.is_wanted = has_feature(&worker->session->recording->metadata, FEATURE_STAT);
	stream_batches(&script->stream, worker, &printer.out, print_batch, &printer);
}

static bool depends_on_earlier_lines(const struct script_options *options, const struct events *events)
{
	for (size_t i = 0; i < events->count; i++)
		if (fields_of_event(&options->fields, &events->list[i]->info) & BIT(F_DATA_SRC))
			return true;
	return options->time_base != TIME_AS_RECORDED;
}

struct error *write_script(struct sink *sink, struct session *session, const struct script_options *options)
{
	const struct events *events = &session->recording->events;
	AUTO_FREE bool *safe_formats = find_safe_formats(events);
	struct script script = { *options, { sink }, .safe_formats = safe_formats };
	TRY(fit_script_fields(&script.options.fields, session->recording, !options->hides_stacks));
	for (size_t i = 0; i < events->count; i++)
		script.widest_event_name = MAX(script.widest_event_name, strlen(events->list[i]->info.name));
	if (depends_on_earlier_lines(&script.options, events) ||
	    has_feature(&session->recording->metadata, FEATURE_STAT))
		session->options.threads = 1;
	return session_run(session, true, print_batches, &script);
}
