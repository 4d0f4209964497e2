/* Worker threads, and the ways in which they wait for each other. */
#pragma once

#include "base/common.h"

#include <pthread.h>
#include <stdatomic.h>

enum { MAX_THREADS = 256 };

/* How many threads to use when the user does not say. */
unsigned default_thread_count(void);
/* Runs `work(context, index)` on up to `count` threads, the caller's being index 0, and waits for them all. */
void run_on_threads(unsigned count, void (*work)(void *context, unsigned index), void *context);
/* Starts a thread that takes none of the program's signals. False if none can be had. */
bool start_helper(pthread_t *thread, void *(*work)(void *context), void *context);

/* Locks, spinning for a while first: waking a sleeping thread takes longer than most of our waits. */
void lock_eagerly(pthread_mutex_t *mutex);

/* Likewise if it `waits`; else false if another thread has the lock. */
static inline bool lock_if(pthread_mutex_t *mutex, bool waits)
{
	return waits ? lock_eagerly(mutex), true : pthread_mutex_trylock(mutex) == 0;
}

static inline void unlock_at(pthread_mutex_t **mutex)
{
	pthread_mutex_unlock(*mutex);
}

/* Holds `mutex` until the end of the scope. */
#define LOCK_SCOPE(mutex) \
	AUTO(unlock_at) __attribute__((unused)) pthread_mutex_t *locked_ = (lock_eagerly(mutex), mutex)

/* A count that threads can wait for, as when they act in the order of their numbers. Starts zeroed. */
struct turns {
	pthread_mutex_t mutex;
	pthread_cond_t changed;
	atomic_size_t current;
	size_t soonest_awaited; /* by a thread that sleeps */
};

/* Each waits until the count is at least `number`. The first spins for a while. */
void turn_wait(struct turns *turns, size_t number);
void turn_sleep(struct turns *turns, size_t number);
void turn_end(struct turns *turns);

/* Work that the first thread to need it does for all. Starts zeroed. */
struct once {
	atomic_bool done;
	pthread_mutex_t mutex;
};

/* True for the one caller that must do the work and then call once_end(). Others wait until it has. */
bool once_claim(struct once *once);
void once_end(struct once *once);

static inline bool once_begin(struct once *once)
{
	return unlikely(!atomic_load_explicit(&once->done, memory_order_acquire)) && once_claim(once);
}
