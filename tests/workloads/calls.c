/* Known call chains, in a thread with a name of its own, a forked child and the main thread. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static volatile long total;

void spin(int count)
{
	for (int i = 0; i < count; i++)
		total += i;
}

void heavy(void)
{
	spin(60000);
}

void light(void)
{
	spin(20000);
}

void recurse(int depth)
{
	if (depth)
		recurse(depth - 1);
	else
		spin(10000);
}

void read_clock(void)
{
	for (int i = 0; i < 4000; i++)
		total += time(NULL);
}

void *work(void *name)
{
	if (name)
		prctl(PR_SET_NAME, name);
	for (int i = 0; i < 150; i++) {
		heavy();
		light();
		recurse(3);
		read_clock();
	}
	return NULL;
}

__attribute__((noreturn)) void finish(void)
{
	exit(work(NULL) != NULL);
}

/* Its last instruction is a call, so the return address is the first of the next function. */
void end_with_call(void)
{
	finish();
}

int main(void)
{
	pthread_t thread;
	if (fork() == 0)
		finish();
	pthread_create(&thread, NULL, work, "helper thread");
	work(NULL);
	pthread_join(thread, NULL);
	return wait(NULL) < 0;
}
