#include "base/threads.h"

#include <sched.h>
#include <signal.h>

/* Past this, more threads only wait for the one that reads. */
enum { MOST_DEFAULT_THREADS = 8 };
/* Each try gives up the CPU, so a thread that shares one with the holder does not hold it up. */
enum { TRIES_BEFORE_SLEEP = 2000 };

unsigned default_thread_count(void)
{
	cpu_set_t allowed;
	if (sched_getaffinity(0, sizeof(allowed), &allowed) != 0)
		return MOST_DEFAULT_THREADS;
	return MIN(CPU_COUNT(&allowed), MOST_DEFAULT_THREADS);
}

struct thread {
	pthread_t handle;
	void (*work)(void *context, unsigned index);
	void *context;
	unsigned index;
};

static void *thread_main(void *argument)
{
	struct thread *thread = argument;
	thread->work(thread->context, thread->index);
	return NULL;
}

void run_on_threads(unsigned count, void (*work)(void *context, unsigned index), void *context)
{
	struct thread threads[MAX_THREADS];
	unsigned started = 1;
	for (; started < MIN(count, MAX_THREADS); started++) {
		struct thread *thread = &threads[started];
		*thread = (struct thread){ .work = work, .context = context, .index = started };
		if (pthread_create(&thread->handle, NULL, thread_main, thread) != 0)
			break;
	}
	work(context, 0);
	for (unsigned i = 1; i < started; i++)
		pthread_join(threads[i].handle, NULL);
}

bool start_helper(pthread_t *thread, void *(*work)(void *context), void *context)
{
	sigset_t all, old;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	int failure = pthread_create(thread, NULL, work, context);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	return !failure;
}

void lock_eagerly(pthread_mutex_t *mutex)
{
	for (int i = 0; i < TRIES_BEFORE_SLEEP; i++) {
		if (pthread_mutex_trylock(mutex) == 0)
			return;
		sched_yield();
	}
	pthread_mutex_lock(mutex);
}

void turn_sleep(struct turns *turns, size_t number)
{
	LOCK_SCOPE(&turns->mutex);
	while (turns->current < number) {
		turns->soonest_awaited = turns->soonest_awaited ? MIN(turns->soonest_awaited, number) : number;
		pthread_cond_wait(&turns->changed, &turns->mutex);
	}
}

void turn_wait(struct turns *turns, size_t number)
{
	for (int i = 0; i < TRIES_BEFORE_SLEEP; i++) {
		if (turns->current >= number)
			return;
		sched_yield();
	}
	turn_sleep(turns, number);
}

void turn_end(struct turns *turns)
{
	LOCK_SCOPE(&turns->mutex);
	if (++turns->current < turns->soonest_awaited)
		return;
	turns->soonest_awaited = 0;
	pthread_cond_broadcast(&turns->changed);
}

bool once_claim(struct once *once)
{
	lock_eagerly(&once->mutex);
	if (!once->done)
		return true;
	pthread_mutex_unlock(&once->mutex);
	return false;
}

void once_end(struct once *once)
{
	atomic_store_explicit(&once->done, true, memory_order_release);
	pthread_mutex_unlock(&once->mutex);
}
