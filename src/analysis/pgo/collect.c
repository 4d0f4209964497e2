#include "analysis/pgo/collect.h"

#include "base/text.h"
#include "binary/identity.h"
#include "binary/kernel.h"

/* Addresses of one process that are all in one target, or all in none. */
struct reach {
	const struct mapping *space;
	u64 start, size;
	u64 slide; /* an address less this is the linked one */
	struct counter *counter; /* NULL for none */
};

/* One worker's, for one target. */
struct counter {
	struct tallies counts;
	u64 samples, last_sample;
};

struct job {
	struct collection *collection;
	struct targets *targets;
	pthread_mutex_t mutex;
	VECTOR(bool) seen_events;
};

enum { REACH_BITS = 8 };
enum event_use { UNSEEN, SEEN, SEEN_LOADS };

struct collector {
	struct job *job;
	struct worker *worker;
	struct counter *counters;
	struct reach reaches[1 << REACH_BITS];
	VECTOR(struct pt_event) last_branches; /* by the trace's threads */
	VECTOR(enum event_use) events;
	u64 samples, samples_with_branches;
};

/* A place in a target, or with no counter, outside them all. */
struct spot {
	struct counter *counter;
	u64 address;
};

void collection_ask_for_trace(struct itrace *itrace)
{
	static const struct pt_wants wants = { 1 << PT_BRANCH | 1 << PT_RESUME, PERFSIFT_BRANCH };
	*itrace = (struct itrace){ wants.kinds, .raw = &wants };
}

static bool is_target(struct job *job, struct target *target, const struct binary *binary)
{
	const struct perfsift_build_id *recorded = &binary->identity.build_id, *own = &target->image->file->build_id;
	const char *name = base_name(target->path),
		   *rest = starts_with(binary->name, name) ? binary->name + strlen(name) : "?";
	bool has_its_name = target->is_kernel ? binary->kind == &kernel_kind :
						binary->kind == &program_kind && (!*rest || equal(rest, " (deleted)"));
	bool has_its_id = recorded->size && same_build_id(recorded, own);
	bool is_it = has_its_id || (has_its_name && (!recorded->size || job->collection->ignores_build_ids));
	LOCK_SCOPE(&job->mutex);
	target->was_mapped |= is_it;
	if (has_its_name && !is_it)
		target->rival_id = *recorded;
	return is_it;
}

/* Narrows the reach to a segment of the target. */
static bool find_slide(const struct target *target, const struct mapping *mapping, u64 address, struct reach *reach)
{
	const struct binary *binary = mapping->binary;
	u64 anchor = binary->anchor;
	if (target->is_kernel) {
		bool is_placed =
			!anchor || elf_symbol_address(&target->image->symbols, kernel_anchor_name(binary), &anchor);
		reach->slide = binary->anchor - anchor;
		return is_placed;
	}
	struct probe probe = { address - mapping->bias, address - mapping->start, mapping->end - address - 1 };
	bool is_loaded = elf_offset_to_address(target->image->file, &probe);
	*reach = (struct reach){ reach->space, address - probe.back, probe.back + probe.ahead + 1,
				 address - probe.address };
	return is_loaded;
}

static __attribute__((noinline)) void find_reach(struct collector *collector, const struct mapping *space, u64 address,
						 struct reach *reach)
{
	const struct mapping *mapping = space_find(space, address);
	*reach = (struct reach){ space, mapping ? mapping->start : address,
				 mapping ? mapping->end - mapping->start : 1 };
	for (size_t i = 0; mapping && i < collector->job->targets->all.count && !reach->counter; i++) {
		struct target *target = &collector->job->targets->all.items[i];
		if (is_target(collector->job, target, mapping->binary) && find_slide(target, mapping, address, reach))
			reach->counter = &collector->counters[i];
	}
}

ALWAYS_INLINE struct spot spot_at(struct collector *collector, u64 address)
{
	const struct view *view = collector->worker->view;
	const struct mapping *space = address >> 63 ? view->kernel : view->user;
	struct reach *reach = &collector->reaches[cache_slot((address >> 16) + (uintptr_t)space, REACH_BITS)];
	if (unlikely(reach->space != space || address - reach->start >= reach->size))
		find_reach(collector, space, address, reach);
	return (struct spot){ reach->counter, address - reach->slide };
}

ALWAYS_INLINE void count_in(struct collector *collector, struct counter *counter, struct leap leap)
{
	tally(&counter->counts.leaps, leap);
	counter->samples += counter->last_sample != collector->samples;
	counter->last_sample = collector->samples;
}

ALWAYS_INLINE void count_branch(struct collector *collector, struct spot from, struct spot to, struct spot end,
				bool is_mispredicted)
{
	if (to.counter)
		count_in(collector, to.counter,
			 (struct leap){ from.counter == to.counter ? from.address : 0, to.address,
					end.counter == to.counter ? end.address : 0, 1, is_mispredicted });
	if (from.counter && from.counter != to.counter)
		count_in(collector, from.counter, (struct leap){ from.address, 0, 0, 1, is_mispredicted });
}

/* The newest branch comes first. An interrupt's way into the kernel and back is no branch of the program's. */
static void count_branch_stack(struct collector *collector, const struct perfsift_sample *sample)
{
	struct spot end = { 0 };
	FOR_EACH (branch, &sample->branches) {
		if (unlikely((branch->from | branch->to) >> 63) && !collector->job->collection->keeps_kernel_branches)
			continue;
		struct spot from = spot_at(collector, branch->from);
		count_branch(collector, from, spot_at(collector, branch->to), end, branch->flags & 1);
		end = from;
	}
	collector->samples_with_branches += sample->branches.count != 0;
}

static bool counts_loads(struct collector *collector, const struct perfsift_event *event)
{
	vector_extend_to(&collector->events, event->index + 1);
	if (unlikely(collector->events.items[event->index] == UNSEEN))
		collector->events.items[event->index] =
			strstr(event->name, "mem-loads") && event->attr.sample_type & PERF_SAMPLE_ADDR ? SEEN_LOADS :
													 SEEN;
	return collector->events.items[event->index] == SEEN_LOADS && collector->job->collection->wants_loads;
}

static void count_sample(struct collector *collector)
{
	const struct perfsift_record *record = collector->worker->record;
	bool is_plain = collector->job->collection->wants_plain_samples,
	     is_load = counts_loads(collector, record->event);
	struct spot spot = is_plain || is_load ? spot_at(collector, record->sample.ip) : (struct spot){ 0 };
	collector->samples++;
	if (!is_plain)
		count_branch_stack(collector, &record->sample);
	if (spot.counter && is_plain)
		count_in(collector, spot.counter, (struct leap){ .to = spot.address, .count = 1 });
	else if (spot.counter)
		tally(&spot.counter->counts.loads,
		      ((struct leap){ spot.address, record->sample.addr - (record->sample.ip - spot.address),
				      .count = 1 }));
}

/* A branch counts once the next one says how far the code after it ran. An interrupt that comes back is passed over. */
static void count_traced(struct collector *collector, const struct pt_event *event)
{
	struct worker *worker = collector->worker;
	const struct trace *trace = &worker->session->synthesizer->trace;
	struct perfsift_thread_id id = trace->threads.items[event->thread];
	vector_extend_to(&collector->last_branches, trace->threads.count);
	struct pt_event *last = &collector->last_branches.items[event->thread];
	const unsigned far =
		PERFSIFT_ASYNC | PERFSIFT_SYSCALL | PERFSIFT_INTERRUPT | PERFSIFT_TRACE_BEGIN | PERFSIFT_TRACE_END;
	if (event->kind == PT_BRANCH && !collector->job->collection->keeps_kernel_branches &&
	    (event->flags & far || event->from >> 63))
		return;
	worker->view = view_at(&worker->viewer, id.pid, id.tid, moment_of_trace(trace->settings, event->time));
	const struct filter *filter = &worker->session->options.filter;
	if (last->from && filter_passes_thread(filter, id.pid, id.tid, worker->view->comm) &&
	    passes_intervals(&filter->times, last->time)) {
		collector->samples_with_branches = ++collector->samples;
		count_branch(collector, spot_at(collector, last->from), spot_at(collector, last->to),
			     event->kind == PT_BRANCH ? spot_at(collector, event->from) : (struct spot){ 0 }, false);
	}
	*last = event->kind == PT_BRANCH ? *event : (struct pt_event){ 0 };
}

static void merge_counts(struct collector *collector)
{
	struct job *job = collector->job;
	LOCK_SCOPE(&job->mutex);
	job->collection->samples += collector->samples;
	job->collection->samples_with_branches += collector->samples_with_branches;
	vector_extend_to(&job->seen_events, collector->events.count);
	for (size_t i = 0; i < collector->events.count; i++)
		job->seen_events.items[i] |= collector->events.items[i] != UNSEEN;
	for (size_t i = 0; i < job->targets->all.count; i++) {
		struct target *target = &job->targets->all.items[i];
		struct counter *counter = &collector->counters[i];
		target->samples += counter->samples;
		if (map_count(&counter->counts.leaps) > map_count(&target->counts.leaps))
			SWAP(counter->counts, target->counts);
		FOR_EACH_SLOT (slot, &counter->counts.leaps)
			tally(&target->counts.leaps, slot->value);
		FOR_EACH_SLOT (slot, &counter->counts.loads)
			tally(&target->counts.loads, slot->value);
		tallies_free(&counter->counts);
	}
}

static bool has_enough(const struct collector *collector)
{
	const struct collection *collection = collector->job->collection;
	return collection->most_samples && collection->samples + collector->samples >= collection->most_samples;
}

static void count_batches(void *context, struct worker *worker)
{
	struct job *job = context;
	AUTO_FREE struct counter *counters = NEW_ARRAY(struct counter, job->targets->all.count);
	AUTO_FREE struct collector *collector = NEW(struct collector);
	*collector = (struct collector){ job, worker, counters };
	const struct synthesizer *synthesizer = worker->session->synthesizer;
	while (!has_enough(collector) && worker_next_batch(worker)) {
		if (synthesizer && synthesizer->itrace.raw) {
			FOR_EACH (made, &worker->share.synthesis.all)
				if (made->event.kind != MADE_RECORD && !has_enough(collector))
					count_traced(collector, &made->event);
			continue;
		}
		while (!has_enough(collector) && worker_next_sample(worker))
			count_sample(collector);
	}
	merge_counts(collector);
	vector_free(&collector->last_branches);
	vector_free(&collector->events);
}

struct error *collect(struct collection *collection, struct session *session, struct targets *targets)
{
	struct job job = { collection, targets };
	FOR_EACH (target, &targets->all)
		collection->keeps_kernel_branches |= target->is_kernel;
	/* These go by the order of the samples. */
	bool is_ordered = collection->most_samples || (session->synthesizer && session->synthesizer->itrace.raw);
	struct error *error = is_ordered ? session_run_alone(session, count_batches, &job) :
					   session_run(session, false, count_batches, &job);
	for (size_t i = 0; i < job.seen_events.count; i++)
		if (job.seen_events.items[i])
			intern_string(&collection->events, session->recording->events.list[i]->info.name);
	vector_free(&job.seen_events);
	return error;
}

struct error *explain_empty_target(const struct collection *collection, const struct target *target,
				   const char *recording)
{
	if (target->samples)
		return NULL;
	if (collection->samples && !collection->wants_plain_samples && !collection->samples_with_branches)
		return error_new("%s: its samples have no branch stacks; add -nl to use them as they are, or record "
				 "with -j any,u or run --emulate --branch-stacks",
				 recording);
	if (target->rival_id.size && !target->was_mapped)
		return error_new("%s: it has build id %s, but the one in %s had %s; give the very file that ran, or "
				 "--ignore-build-id if the code is the same",
				 target->path,
				 target->image->file->build_id.size ?
					 build_id_text(&target->image->file->build_id).text :
					 "none",
				 recording, build_id_text(&target->rival_id).text);
	if (!collection->samples)
		return error_new("%s: no samples were found, or the filters match none", recording);
	return error_new("%s: none of the %" PRIu64
			 " samples of %s is in it; `perfsift report --sort dso` shows where they are",
			 target->path, collection->samples, recording);
}
