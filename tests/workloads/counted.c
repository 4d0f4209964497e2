/* Programs whose calls can be counted. The first argument chooses one. */
#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noinline, noipa))

static _Thread_local volatile long total;
static volatile sig_atomic_t signals;
static jmp_buf outermost;

KEPT void leaf(long count)
{
	for (long i = 0; i < count; i++)
		total += i;
}

KEPT void tail_caller(long count)
{
	leaf(count);
}

KEPT void recurse(int depth)
{
	leaf(3000);
	if (depth > 1)
		recurse(depth - 1);
	total++;
}

KEPT void *work(void *count)
{
	pthread_setname_np(pthread_self(), "worker");
	for (long i = 0; i < *(long *)count; i++)
		tail_caller(3);
	return NULL;
}

KEPT void run_threads(long count)
{
	pthread_t threads[300];
	long calls = 1000;
	for (long i = 0; i < count; i++)
		pthread_create(&threads[i], NULL, work, &calls);
	if (!fork())
		_exit(work(&(long){ 500 }) != NULL);
	wait(NULL);
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

KEPT void handle(int signal)
{
	leaf(2);
	signals++;
}

KEPT void take_signals(void)
{
	signal(SIGALRM, handle);
	raise(SIGALRM);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 300 }, { 0, 300 } }, NULL);
	long calls = 0;
	for (void (*volatile call)(long) = tail_caller; signals < 50; calls++)
		call(1);
	setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, NULL);
	printf("%ld %d\n", calls, signals);
}

KEPT void after(void)
{
	total++;
}

/* The third of six frames is jumped back to. */
KEPT void jump_back(int depth)
{
	if (depth == 3 && setjmp(outermost)) {
		after();
	} else if (depth == 6) {
		longjmp(outermost, 1);
	} else {
		jump_back(depth + 1);
	}
	total++;
}

KEPT void magic_trace_stop_indicator(long first, long second)
{
	total += first + second; /* the line of the trigger */
}

KEPT void spin(double seconds)
{
	for (clock_t start = clock(); (double)(clock() - start) < seconds * CLOCKS_PER_SEC;)
		leaf(20000);
}

KEPT void before_hit(void)
{
	spin(0.03);
	total++;
}

KEPT void at_the_end(void)
{
	spin(0.15);
	total++;
}

KEPT void hit(long count)
{
	for (long i = 1; i <= count; i++) {
		before_hit();
		magic_trace_stop_indicator(i, 42);
		getppid();
		usleep(50000);
	}
	at_the_end();
	total++;
}

KEPT void take_steps(long count)
{
	for (long i = 0; i < count; i++) {
		tail_caller(100);
		recurse(3);
	}
	after();
}

int main(int argc, char **argv)
{
	long number = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
	if (!strcmp(argv[1], "threads"))
		run_threads(number);
	else if (!strcmp(argv[1], "recurse"))
		recurse((int)number);
	else if (!strcmp(argv[1], "signals"))
		take_signals();
	else if (!strcmp(argv[1], "jump"))
		jump_back(1);
	else if (!strcmp(argv[1], "hit"))
		hit(number);
	else if (!strcmp(argv[1], "steps"))
		take_steps(number);
	else if (!strcmp(argv[1], "load"))
		total += (long)((double (*)(double))dlsym(dlopen("libm.so.6", RTLD_NOW), "cbrt"))(27);
	else
		before_hit();
	if (!strcmp(argv[1], "crash"))
		*(volatile long *)number = 0; /* NOLINT(performance-no-int-to-ptr) */
	return (int)(!strcmp(argv[1], "exit") ? number : 0);
}
