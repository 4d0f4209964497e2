/* A sample's fields after the time, in perf's order. */
#include "format/data_source.h"
#include "output/escape.h"
#include "output/script/printer.h"

#define MEMORY_FIELDS \
	(BIT(F_ADDR) | BIT(F_DATA_SRC) | BIT(F_WEIGHT) | BIT(F_INS_LAT) | BIT(F_RETIRE_LAT) | BIT(F_CGROUP))

static void put_event_name(struct printer *printer, const struct perfsift_event *event)
{
	vector_extend_to(&printer->event_names, event->index + 1);
	struct buffer *name = &printer->event_names.items[event->index];
	if (unlikely(!name->size)) {
		put_printable(name, event->name);
		pad_left(name, 0, printer->widest_event_name);
		put_string(name, ": ");
	}
	put_bytes(&printer->out, name->bytes, name->size);
}

static bool is_page_fault(const struct perfsift_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE &&
	       (attr->config == PERF_COUNT_SW_PAGE_FAULTS || attr->config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
		attr->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

static void put_data_address(struct printer *printer, const struct perfsift_record *record)
{
	put_hex_padded(&printer->out, record->sample.addr, 16, ' ');
	if (is_page_fault(&record->event->attr) || is_branch_event(&record->event->attr)) {
		struct place place = place_of_any(printer, record->sample.addr);
		put_place(printer, &place);
	}
}

static void put_padded_data_source(struct printer *printer, u64 source)
{
	enum { LONGEST = 99 };
	struct buffer *out = &printer->out;
	size_t start = out->size;
	put_hex_padded(out, source, 16, ' ');
	put_char(out, ' ');
	put_data_source(out, source);
	out->size = MIN(out->size, start + LONGEST);
	printer->widest_data_source = MAX(printer->widest_data_source, out->size - start);
	pad_right(out, start, printer->widest_data_source);
}

static __attribute__((noinline)) void put_memory_fields(struct printer *printer, const struct perfsift_record *record)
{
	struct buffer *out = &printer->out;
	const struct perfsift_sample *sample = &record->sample;
	if (shows(printer, F_ADDR))
		put_data_address(printer, record);
	if (shows(printer, F_DATA_SRC))
		put_padded_data_source(printer, sample->data_src);
	if (shows(printer, F_WEIGHT))
		put_decimal_padded(out, sample->weight, 16, ' ');
	if (shows(printer, F_INS_LAT))
		put_decimal_padded(out, sample->weight2, 16, ' ');
	if (shows(printer, F_RETIRE_LAT))
		put_decimal_padded(out, sample->weight3, 16, ' ');
	if (shows(printer, F_CGROUP)) {
		const char *path = machine_cgroup(&printer->worker->session->machine, sample->cgroup);
		put_char(out, ' ');
		put_printable(out, path ? path : "unknown");
	}
}

ALWAYS_INLINE void put_call(struct printer *printer, char indent, struct call call)
{
	struct worker *worker = printer->worker;
	unsigned details = shows(printer, F_SRCLINE) ? WITH_LINES : 0;
	if (indent == '\t' && shows(printer, F_SYM))
		details |= worker_inlines(worker, call);
	if (unlikely(details)) {
		put_detailed_call(printer, indent, call,
				  detailed_frame_of(&worker->sources, worker->view, call, details));
		return;
	}
	put_char(&printer->out, indent);
	put_hex_padded(&printer->out, call.address, 16, ' ');
	if (printer->fields & (BIT(F_SYM) | BIT(F_DSO))) {
		struct place place = place_of(printer, call);
		put_place(printer, &place);
	}
}

static __attribute__((flatten)) void put_stack(struct printer *printer)
{
	struct buffer *out = &printer->out;
	const struct sampled_stack *stack = worker_stack(printer->worker);
	struct recent_text *recent = &printer->recent[view_slot(printer->worker->view->tid)];
	size_t count = stack->calls.count, repeated = recent->stack_fields == printer->fields ? stack->repeated : 0;
	vector_extend_to(&recent->stack_tails, count + 1);
	u32 *tails = recent->stack_tails.items;
	put_char(out, '\n');
	size_t start = out->size;
	for (size_t i = 0; i < count - repeated; i++) {
		tails[count - i] = out->size - start;
		put_call(printer, '\t', stack->calls.items[i]);
		put_char(out, '\n');
	}
	char *to = buffer_room(out, tails[repeated]);
	if (repeated)
		memcpy(to, out->bytes + recent->stack_end - tails[repeated], tails[repeated]);
	out->size += tails[repeated];
	for (size_t lines = repeated + 1; lines <= count; lines++)
		tails[lines] = out->size - start - tails[lines];
	recent->stack_end = out->size;
	recent->stack_fields = printer->fields;
}

void put_size(struct buffer *out, u64 size)
{
	const char *unit = "BKMG";
	for (; size / 1024 > 1 && unit[1]; unit++)
		size /= 1024;
	put_decimal(out, size);
	put_char(out, *unit);
}

static void put_page_size(struct buffer *out, u64 size)
{
	put_string(out, size ? " " : " N/A");
	if (size)
		put_size(out, size);
}

static __attribute__((noinline)) void put_trailing_fields(struct printer *printer, const struct perfsift_record *record)
{
	const struct perfsift_sample *sample = &record->sample;
	if (shows(printer, F_IREGS) && record->event->attr.sample_type & PERF_SAMPLE_REGS_INTR)
		put_registers(printer, &sample->intr_registers, record->event->attr.sample_regs_intr);
	if (shows(printer, F_UREGS) && record->event->attr.sample_type & PERF_SAMPLE_REGS_USER)
		put_registers(printer, &sample->user_registers, record->event->attr.sample_regs_user);
	if (printer->fields & (BIT(F_BRSTACK) | BIT(F_BRSTACKSYM) | BIT(F_BRSTACKOFF)))
		put_branch_stack(printer);
	if (shows(printer, F_PHYS_ADDR))
		put_hex_padded(&printer->out, sample->phys_addr, 16, ' ');
	if (shows(printer, F_DATA_PAGE_SIZE))
		put_page_size(&printer->out, sample->data_page_size);
	if (shows(printer, F_CODE_PAGE_SIZE))
		put_page_size(&printer->out, sample->code_page_size);
}

static void put_trace(struct printer *printer)
{
	if (unlikely(!printer->trace))
		printer->trace = trace_printer_new(printer->worker, printer->safe_formats);
	put_tracepoint(&printer->out, printer->trace);
}

static void put_sampled_place(struct printer *printer, const struct perfsift_record *record)
{
	if (shows(printer, F_IP) && !printer->options->hides_stacks && event_has_stacks(record->event))
		put_stack(printer);
	else if (shows(printer, F_IP))
		put_call(printer, ' ', sampled_call(record));
}

static void put_branch(struct printer *printer, const struct perfsift_record *record)
{
	put_sampled_place(printer, record);
	if (shows(printer, F_ADDR) || (record->event->attr.sample_type & PERF_SAMPLE_ADDR &&
				       !printer->options->fields.kinds[PERF_TYPE_HARDWARE].is_chosen)) {
		put_string(&printer->out, " => ");
		put_data_address(printer, record);
	}
	put_char(&printer->out, '\n');
}

void put_sample_line(struct printer *printer)
{
	const struct perfsift_record *record = printer->worker->record;
	put_line_start(printer, record, printer->worker->view);
	if (shows(printer, F_PERIOD)) {
		put_decimal_padded(&printer->out, record->sample.period, 10, ' ');
		put_char(&printer->out, ' ');
	}
	if (shows(printer, F_EVENT))
		put_event_name(printer, record->event);
	if (shows(printer, F_FLAGS))
		put_branch_flags(&printer->out, record->sample.flags);
	if (is_branch_event(&record->event->attr)) {
		put_branch(printer, record);
		return;
	}
	if (shows(printer, F_SYNTH) && record->event->attr.type == TYPE_SYNTHETIC)
		put_synthetic(printer);
	if (shows(printer, F_TRACE) && record->sample.raw.count && record->event->attr.type == PERF_TYPE_TRACEPOINT)
		put_trace(printer);
	if (printer->fields & MEMORY_FIELDS)
		put_memory_fields(printer, record);
	put_sampled_place(printer, record);
	if (printer->fields >= BIT(F_IREGS))
		put_trailing_fields(printer, record);
	put_char(&printer->out, '\n');
}
