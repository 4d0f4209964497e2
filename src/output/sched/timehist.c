/* A line for each turn that a thread had on a CPU. */
#include "base/text.h"
#include "output/escape.h"
#include "output/sched/sched_output.h"

enum { MOST_DRAWN_CPUS = 8192 };

/* A thread as put_task() last wrote it. */
struct task_text {
	const char *name;
	i32 pid;
	struct buffer text;
};

struct printer {
	const struct timehist_options *options;
	struct scheduler *scheduler;
	struct sink *sink;
	struct worker *worker;
	struct row_stream rows;
	VECTOR(struct task_text) tasks;
	turn_totals_vector totals;
	int cpu_count;
	bool has_lines;
};

static const struct column columns[] = {
	{ "time_ns", NULL, COLUMN_NUMBER },
	{ "cpu", NULL, COLUMN_NUMBER },
	{ "comm" },
	{ "pid", NULL, COLUMN_NUMBER },
	{ "tid", NULL, COLUMN_NUMBER },
	{ "wait_ns", NULL, COLUMN_DURATION },
	{ "delay_ns", NULL, COLUMN_DURATION },
	{ "run_ns", NULL, COLUMN_DURATION },
	{ "start" },
	{ "state" },
	{ "prio", NULL, COLUMN_NUMBER },
	{ "next_comm" },
	{ "next_tid", NULL, COLUMN_NUMBER },
	{ "waker" },
	{ "waker_tid", NULL, COLUMN_NUMBER },
};

static const char *name_if_any(struct printer *printer, const struct sched_thread *thread)
{
	return thread ? name_of_thread(&printer->scheduler->threads, thread) : NULL;
}

static void put_switch_data(struct printer *printer, const struct sched_news *news)
{
	static const char *const starts[] = { "earlier", "seen", "inferred", "unseen" };
	const struct perfsift_record *record = printer->worker->record;
	const struct sched_thread *thread = news->thread, *next = news->other, *waker = news->turn.waker;
	struct turn_times times = times_of_turn(&news->turn, record->time);
	put_data_row(&printer->rows,
		     (struct cell[]){ number_cell(record->time), number_cell_if(record->cpu >= 0, record->cpu),
				      text_cell(name_if_any(printer, thread)),
				      number_cell_if(thread->pid >= 0, thread->pid), number_cell(thread->tid),
				      times.wait, times.delay, times.run, text_cell(starts[news->turn.how]),
				      text_cell((char[]){ news->letter, 0 }), number_cell_if(next, news->priority),
				      text_cell(name_if_any(printer, next)), number_cell_if(next, next ? next->tid : 0),
				      text_cell(name_if_any(printer, waker)),
				      number_cell_if(waker, waker ? waker->tid : 0) });
}

static void put_known_task(struct printer *printer, const struct sched_thread *thread, size_t width)
{
	vector_extend_to(&printer->tasks, (size_t)thread->index + 1);
	struct task_text *task = &printer->tasks.items[thread->index];
	if (unlikely(!task->text.size || task->name != thread->name || task->pid != thread->pid)) {
		*task = (struct task_text){ thread->name, thread->pid, { task->text.bytes, 0, task->text.capacity } };
		put_task(&task->text, &printer->scheduler->threads, thread);
	}
	struct buffer *out = &printer->sink->buffer;
	put_bytes(out, task->text.bytes, task->text.size);
	pad_right(out, out->size - task->text.size, width);
}

/* The time, the CPU and the thread. `sign` stands under the CPU's number. */
static void put_lead(struct printer *printer, const struct sched_thread *thread, char sign)
{
	const struct perfsift_record *record = printer->worker->record;
	struct buffer *out = &printer->sink->buffer;
	put_seconds(out, record->time, 8, false);
	put_string(out, " [");
	record->cpu < 0 ? put_string(out, "   ?") : put_decimal_padded(out, record->cpu, 4, '0');
	put_string(out, "]  ");
	for (int cpu = 0; cpu < printer->cpu_count; cpu++)
		put_char(out, (char)(cpu == record->cpu ? sign : ' '));
	put_bytes(out, "  ", printer->cpu_count ? 2 : 0);
	put_known_task(printer, thread, TASK_WIDTH);
	put_char(out, ' ');
}

static bool is_switching_code(const char *name)
{
	return equal(name, "schedule") || equal(name, "__schedule") || equal(name, "preempt_schedule") ||
	       equal(name, "perf_trace_sched_switch");
}

static void put_stack(struct printer *printer, const struct sched_thread *thread)
{
	struct worker *worker = printer->worker;
	struct buffer *out = &printer->sink->buffer;
	size_t shown = 0;
	worker->view = view_at(&worker->viewer, thread->pid, thread->tid, worker->at);
	const call_vector *calls = &worker_stack(worker)->calls;
	for (size_t i = 0; i < calls->count && shown < printer->options->most_frames; i++) {
		const char *name =
			frame_at(&worker->session->frames, frame_of(&worker->resolver, worker->view, calls->items[i]))
				->label;
		if (calls->items[i].mode == PERF_RECORD_MISC_KERNEL && is_switching_code(name))
			continue;
		put_string(out, shown++ ? " <- " : "   ");
		put_printable(out, name);
	}
}

static void put_switch(struct printer *printer, const struct sched_news *news)
{
	const struct timehist_options *options = printer->options;
	const struct perfsift_record *record = printer->worker->record;
	struct buffer *out = &printer->sink->buffer;
	struct turn_times times = times_of_turn(&news->turn, record->time);
	put_lead(printer, news->thread, news->thread->is_idle ? 'i' : 's');
	if (options->shows_priority)
		news->other ? put_format(out, " %-8d ", (int)news->priority) : put_format(out, " %-8s ", "?");
	const struct cell cells[] = { times.wait, times.delay, times.run };
	for (size_t i = 0; i < COUNT_OF(cells); i++) {
		if (unlikely(news->turn.how == START_UNSEEN))
			put_format(out, "%10s", "?");
		else
			put_milliseconds(out, cells[i].is_set ? cells[i].number : 0, 10);
		put_char(out, ' ');
	}
	if (options->shows_state)
		put_format(out, " %5c ", news->thread->is_idle ? 'I' : news->letter);
	size_t start = out->size;
	if (options->shows_next && news->other) {
		put_string(out, " next: ");
		news->other->is_idle ? put_format(out, "swapper/%d", record->cpu) :
				       put_printable(out, name_if_any(printer, news->other));
		put_char(out, '[');
		put_signed_padded(out, news->other->tid, 0);
		put_char(out, ']');
	}
	if (options->shows_next || options->shows_wakeups)
		pad_right(out, start, TASK_WIDTH + 2 - options->shows_next);
	if (!options->hides_stacks && record->type == PERFSIFT_SAMPLE && event_has_stacks(record->event) &&
	    !news->thread->is_idle)
		put_stack(printer, news->thread);
	put_char(out, '\n');
}

static void put_deed(struct printer *printer, const struct sched_news *news)
{
	struct buffer *out = &printer->sink->buffer;
	bool is_wake = news->kind == SCHED_WAKE;
	put_lead(printer, news->other, is_wake ? ' ' : 'm');
	put_repeated(out, ' ', 34);
	put_string(out, is_wake ? "awakened: " : "migrated: ");
	put_known_task(printer, news->thread, 0);
	if (!is_wake)
		put_format(out, " cpu %d => %d", (int)news->from_cpu, (int)news->to_cpu);
	put_char(out, '\n');
}

static void put_heading_line(struct printer *printer, const char *const words[8], const char *cpu_digits)
{
	struct buffer *out = &printer->sink->buffer;
	put_format(out, "%15s %6s  ", words[0], words[1]);
	for (int cpu = 0; cpu < printer->cpu_count; cpu++)
		put_char(out, cpu_digits[cpu % strlen(cpu_digits)]);
	put_format(out, "%s%-*s", printer->cpu_count ? "  " : "", TASK_WIDTH, words[2]);
	if (printer->options->shows_priority)
		put_format(out, "  %-8s", words[3]);
	put_format(out, "  %9s  %9s  %9s", words[4], words[5], words[6]);
	if (printer->options->shows_state)
		put_format(out, "  %5s", words[7]);
	put_char(out, '\n');
}

static void put_headings(struct printer *printer)
{
	static const char rule[] = "------------------------------", *const end = rule + TASK_WIDTH;
	put_heading_line(
		printer,
		(const char *[8]){ "time", "cpu", "task name", "prio", "wait time", "sch delay", "run time", "state" },
		"0123456789abcdef");
	put_heading_line(printer, (const char *[8]){ "", "", "[tid/pid]", "", "(msec)", "(msec)", "(msec)", "" }, " ");
	put_heading_line(printer,
			 (const char *[8]){ end - 15, end - 6, rule, end - 8, end - 9, end - 9, end - 9, end - 5 },
			 "-");
}

static void take_news(struct printer *printer, const struct sched_news *news, const struct perfsift_record *record)
{
	const struct timehist_options *options = printer->options;
	struct scheduler *scheduler = printer->scheduler;
	bool is_switch = news->kind == SCHED_SWITCH, is_migration = news->kind == SCHED_MIGRATION;
	bool is_shown =
		is_switch ||
		(options->format == TABLE_TEXT &&
		 (is_migration ? options->shows_migrations : news->kind == SCHED_WAKE && options->shows_wakeups));
	if (!is_shown && !is_migration)
		return;
	bool is_chosen = is_chosen_at(scheduler, news->thread, record->cpu, record->time);
	if (is_chosen && options->shows_summary && (is_switch || is_migration))
		add_to_totals(&printer->totals, news, record->time);
	is_chosen |= !is_switch && is_chosen_at(scheduler, news->other, record->cpu, record->time);
	printer->has_lines |= is_chosen;
	if (is_shown && is_chosen && !options->shows_only_summary)
		(!is_switch ? put_deed : options->format == TABLE_TEXT ? put_switch : put_switch_data)(printer, news);
}

static void print_all(void *context, struct worker *worker)
{
	struct printer *printer = context;
	struct scheduler *scheduler = printer->scheduler;
	printer->worker = worker;
	while (sink_flush_if_full(printer->sink) && worker_next_batch(worker)) {
		while (worker_next_record(worker)) {
			scheduler_apply(scheduler, worker->record);
			if (scheduler->news.thread)
				take_news(printer, &scheduler->news, worker->record);
		}
	}
}

static void write_summary(struct printer *printer)
{
	const struct timehist_options *options = printer->options;
	AUTO(sheets_free) sheet_vector sheets = { 0 };
	if (options->format == TABLE_TEXT) {
		put_turn_summary(&printer->sink->buffer, printer->scheduler, &printer->totals, options->shows_state);
	} else {
		tabulate_totals(&printer->scheduler->threads, &printer->totals, add_sheet(&sheets));
		write_sheets(printer->sink, &sheets, options->format, false);
	}
}

static void printer_free(struct printer *printer)
{
	FOR_EACH (task, &printer->tasks)
		buffer_free(&task->text);
	vector_free(&printer->tasks);
	vector_free(&printer->totals);
}

struct error *write_timehist(struct sink *sink, struct scheduler *scheduler, const struct timehist_options *options,
			     struct findings *findings)
{
	const struct recording *recording = scheduler->session->recording;
	AUTO(printer_free)
	struct printer printer = { options, scheduler, sink,
				   .rows = { &sink->buffer, options->format, columns, COUNT_OF(columns) } };
	printer.cpu_count = options->shows_cpus ? (int)MIN(recording->metadata.cpus_available, MOST_DRAWN_CPUS) : 0;
	TRY(scheduler_require(scheduler));
	if (!options->shows_only_summary)
		options->format == TABLE_TEXT ? put_headings(&printer) : begin_rows(&printer.rows);
	TRY(session_run_alone(scheduler->session, print_all, &printer));
	if (!options->shows_only_summary)
		end_rows(&printer.rows);
	if (options->shows_summary)
		write_summary(&printer);
	if (!printer.has_lines && scheduler->session->is_filtered)
		add_warning(findings, "%s: the filters match none of its switches", recording->name);
	return NULL;
}
