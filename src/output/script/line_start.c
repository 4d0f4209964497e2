/* Who, where and when: the fields that every line begins with. */
#include "output/escape.h"
#include "output/script/printer.h"

void put_wall_time(struct buffer *out, u64 nanoseconds, bool with_nanoseconds)
{
	enum { LONGEST_DATE = 64 };
	struct tm local = { 0 };
	localtime_r(&(time_t){ (time_t)(nanoseconds / NS_PER_SECOND) }, &local);
	out->size += strftime(buffer_room(out, LONGEST_DATE), LONGEST_DATE, "%F %T", &local);
	u64 fraction = nanoseconds % NS_PER_SECOND;
	put_format(out, ".%0*" PRIu64, with_nanoseconds ? 9 : 6, with_nanoseconds ? fraction : fraction / 1000);
}

static void put_lead(struct printer *printer, struct buffer *out, const struct perfsift_record *record,
		     const char *comm)
{
	if (shows(printer, F_COMM)) {
		size_t start = out->size;
		put_printable(out, comm);
		if (!(shows(printer, F_IP) && !printer->options->hides_stacks && event_has_stacks(record->event)))
			pad_left(out, start, 16);
		put_char(out, ' ');
	}
	if (shows(printer, F_PID) && shows(printer, F_TID))
		put_format(out, "%7d/%-7d", record->pid, record->tid);
	else if (shows(printer, F_PID) || shows(printer, F_TID))
		put_signed_padded(out, shows(printer, F_PID) ? record->pid : record->tid, 7);
	else
		return;
	put_char(out, ' ');
}

static void put_sample_lead(struct printer *printer, const struct perfsift_record *record, const struct view *view)
{
	struct recent_text *recent = &printer->recent[view_slot(view->tid)];
	u64 look = printer->fields << 1 | event_has_stacks(record->event);
	if (unlikely(recent->view_serial != view->serial || recent->lead_look != look)) {
		recent->view_serial = view->serial;
		recent->lead_look = look;
		recent->lead.size = 0;
		put_lead(printer, &recent->lead, record, view->comm);
	}
	put_bytes(&printer->out, recent->lead.bytes, recent->lead.size);
}

static void put_misc(struct buffer *out, const struct perfsift_record *record)
{
	/* perf tests the mode as if it were a set of bits, and parsers have come to expect that. */
	static const char *const modes[] = { "", "K", "U", "KUH", "G", "KGg", "UG", "KUHGg" };
	size_t start = out->size;
	put_string(out, modes[cpu_mode_of(record->misc)]);
	/* One bit means data, exec or out, depending on the type. */
	if (record->misc & PERF_RECORD_MISC_MMAP_DATA) {
		if (record->type == PERFSIFT_MMAP || record->type == PERFSIFT_MMAP2)
			put_char(out, 'M');
		else if (record->type == PERFSIFT_COMM)
			put_char(out, 'E');
		else if (record->type == PERFSIFT_SWITCH || record->type == PERFSIFT_SWITCH_CPU_WIDE)
			put_string(out, record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? "Sp" : "S");
	}
	put_char(out, ' ');
	pad_right(out, start, 6);
}

static u64 shown_time(struct printer *printer, u64 time)
{
	if (likely(printer->options->time_base == TIME_AS_RECORDED))
		return time;
	u64 base = printer->base_time ? printer->base_time : time;
	printer->base_time = printer->options->time_base == TIME_SINCE_FIRST ? base : time;
	return time - base;
}

void put_line_start(struct printer *printer, const struct perfsift_record *record, const struct view *view)
{
	struct buffer *out = &printer->out;
	if (likely(record->type == PERFSIFT_SAMPLE))
		put_sample_lead(printer, record, view);
	else
		put_lead(printer, out, record, view->comm);
	if (shows(printer, F_CPU)) {
		put_char(out, '[');
		if (likely(record->cpu >= 0))
			put_decimal_padded(out, record->cpu, 3, '0');
		else
			put_format(out, "%03d", record->cpu);
		put_string(out, "] ");
	}
	if (shows(printer, F_MISC))
		put_misc(out, record);
	if (shows(printer, F_TOD)) {
		const struct perfsift_metadata *metadata = &printer->worker->session->recording->metadata;
		put_wall_time(out, metadata->wall_clock_ns + record->time - metadata->reference_time,
			      printer->options->shows_nanoseconds);
		put_char(out, ' ');
	}
	if (shows(printer, F_TIME)) {
		put_seconds(out, shown_time(printer, record->time), 5, printer->options->shows_nanoseconds);
		put_string(out, ": ");
	}
}
