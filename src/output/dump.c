#include "output/dump.h"

#include "output/packet_text.h"
#include "output/stream.h"
#include "output/trace_fields.h"

#include <stdio.h>

struct dump {
	const struct dump_options *options;
	struct stream stream;
};

struct dumper {
	const struct dump_options *options;
	struct worker *worker;
	struct document document;
};

const char *record_type_label(u32 type, char spare[static 24])
{
	if (record_type_of(type))
		return record_type_of(type)->name;
	snprintf(spare, 24, "UNKNOWN_%u", type);
	return spare;
}

/* What a sample has in common with the sample_id of other records. */
static void add_origin(struct document *document, const struct perfsift_record *record)
{
	const struct perfsift_attr *attr = &record->event->attr;
	if (record->type != PERFSIFT_SAMPLE && !attr_has(attr, ATTR_SAMPLE_ID_ALL))
		return;
	add_string(document, "event", record->event->name);
	if (attr->sample_type & PERF_SAMPLE_TIME)
		add_unsigned(document, "time", record->time);
	if (attr->sample_type & PERF_SAMPLE_TID) {
		add_signed(document, "pid", record->pid);
		add_signed(document, "tid", record->tid);
	}
	if (attr->sample_type & PERF_SAMPLE_CPU)
		add_signed(document, "cpu", record->cpu);
	if (attr->sample_type & (PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER))
		add_unsigned(document, "id", record->id);
	if (attr->sample_type & PERF_SAMPLE_STREAM_ID)
		add_unsigned(document, "stream_id", record->stream_id);
}

static void add_record(struct document *document, const struct perfsift_record *record)
{
	const struct record_type *type = record_type_of(record->type);
	const struct schema *schema = type ? type->schema : &blob_schema;
	char spare[24];
	begin_object(document, NULL);
	add_unsigned(document, "offset", record->offset);
	add_string(document, "type", record_type_label(record->type, spare));
	add_unsigned(document, "size", record->bytes.count);
	add_unsigned(document, "misc", record->misc);
	if (record->event)
		add_origin(document, record);
	begin_object(document, "fields");
	if (schema)
		add_fields(document, schema, &record->data, record->event ? record->event->attr.sample_type : 0);
	end_nest(document);
	if (record->type == PERFSIFT_SAMPLE && record->event->fields.count) {
		begin_object(document, "tracepoint");
		add_trace_fields(document, record, true);
		end_nest(document);
	}
	end_nest(document);
}

static void dump_batch(void *context)
{
	struct dumper *dumper = context;
	struct worker *worker = dumper->worker;
	const struct perfsift_record *record = worker->record;
	while (worker_next_record(worker))
		if (passes_intervals(&dumper->options->types, record->type) &&
		    (record->type != PERFSIFT_SAMPLE || !worker->session->is_filtered ||
		     worker_accept_sample(worker))) {
			add_record(&dumper->document, record);
			if (dumper->options->shows_packets && record->type == PERFSIFT_AUXTRACE)
				put_packets(dumper->document.out, record->auxtrace.data);
		}
}

static void dump_batches(void *context, struct worker *worker)
{
	struct dump *dump = context;
	const struct dump_options *options = dump->options;
	AUTO(buffer_free) struct buffer text = { 0 };
	struct dumper dumper = { options,
				 worker,
				 { &text, options->is_json ? DOCUMENT_JSON : DOCUMENT_LINE, options->shows_blobs } };
	stream_batches(&dump->stream, worker, &text, dump_batch, &dumper);
}

struct error *write_dump(struct sink *sink, struct session *session, const struct dump_options *options)
{
	if (options->shows_packets && !session->recording->pt.event)
		return error_new("%s: --packets: it has no Intel PT trace", session->recording->name);
	return session_run(session, true, dump_batches, &(struct dump){ options, { sink } });
}
