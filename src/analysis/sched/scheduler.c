#include "analysis/sched/scheduler.h"

static __attribute__((noinline)) void read_formats(struct scheduler *scheduler)
{
	const struct events *events = &scheduler->session->recording->events;
	while (scheduler->formats.count < events->count) {
		const struct event *event = events->list[scheduler->formats.count];
		vector_push(&scheduler->formats, sched_format_of(events, event));
		scheduler->has[vector_last(&scheduler->formats)->kind] = true;
		scheduler->has_switch_records |= attr_has(&event->info.attr, ATTR_CONTEXT_SWITCH);
	}
}

const struct sched_format *scheduler_format(struct scheduler *scheduler, const struct perfsift_event *event)
{
	if (unlikely(event->index >= scheduler->formats.count))
		read_formats(scheduler);
	return &scheduler->formats.items[event->index];
}

bool scheduler_start(struct scheduler *scheduler)
{
	read_formats(scheduler);
	return (scheduler->has[SCHED_SWITCH] || scheduler->has_switch_records) &&
	       events_sample_type(&scheduler->session->recording->events) & PERF_SAMPLE_TIME;
}

struct error *scheduler_require(struct scheduler *scheduler)
{
	const struct filter *filter = &scheduler->session->options.filter;
	if (filter->dsos.count || filter->symbols.count)
		return error_usage("--dsos and --symbols choose samples, and cannot choose what the scheduler did");
	return scheduler_start(scheduler) ? NULL :
					    error_new("%s: it does not show when threads ran; record with `perf sched "
						      "record`, or add --switch-events",
						      scheduler->session->recording->name);
}

/* Ends the thread's stint, which is taken to have been in state `was`. */
static void change_state(struct scheduler *scheduler, struct sched_thread *thread, enum thread_state was,
			 enum thread_state state, u64 time)
{
	time = MAX(time, thread->since);
	if (was && thread->is_followed)
		vector_push(&scheduler->stints,
			    (struct stint){ thread, was, state, thread->since, time, thread->cpu,
					    was == STATE_WAITING && state == STATE_RUNNING && thread->turn.ready,
					    thread->turn });
	thread->state = state;
	thread->since = time;
}

static void start_turn(struct scheduler *scheduler, struct sched_thread *thread, u64 time, i32 cpu, enum turn_start how)
{
	/* If it was running already, the end of that turn was lost. */
	bool is_lost = thread->state == STATE_RUNNING;
	if (is_lost)
		thread->turn = (struct turn){ 0 };
	thread->cpu = cpu;
	thread->turn.how = how;
	scheduler->unseen_wakeups += thread->state == STATE_BLOCKED && thread->is_followed && how != START_UNSEEN;
	change_state(scheduler, thread, is_lost || how == START_UNSEEN ? STATE_UNKNOWN : thread->state, STATE_RUNNING,
		     time);
	thread->turn.start = how == START_SEEN || how == START_INFERRED ? thread->since : 0;
}

/* For a thread that is on a CPU now, whether or not it was seen to get there. */
static void require_running(struct scheduler *scheduler, struct sched_thread *thread, u64 time, i32 cpu)
{
	if (likely(thread->state == STATE_RUNNING))
		return;
	if (!thread->state)
		start_turn(scheduler, thread, time, cpu, START_BEFORE_RECORDING);
	else if (scheduler->estimates_from_samples && scheduler->has_timed_samples)
		start_turn(scheduler, thread, time - MIN(thread->sampled_time, time), cpu, START_INFERRED);
	else
		start_turn(scheduler, thread, time, cpu, START_UNSEEN);
	/* perf starts to record on one CPU after another. */
	if (thread->turn.how == START_UNSEEN && cpu >= 0 && !map_find(&scheduler->cpus, cpu))
		thread->turn.how = START_BEFORE_RECORDING;
}

static void end_turn(struct scheduler *scheduler, struct sched_thread *thread, const struct perfsift_record *record,
		     char letter)
{
	thread->is_followed = true;
	require_running(scheduler, thread, record->time, record->cpu);
	map_at(&scheduler->cpus, record->cpu);
	scheduler->news = (struct sched_news){ SCHED_SWITCH, thread, .turn = thread->turn, .letter = letter };
	scheduler->turns[thread->turn.how] += !thread->is_idle;
	bool is_dead = letter == 'X' || letter == 'Z' || letter == 'x';
	change_state(scheduler, thread, STATE_RUNNING,
		     is_dead	   ? STATE_NONE :
		     letter == 'R' ? STATE_WAITING :
				     STATE_BLOCKED,
		     record->time);
	thread->turn = (struct turn){ thread->since, letter == 'R' ? thread->since : 0, .letter = letter };
	thread->sampled_time = 0;
	thread->has_exited |= is_dead;
}

static void wake(struct scheduler *scheduler, struct sched_thread *thread, const struct sched_thread *waker, u64 time)
{
	scheduler->news.has_effect = thread->state != STATE_RUNNING && !thread->turn.ready;
	if (!scheduler->news.has_effect)
		return;
	change_state(scheduler, thread, thread->state, STATE_WAITING, time);
	thread->turn.ready = thread->since;
	thread->turn.waker = waker;
}

static void apply_switch(struct scheduler *scheduler, const struct sched_format *format,
			 const struct perfsift_record *record, struct sched_thread *thread)
{
	struct sched_thread *next = traced_thread(&scheduler->threads, format, record, SCHED_NEXT_TID);
	end_turn(scheduler, thread, record, state_letter(format, record));
	scheduler->news.other = next;
	scheduler->news.priority = sched_number(format, record, SCHED_PRIORITY);
	start_turn(scheduler, next, record->time, record->cpu, START_SEEN);
}

static void apply_runtime(struct scheduler *scheduler, const struct perfsift_record *record,
			  struct sched_thread *thread, u64 run_time)
{
	scheduler->news.run_time = (i64)run_time;
	/* Another CPU can do the accounting, and then the record does not say where the thread runs. */
	i32 cpu = scheduler->news.other == thread ? record->cpu : -1;
	if (unlikely(thread->state != STATE_RUNNING) && thread->state && !scheduler->has_switch_records)
		start_turn(scheduler, thread, record->time - MIN(run_time, record->time), cpu, START_INFERRED);
}

static void apply_tracepoint(struct scheduler *scheduler, const struct sched_format *format,
			     const struct perfsift_record *record)
{
	struct sched_thread *current = current_thread(&scheduler->threads, format, record);
	struct sched_thread *thread = traced_thread(&scheduler->threads, format, record, SCHED_TID);
	if (unlikely(record->sample.period > 1) && format->kind != SCHED_RUNTIME)
		scheduler->sampled_event = record->event->name;
	if (format->kind == SCHED_SWITCH) {
		thread->cpu = record->cpu;
		apply_switch(scheduler, format, record, thread);
		return;
	}
	scheduler->news.kind = format->kind;
	scheduler->news.thread = thread;
	scheduler->news.other = current;
	if (format->kind == SCHED_RUNTIME) {
		apply_runtime(scheduler, record, thread, sched_number(format, record, SCHED_RUN_TIME));
	} else if (format->kind == SCHED_WAKE) {
		wake(scheduler, thread, current, record->time);
	} else {
		scheduler->news.from_cpu = sched_number(format, record, SCHED_FROM_CPU);
		scheduler->news.to_cpu = sched_number(format, record, SCHED_TO_CPU);
	}
}

/* The thread in which a record was made, which was running then. */
static struct sched_thread *own_thread(struct scheduler *scheduler, const struct perfsift_record *record)
{
	struct sched_thread *thread = recorded_thread(&scheduler->threads, record->pid, record->tid, record->cpu);
	thread->is_followed = true;
	if (!thread->state && !thread->has_exited)
		start_turn(scheduler, thread, record->time, record->cpu, START_BEFORE_RECORDING);
	return thread;
}

static void apply_sample(struct scheduler *scheduler, const struct perfsift_record *record)
{
	const struct sched_format *format = scheduler_format(scheduler, record->event);
	if (format->size && record->sample.raw.count >= format->size) {
		apply_tracepoint(scheduler, format, record);
	} else if (record->tid > 0 && format->kind != SCHED_REDUNDANT) {
		struct sched_thread *thread = own_thread(scheduler, record);
		thread->sampled_time += sample_interval(record);
		scheduler->has_timed_samples |= thread->sampled_time != 0;
		scheduler->news.kind = format->size ? SCHED_OTHER_EVENT : format->kind;
		scheduler->news.thread = thread;
	}
}

/* Where there is a tracepoint too, that came first, and said more. */
static void apply_switch_record(struct scheduler *scheduler, const struct perfsift_record *record)
{
	if (record->tid < scheduler->has[SCHED_SWITCH])
		return;
	struct sched_thread *thread = recorded_thread(&scheduler->threads, record->pid, record->tid, record->cpu);
	thread->is_followed = true;
	if (!(record->misc & PERF_RECORD_MISC_SWITCH_OUT)) {
		if (thread->state != STATE_RUNNING || !scheduler->has[SCHED_SWITCH])
			start_turn(scheduler, thread, record->time, record->cpu, START_SEEN);
	} else if (thread->state == STATE_RUNNING || !scheduler->has[SCHED_SWITCH]) {
		end_turn(scheduler, thread, record, record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? 'R' : 'S');
	}
}

/* What perf made up for the threads that were there already has no time. */
static void apply_task(struct scheduler *scheduler, const struct perfsift_record *record)
{
	struct sched_threads *threads = &scheduler->threads;
	struct sched_thread *thread = record->type == PERFSIFT_FORK ?
					      forked_thread(threads, &record->task) :
					      recorded_thread(threads, record->task.pid, record->task.tid, record->cpu);
	thread->is_followed = true;
	if (record->time && record->type == PERFSIFT_FORK) {
		change_state(scheduler, thread, STATE_NONE, STATE_WAITING, record->time);
	} else if (record->time) {
		require_running(scheduler, thread, record->time, record->cpu);
		change_state(scheduler, thread, STATE_RUNNING, STATE_RUNNING, record->time);
		thread->has_exited = true;
	}
}

static void apply_comm(struct scheduler *scheduler, const struct perfsift_record *record)
{
	struct sched_thread *thread = recorded_thread(&scheduler->threads, record->comm.pid, record->comm.tid, -1);
	thread->name = thread->is_idle ? thread->name : intern_string(&scheduler->threads.names, record->comm.name);
	thread->is_followed = true;
	if (record->time && record->misc & PERF_RECORD_MISC_COMM_EXEC && record->tid > 0) {
		thread->has_exited = false;
		own_thread(scheduler, record);
	}
}

void scheduler_apply(struct scheduler *scheduler, const struct perfsift_record *record)
{
	scheduler->stints.count = 0;
	scheduler->news.thread = NULL;
	if (likely(record->type == PERFSIFT_SAMPLE))
		apply_sample(scheduler, record);
	else if (record->type == PERFSIFT_SWITCH || record->type == PERFSIFT_SWITCH_CPU_WIDE)
		apply_switch_record(scheduler, record);
	else if (record->type == PERFSIFT_FORK || record->type == PERFSIFT_EXIT)
		apply_task(scheduler, record);
	else if (record->type == PERFSIFT_COMM)
		apply_comm(scheduler, record);
	else
		return;
	scheduler->first_time = scheduler->first_time ? scheduler->first_time : record->time;
	scheduler->last_time = MAX(scheduler->last_time, record->time);
}

void scheduler_finish(struct scheduler *scheduler)
{
	scheduler->stints.count = 0;
	scheduler->news.thread = NULL;
	FOR_EACH (entry, &scheduler->threads.all) {
		struct sched_thread *thread = *entry;
		if (thread->has_exited)
			continue;
		if (thread->sampled_time ||
		    (scheduler->turns[START_UNSEEN] && !scheduler->has_switch_records && thread->state))
			require_running(scheduler, thread, scheduler->last_time, thread->cpu);
		change_state(scheduler, thread, thread->state, STATE_NONE, scheduler->last_time);
	}
}

void scheduler_free(struct scheduler *scheduler)
{
	sched_threads_free(&scheduler->threads);
	vector_free(&scheduler->formats);
	map_free(&scheduler->cpus);
	vector_free(&scheduler->stints);
}

bool is_chosen_thread(struct scheduler *scheduler, const struct sched_thread *thread, i32 cpu)
{
	const struct filter *filter = &scheduler->session->options.filter;
	return !scheduler->session->is_filtered ||
	       (passes_intervals(&filter->cpus, cpu) &&
		filter_passes_thread(filter, thread->pid, thread->tid, name_of_thread(&scheduler->threads, thread)));
}

bool is_chosen_at(struct scheduler *scheduler, const struct sched_thread *thread, i32 cpu, u64 time)
{
	return likely(!scheduler->session->is_filtered) ||
	       (is_chosen_thread(scheduler, thread, cpu) &&
		passes_intervals(&scheduler->session->options.filter.times, time));
}

void explain_scheduling(const struct scheduler *scheduler, struct findings *findings)
{
	const char *name = scheduler->session->recording->name;
	const u64 *turns = scheduler->turns;
	u64 all = turns[START_BEFORE_RECORDING] + turns[START_SEEN] + turns[START_INFERRED] + turns[START_UNSEEN];
	if (scheduler->sampled_event)
		add_warning(findings,
			    "%s: it has only some of the %s events, so times and stacks are missing; -F and -c apply "
			    "to it too, unless it is given as %s/period=1/",
			    name, scheduler->sampled_event, scheduler->sampled_event);
	for (int how = START_INFERRED; how <= START_UNSEEN; how++)
		if (turns[how])
			add_warning(findings,
				    "%s: it does not show when a thread got its CPU in %" PRIu64 " of %" PRIu64
				    " turns, since the thread before it was not recorded, so %s; record with -a or "
				    "--switch-events",
				    name, turns[how], all,
				    how == START_UNSEEN		  ? "those times are unknown" :
				    scheduler->has[SCHED_RUNTIME] ? "that is worked out from sched_stat_runtime" :
								    "that is estimated from its samples");
	if (all && !scheduler->has[SCHED_WAKE])
		add_warning(findings,
			    "%s: it has no wake-ups, so a thread that was woken counts as blocked until it runs; "
			    "record with -e sched:sched_waking",
			    name);
	/* A few are missed in any recording, when a wake-up overtakes the switch. */
	else if (scheduler->unseen_wakeups * 100 > all)
		add_warning(findings,
			    "%s: it lacks the wake-up before %" PRIu64 " of %" PRIu64
			    " turns, which have no delay here; those from timers and other programs need -a",
			    name, scheduler->unseen_wakeups, all);
	if (!all)
		add_warning(findings, "%s: no thread left its CPU while it was recorded", name);
}
