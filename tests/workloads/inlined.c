/* A chain of inlined calls, reached directly, through a signal handler, through qsort() or under a large frame. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#define KEPT __attribute__((noinline))
#define INLINED static inline __attribute__((always_inline))

static volatile long total;

INLINED void innermost(int i)
{
	total += (long)i * i;
}

INLINED void middle(void)
{
	for (int i = 0; i < 30000000; i++)
		innermost(i);
}

KEPT void outer(void)
{
	middle();
}

KEPT void handle(int signal)
{
	outer();
	total += signal;
}

KEPT int compare(const void *left, const void *right)
{
	outer();
	return memcmp(left, right, 1);
}

KEPT void with_large_frame(void)
{
	volatile char room[20000];
	for (size_t i = 0; i < sizeof(room); i++)
		room[i] = 1;
	outer();
	room[0] = 1;
}

int main(int argc, char **argv)
{
	if (argc > 1) {
		with_large_frame();
		return argv[1][0] == '!';
	}
	outer();
	signal(SIGUSR1, handle);
	raise(SIGUSR1);
	qsort((char[]){ 2, 1 }, 2, 1, compare);
	return 0;
}
