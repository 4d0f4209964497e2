#include "analysis/sched/threads.h"
#include "format/tracing.h"

static struct sched_thread *new_thread(struct sched_threads *threads, i32 tid)
{
	struct sched_thread *thread = ARENA_NEW(&threads->arena, struct sched_thread);
	*thread = (struct sched_thread){ threads->all.count, -1, tid, -1, .cpu = -1 };
	vector_push(&threads->all, thread);
	return thread;
}

static struct sched_thread *idle_thread(struct sched_threads *threads, i32 cpu)
{
	struct sched_thread **idle = map_at(&threads->idle, (u64)cpu + 1);
	if (unlikely(!*idle)) {
		*idle = new_thread(threads, 0);
		**idle = (struct sched_thread){ (*idle)->index, .name = intern_string(&threads->names, "<idle>"),
						.is_idle = true, .cpu = cpu };
	}
	return *idle;
}

struct sched_thread *find_recorded_thread(struct sched_threads *threads, i32 tid, i32 cpu)
{
	if (!tid)
		return idle_thread(threads, cpu);
	struct sched_thread **thread = map_at(&threads->by_recorded_id, (u32)tid);
	if (!*thread)
		*thread = new_thread(threads, tid);
	return *recent_thread(threads, tid) = *thread;
}

struct sched_thread *forked_thread(struct sched_threads *threads, const struct perfsift_task *task)
{
	const char *name = recorded_thread(threads, task->parent_pid, task->parent_tid, -1)->name;
	struct sched_thread *thread = recorded_thread(threads, task->pid, task->tid, -1);
	if (thread->state || thread->has_exited)
		thread = *map_at(&threads->by_recorded_id, (u32)task->tid) = new_thread(threads, task->tid);
	*recent_thread(threads, task->tid) = NULL;
	thread->pid = task->pid;
	thread->parent = task->parent_tid;
	thread->name = task->parent_tid ? name : NULL;
	return thread;
}

ALWAYS_INLINE struct sched_thread *thread_of_kernel(struct sched_threads *threads, i32 tid, i32 cpu)
{
	if (likely(!threads->is_in_container) || !tid)
		return recorded_thread(threads, -1, tid, cpu);
	struct sched_thread **thread = map_at(&threads->by_kernel_id, (u32)tid);
	return *thread = *thread ? *thread : new_thread(threads, tid);
}

/* Until a thread hits a tracepoint itself, what was heard of it under the kernel's id is kept apart. */
static void join_ids(struct sched_threads *threads, i32 kernel_id, struct sched_thread *thread)
{
	struct sched_thread **known = map_at(&threads->by_kernel_id, (u32)kernel_id);
	if (*known && (*known)->pid < 0 && (*known)->state && thread->state != STATE_RUNNING) {
		thread->state = (*known)->state;
		thread->since = MAX(thread->since, (*known)->since);
		thread->cpu = (*known)->cpu;
		thread->turn = (*known)->turn;
		(*known)->state = STATE_NONE;
	}
	*known = thread;
}

struct sched_thread *current_thread(struct sched_threads *threads, const struct sched_format *format,
				    const struct perfsift_record *record)
{
	i32 kernel_id = (i32)sched_number(format, record, SCHED_CURRENT);
	/* A thread from outside the container is 0 there, and one that is exiting is -1. */
	threads->is_in_container |= record->tid >= 0 && record->tid != kernel_id;
	if (record->tid <= 0)
		return thread_of_kernel(threads, kernel_id, record->cpu);
	struct sched_thread *thread = recorded_thread(threads, record->pid, record->tid, record->cpu);
	if (unlikely(threads->is_in_container))
		join_ids(threads, kernel_id, thread);
	return thread;
}

struct sched_thread *traced_thread(struct sched_threads *threads, const struct sched_format *format,
				   const struct perfsift_record *record, enum sched_field id)
{
	struct sched_thread *thread = thread_of_kernel(threads, (i32)sched_number(format, record, id), record->cpu);
	if (unlikely(!thread->name)) {
		perfsift_bytes name = trace_field_bytes(format->fields[id + 1], record->sample.raw);
		thread->name = intern_copy(&threads->names, name.count ? name.items : (const u8 *)"", name.count);
	}
	return thread;
}

const char *name_of_thread(struct sched_threads *threads, const struct sched_thread *thread)
{
	AUTO_FREE char *made_up = thread->name ? NULL : format_string(":%d", thread->tid);
	return made_up ? intern_string(&threads->names, made_up) : thread->name;
}

void sched_threads_free(struct sched_threads *threads)
{
	vector_free(&threads->all);
	map_free(&threads->by_recorded_id);
	map_free(&threads->by_kernel_id);
	map_free(&threads->idle);
	interner_free(&threads->names);
	arena_free(&threads->arena);
}
