/* Threads that sleep, wait for a lock, spin and compete for one CPU, and print how long each of those took. */
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))

enum { ROUNDS = 10, MILLISECOND = 1000000 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t is_held;

static long now(clockid_t clock)
{
	struct timespec time;
	clock_gettime(clock, &time);
	return time.tv_sec * 1000 * MILLISECOND + time.tv_nsec;
}

KEPT static long spin(long milliseconds)
{
	long start = now(CLOCK_MONOTONIC), end = now(CLOCK_THREAD_CPUTIME_ID) + milliseconds * MILLISECOND;
	while (now(CLOCK_THREAD_CPUTIME_ID) < end)
		for (volatile int i = 0; i < 20000; i++)
			continue;
	return now(CLOCK_MONOTONIC) - start;
}

KEPT static long nap(long milliseconds)
{
	long start = now(CLOCK_MONOTONIC);
	usleep(milliseconds * 1000);
	return now(CLOCK_MONOTONIC) - start;
}

KEPT static long wait_for_lock(void)
{
	long start = now(CLOCK_MONOTONIC);
	pthread_mutex_lock(&lock);
	pthread_mutex_unlock(&lock);
	return now(CLOCK_MONOTONIC) - start;
}

static void *run_locker(void *unused)
{
	long start = now(CLOCK_MONOTONIC), waited = 0;
	pthread_setname_np(pthread_self(), "locker");
	for (int round = 0; round < ROUNDS; round++) {
		pthread_barrier_wait(&is_held);
		waited += wait_for_lock();
		pthread_barrier_wait(&is_held);
	}
	printf("locker wait_for_lock %ld\nlocker life %ld\n", waited, now(CLOCK_MONOTONIC) - start);
	return NULL;
}

static void *run_rival(void *name)
{
	pthread_setname_np(pthread_self(), name);
	long spun = spin(200);
	printf("%s life %ld\n%s running %ld\n", (char *)name, spun, (char *)name, now(CLOCK_THREAD_CPUTIME_ID));
	return NULL;
}

static void hold_and_spin(void)
{
	long napped = 0, spun = 0;
	for (int round = 0; round < ROUNDS; round++) {
		pthread_mutex_lock(&lock);
		pthread_barrier_wait(&is_held);
		napped += nap(30);
		pthread_mutex_unlock(&lock);
		pthread_barrier_wait(&is_held);
		spun += spin(20);
	}
	printf("waits nap %ld\nwaits spin %ld\n", napped, spun);
}

int main(void)
{
	pthread_t threads[3];
	pthread_barrier_init(&is_held, NULL, 2);
	pthread_create(&threads[0], NULL, run_locker, NULL);
	hold_and_spin();
	pthread_join(threads[0], NULL);

	cpu_set_t one;
	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	sched_setaffinity(0, sizeof(one), &one);
	pthread_create(&threads[1], NULL, run_rival, "first");
	pthread_create(&threads[2], NULL, run_rival, "second");
	pthread_join(threads[1], NULL);
	pthread_join(threads[2], NULL);
	return 0;
}
