/* The scheduler on a timeline: a row for each CPU with what ran on it, and one for each thread with its states. */
#include "analysis/timeline/cut.h"
#include "analysis/timeline/feed.h"

enum { UNINTERRUPTIBLE = STATE_UNKNOWN + 1 };

static u32 add_name(struct feed *feed, const char *name)
{
	return add_function(&feed->timeline->canvas,
			    (struct function){ name, "scheduler", .traits = TRAIT_IS_NO_CALL });
}

static struct scheduled *scheduled_of(struct feed *feed, const struct sched_thread *thread)
{
	vector_extend_to(&feed->scheduled, (size_t)thread->index + 1);
	struct scheduled *scheduled = &feed->scheduled.items[thread->index];
	const char *name = name_of_thread(&feed->scheduler.threads, thread);
	if (scheduled->name != name) {
		AUTO_FREE char *title = format_string(thread->is_idle ? "%s" : "%s %d", name, thread->tid);
		*scheduled = (struct scheduled){ scheduled->states, name, add_name(feed, title) };
	}
	return scheduled;
}

static struct row *states_of(struct feed *feed, const struct sched_thread *thread)
{
	struct scheduled *scheduled = scheduled_of(feed, thread);
	if (!scheduled->states) {
		AUTO_FREE char *name = format_string("state of %d", thread->tid);
		scheduled->states =
			row_of(feed->timeline, thread->pid > 0 ? thread->pid : thread->tid, thread->tid, name);
	}
	return scheduled->states;
}

static struct row *row_of_cpu(struct feed *feed, i32 cpu)
{
	struct row **row = map_at(&feed->cpus, cpu);
	if (!*row) {
		AUTO_FREE char *name = format_string("CPU %d", cpu);
		*row = row_of(feed->timeline, FIRST_MADE_UP_TID - 1, 0, name);
		(*row)->process_name = intern_string(&feed->timeline->canvas.strings, "CPUs");
	}
	return *row;
}

static u32 function_of_state(struct feed *feed, const struct stint *stint)
{
	static const char *const names[] = { [STATE_RUNNING] = "Running",
					     [STATE_WAITING] = "Waiting for CPU",
					     [STATE_BLOCKED] = "Blocked",
					     [STATE_UNKNOWN] = "Off CPU or running",
					     [UNINTERRUPTIBLE] = "Blocked, uninterruptible" };
	int state = stint->state == STATE_BLOCKED && stint->turn.letter == 'D' ? UNINTERRUPTIBLE : (int)stint->state;
	if (!feed->state_functions[state])
		feed->state_functions[state] = add_name(feed, names[state]);
	return feed->state_functions[state];
}

static void add_slice(struct feed *feed, struct row *row, const struct stint *stint, u32 function)
{
	/* A start that was worked out can be a little before the end of the last. */
	u64 start = MAX(stint->start, row->busy_until);
	bool is_inferred = stint->state == STATE_RUNNING && stint->turn.how != START_SEEN;
	if (start < stint->end)
		vector_push(&feed->timeline->canvas.slices,
			    (struct slice){ start, stint->end, function, row->track.stack.track,
					    is_inferred ? INFERRED_START : 0 });
	row->busy_until = MAX(start, stint->end);
}

static void add_wake(struct feed *feed, const struct sched_news *news, u64 time)
{
	struct canvas *canvas = &feed->timeline->canvas;
	u32 waker = scheduled_of(feed, news->other)->function, track = states_of(feed, news->thread)->track.stack.track;
	cut_mark(feed->timeline, &(struct mark){ time, track, intern_string(&canvas->strings, "woken"),
						 .numbers = { { intern_string(&canvas->strings, "by"),
								.text = canvas->functions.items[waker].name } } });
}

void feed_scheduler(struct feed *feed, const struct perfsift_record *record)
{
	struct scheduler *scheduler = &feed->scheduler;
	const struct sched_news *news = &scheduler->news;
	record ? scheduler_apply(scheduler, record) : scheduler_finish(scheduler);
	FOR_EACH (stint, &scheduler->stints) {
		if (stint->thread->is_idle || !is_chosen_thread(scheduler, stint->thread, stint->cpu))
			continue;
		add_slice(feed, states_of(feed, stint->thread), stint, function_of_state(feed, stint));
		if (stint->state == STATE_RUNNING && stint->cpu >= 0)
			add_slice(feed, row_of_cpu(feed, stint->cpu), stint,
				  scheduled_of(feed, stint->thread)->function);
	}
	if (!record || !news->thread || !news->thread->is_followed ||
	    !is_chosen_thread(scheduler, news->thread, record->cpu))
		return;
	feed->timeline->switches += news->kind == SCHED_SWITCH;
	if (news->kind == SCHED_SWITCH && feed->main_event && !news->thread->is_idle && news->thread->pid > 0)
		end_sample(row_of(feed->timeline, news->thread->pid, news->thread->tid, NULL), record->time);
	if (news->kind == SCHED_WAKE && news->has_effect)
		add_wake(feed, news, record->time);
}
