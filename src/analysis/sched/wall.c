#include "analysis/sched/wall.h"
#include "analysis/sched/scheduler.h"
#include "analysis/tally.h"
#include "base/sort.h"

#define NO_STACK 0

static const char *const state_names[] = { [STATE_RUNNING] = "[running, not sampled]",
					   [STATE_WAITING] = "[waiting for CPU]",
					   [STATE_BLOCKED] = "[blocked]",
					   [STATE_UNKNOWN] = "[off CPU or running]" };

/* A sample, whose stack counts from 1 among those that were seen. */
struct sighting {
	u32 stack;
	u64 address;
};

struct wall_thread {
	struct sighting left; /* where it left its CPU */
	VECTOR(struct sighting) samples; /* of its turn so far */
	/* Turns that were too short to be sampled go to the next sample, or to the last. */
	u64 unsampled;
	struct sighting last;
	struct stint last_run;
};

struct wall {
	struct scheduler scheduler;
	struct tally tally;
	const struct perfsift_event *timed_event;
	VECTOR(struct wall_thread) threads;
	struct interner seen; /* stacks as words */
	u32 state_frames[COUNT_OF(state_names)];
	u32_vector words;
	bool has_switch_stacks;
};

static struct wall_thread *thread_of(struct wall *wall, const struct sched_thread *thread)
{
	vector_extend_to(&wall->threads, (size_t)thread->index + 1);
	return &wall->threads.items[thread->index];
}

static void list_words(struct wall *wall, const struct stint *stint, u32 stack)
{
	const struct interned *entry = stack ? &wall->seen.entries.items[stack - 1] : NULL;
	struct words seen = { entry ? entry->bytes : NULL, entry ? entry->size / sizeof(u32) : 0 };
	const struct sched_thread *thread = stint->thread;
	const char *labels =
		stack ? ((const struct context *)interned_bytes(&wall->tally.contexts, seen.items[0]))->labels :
			labels_of(&wall->tally.labeller, NULL);
	const char *name = intern_string(&wall->tally.profile->texts, name_of_thread(&wall->scheduler.threads, thread));
	bool is_sampled = stack && stint->state == STATE_RUNNING;
	u32 self = is_sampled ? seen.items[1] : wall->state_frames[stint->state];
	wall->words.count = 0;
	vector_push(&wall->words, tally_context(&wall->tally, (struct context){ name, labels, 0, thread->pid,
										thread->tid, stint->cpu }));
	vector_push(&wall->words, self);
	if (!is_sampled)
		vector_push(&wall->words, self);
	for (size_t i = 2; i < seen.count; i++)
		vector_push(&wall->words, seen.items[i]);
}

static void charge(struct wall *wall, const struct stint *stint, struct sighting sighting, u64 time, u64 length)
{
	if (!length)
		return;
	list_words(wall, stint, sighting.stack);
	u32 id = tally_add(&wall->tally, (struct words){ wall->words.items, wall->words.count },
			   (struct weight){ 1, length });
	if (wall->tally.details & WITH_SAMPLES)
		vector_push(&wall->tally.samples,
			    (struct kept_sample){ time, length, sighting.address, id, stint->cpu });
}

/* Narrows the stint to the chosen times, and returns how long it is then. */
static u64 chosen_length(struct wall *wall, struct stint *stint)
{
	const interval_vector *times = &wall->scheduler.session->options.filter.times;
	if (stint->thread->is_idle || !is_chosen_thread(&wall->scheduler, stint->thread, stint->cpu))
		return 0;
	u64 length = times->count ? 0 : stint->end - stint->start, first = stint->end;
	FOR_EACH (time, times) {
		u64 start = MAX(stint->start, time->first), end = MIN(stint->end, time->last);
		length += start < end ? end - start : 0;
		first = start < end ? MIN(first, start) : first;
	}
	stint->start = times->count ? first : stint->start;
	return MIN(length, stint->end - stint->start);
}

static void share_run(struct wall *wall, struct wall_thread *thread, const struct stint *stint, u64 length)
{
	if (!wall->timed_event) {
		charge(wall, stint, thread->last, stint->start, length);
		return;
	}
	size_t count = thread->samples.count;
	thread->unsampled += length;
	thread->last_run = length ? *stint : thread->last_run;
	for (size_t i = 0; i < count && length; i++) {
		u64 share = thread->unsampled / (count - i);
		charge(wall, stint, thread->last = thread->samples.items[i], stint->start + length / count * i, share);
		thread->unsampled -= share;
	}
	thread->samples.count = 0;
}

static void count_stints(struct wall *wall)
{
	FOR_EACH (stint, &wall->scheduler.stints) {
		struct wall_thread *thread = thread_of(wall, stint->thread);
		u64 length = chosen_length(wall, stint);
		if (stint->state != STATE_RUNNING)
			charge(wall, stint, thread->left, stint->start, length);
		else if (wall->tally.details & OF_WALL_TIME)
			share_run(wall, thread, stint, length);
		if (stint->next == STATE_RUNNING)
			thread->left.stack = NO_STACK;
	}
}

static struct sighting sight(struct wall *wall, struct worker *worker, const struct sched_thread *thread)
{
	worker->view = view_at(&worker->viewer, thread->pid, thread->tid, worker->at);
	struct words words = tally_words_of(&wall->tally, worker);
	return (struct sighting){ intern(&wall->seen, words.items, words.count * sizeof(u32)) + 1,
				  worker->record->sample.ip };
}

static void note_sample(struct wall *wall, struct worker *worker, const struct sched_news *news)
{
	const struct perfsift_record *record = worker->record;
	const struct filter *filter = &worker->session->options.filter;
	struct wall_thread *thread = thread_of(wall, news->thread);
	if (news->kind == SCHED_SWITCH || news->kind == SCHED_SWITCH_COUNT) {
		wall->has_switch_stacks |= event_has_stacks(record->event);
		if (event_has_stacks(record->event))
			thread->left = sight(wall, worker, news->thread);
	} else if (news->kind == SCHED_OTHER_EVENT && wall->tally.details & OF_WALL_TIME) {

		if (record->event == wall->timed_event && passes_intervals(&filter->times, record->time))
			vector_push(&thread->samples, sight(wall, worker, news->thread));
	}
}

/* A stint is counted when it ends, and viewers want them by their starts. */
static void sort_samples(struct tally *tally)
{
	size_t count = tally->samples.count;
	AUTO_FREE struct keyed *order = NEW_ARRAY(struct keyed, count);
	AUTO_FREE struct kept_sample *copy = NEW_ARRAY(struct kept_sample, count);
	for (size_t i = 0; i < count; i++) {
		copy[i] = tally->samples.items[i];
		order[i] = (struct keyed){ copy[i].time, i };
	}
	sort_keyed(order, count);
	for (size_t i = 0; i < count; i++)
		tally->samples.items[i] = copy[order[i].value];
}

static void count_all(void *context, struct worker *worker)
{
	struct wall *wall = context;
	const struct sched_news *news = &wall->scheduler.news;
	while (worker_next_batch(worker)) {
		while (worker_next_record(worker)) {
			scheduler_apply(&wall->scheduler, worker->record);
			count_stints(wall);
			if (news->thread && !news->thread->is_idle && worker->record->type == PERFSIFT_SAMPLE)
				note_sample(wall, worker, news);
		}
	}
	scheduler_finish(&wall->scheduler);
	count_stints(wall);
	FOR_EACH (thread, &wall->threads)
		charge(wall, &thread->last_run, thread->last, thread->last_run.start, thread->unsampled);
	sort_samples(&wall->tally);
	tally_end_run(&wall->tally, 0);
	merge_tally(&wall->tally, worker);
}

/* The one whose samples stand for time on a CPU. */
static const struct perfsift_event *choose_timed_event(const struct session *session)
{
	const struct filter *filter = &session->options.filter;
	for (size_t i = 0; i < session->recording->events.count; i++) {
		const struct perfsift_event *event = &session->recording->events.list[i]->info;
		if (filter->events.count ? filter_passes_event(filter, event) : is_clock(event) || is_counter(event))
			return event;
	}
	return NULL;
}

static void wall_free(struct wall *wall)
{
	scheduler_free(&wall->scheduler);
	tally_free(&wall->tally);
	FOR_EACH (thread, &wall->threads)
		vector_free(&thread->samples);
	vector_free(&wall->threads);
	interner_free(&wall->seen);
	vector_free(&wall->words);
}

struct error *count_wall_time(struct session *session, unsigned details, struct profile *profile,
			      struct findings *findings)
{
	static const struct perfsift_event events[] = { { .name = "off-cpu", .attr.type = PERF_TYPE_SOFTWARE },
							{ .name = "wall-clock", .attr.type = PERF_TYPE_SOFTWARE } };
	AUTO(wall_free)
	struct wall wall = { { session, true }, { profile, details, labeller_for(profile, session->recording) } };
	TRY(scheduler_require(&wall.scheduler));
	for (size_t state = STATE_RUNNING; state < COUNT_OF(state_names); state++)
		wall.state_frames[state] =
			frame_id_like(&session->frames, (struct frame){ .symbol.kind = SYMBOL_UNNAMED,
									.label = state_names[state],
									.mode = PERF_RECORD_MISC_KERNEL,
									.is_state = true });
	vector_push(&profile->events, (struct event_total){ &events[(details & OF_WALL_TIME) != 0] });
	profile->has_durations = true;
	wall.timed_event = choose_timed_event(session);
	TRY(session_run_alone(session, count_all, &wall));
	profile->events.items->has_stacks &= (details & BY_STACK) != 0;
	explain_scheduling(&wall.scheduler, findings);
	if (details & BY_STACK && !wall.has_switch_stacks)
		add_warning(findings,
			    "%s: it does not show where threads left their CPUs; record with -g -e sched:sched_switch",
			    profile->name);
	if (!profile->stacks.count && session->is_filtered)
		add_warning(findings, "%s: the filters match none of its time", profile->name);
	return NULL;
}
