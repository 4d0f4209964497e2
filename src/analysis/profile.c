#include "analysis/profile.h"
#include "analysis/sched/wall.h"
#include "analysis/tally.h"

#include <errno.h>

struct request {
	struct profile *profile;
	unsigned details;
};

static void count_samples(void *context, struct worker *worker)
{
	const struct request *request = context;
	AUTO(tally_free)
	struct tally tally = { request->profile, request->details,
			       labeller_for(request->profile, worker->session->recording) };
	while (worker_next_batch(worker))
		tally_batch(&tally, worker);
	merge_tally(&tally, worker);
}

static void note_thread_names(struct profile *profile, struct machine *machine, unsigned details)
{
	FOR_EACH (entry, &profile->contexts.entries) {
		const struct context *context = entry->bytes;
		if (details & BY_PID)
			*map_at(&profile->thread_names, (u32)context->pid) =
				machine_thread(machine, context->pid)->name;
		if (details & BY_TID)
			*map_at(&profile->thread_names, (u32)context->tid) =
				machine_thread(machine, context->tid)->name;
	}
}

static struct error *count_events(struct session *session, unsigned details, struct profile *profile)
{
	TRY(session_run(session, details & WITH_ORDER, count_samples, &(struct request){ profile, details }));
	const struct events *events = &session->recording->events;
	vector_extend_to(&profile->events, events->count);
	for (size_t i = 0; i < events->count; i++)
		profile->events.items[i].event = &events->list[i]->info;
	return NULL;
}

struct error *build_profile(struct session *session, unsigned details, struct profile *profile,
			    struct findings *findings)
{
	profile->name = session->recording->name;
	profile->frames = &session->frames;
	profile->has_times = details & WITH_SAMPLES;
	TRY(check_labels(profile, session->recording));
	if (details & BY_CPU && !(events_sample_type(&session->recording->events) & PERF_SAMPLE_CPU))
		add_warning(findings, "%s: the samples have no CPU; record with --sample-cpu", profile->name);
	if (details & (OF_OFF_CPU_TIME | OF_WALL_TIME))
		TRY(count_wall_time(session, details, profile, findings));
	else
		TRY(count_events(session, details, profile));
	note_thread_names(profile, &session->machine, details);
	profile->lost_samples = reader_lost_samples(&session->reader);
	if (!profile->has_durations)
		explain_missing_samples(session, findings);
	return check_spool(profile);
}

struct error *check_spool(const struct profile *profile)
{
	errno = profile->spool.failure;
	return errno ? error_new("%s: cannot keep its samples in a temporary file: %m; TMPDIR says where",
				 profile->name) :
		       NULL;
}

void read_run(const struct profile *profile, const struct sample_run *run, sample_vector *samples)
{
	size_t size = run->sample_count * sizeof(*samples->items);
	vector_reserve(samples, run->sample_count);
	samples->count = run->sample_count;
	if (run->held)
		memcpy(samples->items, run->held, size);
	else if (size && !spool_read(&profile->spool, run->spooled_at, samples->items, size))
		give_up("a temporary file could not be read back");
}

size_t choose_event(const struct profile *profile, struct findings *findings)
{
	AUTO(buffer_free) struct buffer others = { 0 };
	const struct perfsift_event *chosen = NULL;
	FOR_EACH (total, &profile->events) {
		if (total->kept.samples && chosen)
			put_format(&others, "%s%s", others.size ? ", " : "", total->event->name);
		else if (total->kept.samples)
			chosen = total->event;
	}
	if (chosen && others.size)
		add_warning(findings, "only %s was used; --event picks one of the others: %s", chosen->name,
			    buffer_string(&others));
	return chosen ? chosen->index : 0;
}

void profile_free(struct profile *profile)
{
	vector_free(&profile->stacks);
	vector_free(&profile->sample_runs);
	spool_free(&profile->spool);
	interner_free(&profile->contexts);
	FOR_EACH (event, &profile->events)
		map_free(&event->places);
	vector_free(&profile->events);
	map_free(&profile->thread_names);
	FOR_EACH (arena, &profile->arenas)
		arena_free(arena);
	vector_free(&profile->arenas);
	interner_free(&profile->texts);
	if (profile->own_frames)
		frames_free(profile->own_frames);
	free(profile->own_frames);
}
