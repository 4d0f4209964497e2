#include "output/script/tracepoint.h"

#include "base/text.h"
#include "output/escape.h"
#include "output/script/trace_guard.h"
#include "output/trace_fields.h"

/* Printing takes up to a microsecond, and samples repeat a lot, so each distinct one is printed once. */
#define MOST_REMEMBERED MIB(4)
enum { COMMON_FIELDS_SIZE = 8, TRIAL_SAMPLES = 10000 };

struct format {
	bool is_parsed;
	struct tep_event *event; /* NULL if libtraceevent must not print it */
	struct trace_guard guard;
	u64 samples, printed;
};

struct trace_printer {
	struct worker *worker;
	const bool *safe_formats;
	struct tep_handle *tep;
	struct trace_seq printed;
	VECTOR(struct format) formats; /* by event */
	u8 *padded; /* GUARDED_SIZE bytes, which are zero between samples */
	struct buffer key;
	struct interner samples;
	struct buffer texts;
	u32_vector text_ends; /* by sample, after a leading 0 */
};

/* libtraceevent's parser keeps its state in globals. */
static pthread_mutex_t parser_mutex = PTHREAD_MUTEX_INITIALIZER;

static char *name_kernel_address(void *context, unsigned long long *address, char **module)
{
	struct worker *worker = ((struct trace_printer *)context)->worker;
	struct call call = { *address, PERF_RECORD_MISC_KERNEL, CALL_EXACT };
	const struct window *window = window_of(&worker->resolver, worker->view, call);
	const struct frame *frame = frame_at(&worker->session->frames, frame_in(&worker->resolver, window, call));
	if (!frame_has_name(frame))
		return NULL;
	*address = window->mapping->bias + frame->symbol.start;
	*module = NULL;
	return (char *)frame->label;
}

/* Lines like: 0xffffffff82000000 : "text" */
static void register_kernel_strings(struct tep_handle *tep, perfsift_bytes lines)
{
	AUTO(buffer_free) struct buffer copy = { 0 };
	put_bytes(&copy, lines.items, lines.count);
	FOR_EACH_WORD (line, buffer_string(&copy), "\n") {
		const char *text = strstr(line, " : \"");
		/* libtraceevent looks at the last three characters without counting them. */
		if (text && strlen(text) > strlen(" : \"..\""))
			tep_register_print_string(tep, text + strlen(" : "), strtoull(line, NULL, 16));
	}
}

struct trace_printer *trace_printer_new(struct worker *worker, const bool *safe_formats)
{
	const struct tracing *tracing = &worker->session->recording->tracing;
	struct trace_printer *printer = NEW(struct trace_printer);
	printer->worker = worker;
	printer->safe_formats = safe_formats;
	printer->padded = allocate(GUARDED_SIZE, 1);
	vector_push(&printer->text_ends, 0);
	buffer_room(&printer->texts, 1);
	trace_seq_init(&printer->printed);
	LOCK_SCOPE(&parser_mutex);
	printer->tep = tep_alloc();
	tep_set_file_bigendian(printer->tep, tracing->is_big_endian ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	tep_set_long_size(printer->tep, tracing->long_size);
	tep_set_function_resolver(printer->tep, name_kernel_address, printer);
	register_kernel_strings(printer->tep, tracing->kernel_strings);
	return printer;
}

void trace_printer_free(struct trace_printer *printer)
{
	if (!printer)
		return;
	FOR_EACH (format, &printer->formats)
		vector_free(&format->guard.lengths);
	vector_free(&printer->formats);
	tep_free(printer->tep);
	trace_seq_destroy(&printer->printed);
	free(printer->padded);
	buffer_free(&printer->key);
	interner_free(&printer->samples);
	buffer_free(&printer->texts);
	vector_free(&printer->text_ends);
	free(printer);
}

static struct format *format_of(struct trace_printer *printer, const struct event *event)
{
	vector_extend_to(&printer->formats, event->info.index + 1);
	struct format *format = &printer->formats.items[event->info.index];
	if (likely(format->is_parsed))
		return format;
	format->is_parsed = true;
	if (!printer->safe_formats[event->info.index])
		return format;
	LOCK_SCOPE(&parser_mutex);
	tep_parse_format(printer->tep, &format->event, (const char *)event->trace_format.items,
			 event->trace_format.count, event->trace_system);
	if (format->event && !guard_format(format->event, &format->guard))
		format->event = NULL;
	return format;
}

static void put_plain_fields(struct buffer *out, const struct perfsift_record *record)
{
	struct document document = { out, DOCUMENT_LINE };
	begin_object(&document, NULL);
	if (record->event->fields.count)
		add_trace_fields(&document, record, false);
	else
		add_bytes(&document, "raw", record->sample.raw);
	end_nest(&document);
	out->size--;
}

static void print_sample(struct buffer *out, struct trace_printer *printer, const struct format *format,
			 const struct perfsift_record *record)
{
	perfsift_bytes raw = record->sample.raw;
	memcpy(printer->padded, raw.items, raw.count);
	/* libtraceevent finds the format by the id in the sample, and that must be the one that was checked. */
	struct tep_record wrapped = { .data = printer->padded, .size = (int)raw.count, .cpu = record->cpu };
	if (format->event && raw.count >= COMMON_FIELDS_SIZE && guard_sample(&format->guard, printer->padded) &&
	    tep_find_event_by_record(printer->tep, &wrapped) == format->event) {
		trace_seq_reset(&printer->printed);
		tep_print_event(printer->tep, &printer->printed, &wrapped, "%s", TEP_PRINT_INFO);
		trace_seq_terminate(&printer->printed);
		put_printable(out, printer->printed.buffer);
	} else {
		put_plain_fields(out, record);
	}
	memset(printer->padded, 0, raw.count);
}

void put_tracepoint(struct buffer *out, struct trace_printer *printer)
{
	struct worker *worker = printer->worker;
	const struct perfsift_record *record = worker->record;
	struct format *format = format_of(printer, event_of_record(record));
	/* Samples that seldom repeat would only push out those that do. */
	if (format->printed > TRIAL_SAMPLES && format->printed * 3 > format->samples * 2) {
		print_sample(out, printer, format, record);
		return;
	}
	format->samples++;
	if (unlikely(printer->texts.size + printer->samples.arena.total > MOST_REMEMBERED)) {
		interner_free(&printer->samples);
		printer->texts.size = 0;
		printer->text_ends.count = 1;
	}
	perfsift_bytes raw = record->sample.raw;
	/* The fields that all tracepoints have, after the id, are rarely printed. */
	size_t skipped = format->guard.uses_common_fields || raw.count < COMMON_FIELDS_SIZE ? 0 : COMMON_FIELDS_SIZE;
	u64 head[] = { record->event->index << 32 | raw.count << 16 | (skipped ? load_u16(raw.items, false) : 0),
		       (uintptr_t)worker->view->kernel };
	printer->key.size = 0;
	put_bytes(&printer->key, head, sizeof(head));
	put_bytes(&printer->key, raw.items + skipped, raw.count - skipped);
	u32 id = intern(&printer->samples, printer->key.bytes, printer->key.size);
	if (id + 1 == printer->text_ends.count) {
		print_sample(&printer->texts, printer, format, record);
		vector_push(&printer->text_ends, printer->texts.size);
		format->printed++;
	}
	const u32 *ends = &printer->text_ends.items[id];
	put_bytes(out, printer->texts.bytes + ends[0], ends[1] - ends[0]);
}
