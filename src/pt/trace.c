#include "pt/trace.h"

#include "base/text.h"
#include "binary/kernel.h"
#include "format/tracing.h"

static struct lane_of_trace *lane_of(struct trace *trace, i32 cpu, i32 tid)
{
	bool is_per_cpu = trace->settings->is_per_cpu;
	u32 *number = map_at(&trace->lane_numbers, (u32)(is_per_cpu ? cpu : tid));
	if (!*number) {
		vector_push(&trace->lanes, (struct lane_of_trace){ is_per_cpu ? cpu : -1, is_per_cpu ? -1 : tid });
		*number = trace->lanes.count;
	}
	return &trace->lanes.items[*number - 1];
}

static void note_packets(struct trace *trace, const struct perfsift_auxtrace *aux, const struct stored *stored)
{
	struct lane_of_trace *lane = lane_of(trace, aux->cpu, aux->tid);
	struct extent extent = { 0, stored->offset + (aux->data.items - stored->bytes), aux->data.count, aux->offset,
				 aux->reference };
	if (!extent.size)
		return;
	if (trace->fd < 0) {
		extent.offset = spool_size(&trace->spool);
		spool_add(&trace->spool, aux->data.items, aux->data.count);
	}
	lane->tid = aux->tid;
	vector_push(&lane->extents, extent);
}

static void note_thread(struct trace *trace, const struct perfsift_record *record, i32 pid, i32 tid)
{
	if (pid >= 0)
		*map_at(&trace->pids, (u32)tid) = pid;
	if (!trace->settings->is_per_cpu || record->cpu < 0)
		return;
	struct lane_of_trace *lane = lane_of(trace, record->cpu, -1);
	const struct thread_change *last = lane->changes.count ? vector_last(&lane->changes) : NULL;
	u64 time = MAX(record->time, last ? last->time : 0);
	if (!last || last->id.tid != tid)
		vector_push(&lane->changes, (struct thread_change){ time, { pid, tid } });
}

static void note_switch(struct trace *trace, const struct perfsift_record *record)
{
	if (!(record->misc & PERF_RECORD_MISC_SWITCH_OUT))
		note_thread(trace, record, record->pid, record->tid);
	else if (record->type == PERFSIFT_SWITCH_CPU_WIDE)
		note_thread(trace, record, record->thread.pid, record->thread.tid);
}

/* Before the kernel had records for switches, perf used this tracepoint. */
static void note_sample(struct trace *trace, const struct perfsift_record *record)
{
	const struct perfsift_field *next = trace_field_named(record->event, "next_pid");
	if (next && equal(record->event->name, "sched:sched_switch"))
		note_thread(trace, record, -1, (i32)trace_field_integer(next, record->sample.raw, 0));
}

static perfsift_bytes keep(struct trace *trace, perfsift_bytes bytes)
{
	trace->longest_poke = MAX(trace->longest_poke, bytes.count);
	return (perfsift_bytes){ bytes.count ? arena_copy(&trace->arena, bytes.items, bytes.count) : NULL,
				 bytes.count };
}

void trace_note(struct trace *trace, const struct perfsift_record *record, const struct stored *stored)
{
	switch (record->type) {
	case PERFSIFT_AUXTRACE:
		note_packets(trace, &record->auxtrace, stored);
		break;
	case PERFSIFT_AUX:
		if (record->aux.flags & PERF_AUX_FLAG_TRUNCATED) {
			struct lane_of_trace *lane = lane_of(trace, record->cpu, record->tid);
			vector_push(&lane->losses,
				    (struct loss){ record->aux.offset + record->aux.size, record->time });
		}
		break;
	case PERFSIFT_ITRACE_START:
		note_thread(trace, record, record->thread.pid, record->thread.tid);
		break;
	case PERFSIFT_SWITCH:
	case PERFSIFT_SWITCH_CPU_WIDE:
		note_switch(trace, record);
		break;
	case PERFSIFT_SAMPLE:
		note_sample(trace, record);
		break;
	case PERFSIFT_COMM:
		*map_at(&trace->pids, (u32)record->comm.tid) = record->comm.pid;
		break;
	case PERFSIFT_FORK:
		*map_at(&trace->pids, (u32)record->task.tid) = record->task.pid;
		break;
	case PERFSIFT_TEXT_POKE:
		vector_push(&trace->pokes, (struct poke){ record->text_poke.address, record->time,
							  keep(trace, record->text_poke.old_bytes),
							  keep(trace, record->text_poke.new_bytes) });
		break;
	default:
		break;
	}
}

void trace_add_bare(struct trace *trace, u64 size)
{
	trace->is_bare = true;
	struct lane_of_trace *lane = lane_of(trace, -1, 0);
	vector_push(&lane->extents, (struct extent){ .size = size });
}

static void number_threads(struct trace *trace)
{
	MAP(u32) numbers = { 0 };
	FOR_EACH (lane, &trace->lanes) {
		if (!lane->changes.count)
			vector_push(&lane->changes, (struct thread_change){ .id = { -1, lane->tid } });
		FOR_EACH (change, &lane->changes) {
			const i32 *pid = map_find(&trace->pids, (u32)change->id.tid);
			if (change->id.pid < 0)
				change->id.pid = pid ? *pid : change->id.tid;
			u32 *number = map_at(&numbers, (u64)(u32)change->id.pid << 32 | (u32)change->id.tid);
			if (!*number) {
				vector_push(&trace->threads, change->id);
				*number = trace->threads.count;
			}
			change->thread = *number - 1;
		}
	}
	map_free(&numbers);
}

static int compare_pokes(const void *left, const void *right)
{
	return COMPARE(((const struct poke *)left)->address, ((const struct poke *)right)->address);
}

static int compare_lanes(const void *left, const void *right)
{
	const struct lane_of_trace *a = left, *b = right;
	return a->cpu != b->cpu ? COMPARE(a->cpu, b->cpu) : COMPARE(a->tid, b->tid);
}

void trace_finish(struct trace *trace)
{
	vector_sort(&trace->lanes, compare_lanes);
	vector_sort(&trace->pokes, compare_pokes);
	number_threads(trace);
	FOR_EACH (lane, &trace->lanes) {
		lane_join(trace, lane);
		FOR_EACH (stretch, &lane->stretches)
			trace->size += stretch->end - stretch->start;
	}
	if (trace->settings->is_per_cpu && !attr_has(&trace->settings->event->info.attr, ATTR_EXCLUDE_KERNEL))
		trace->switch_address = kernel_address_of(trace->machine->catalog, "__switch_to");
}

void trace_free(struct trace *trace)
{
	FOR_EACH (lane, &trace->lanes) {
		vector_free(&lane->extents);
		vector_free(&lane->stretches);
		vector_free(&lane->changes);
		vector_free(&lane->losses);
	}
	vector_free(&trace->lanes);
	map_free(&trace->lane_numbers);
	vector_free(&trace->threads);
	map_free(&trace->pids);
	vector_free(&trace->pokes);
	spool_free(&trace->spool);
	arena_free(&trace->arena);
}
