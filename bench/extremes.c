/* Programs of unusual shapes. Usage: extremes processes|threads|sleepers|deep SIZE */
#include <pthread.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void spin(long steps)
{
	for (volatile long i = 0; i < steps; i++)
		continue;
}

static void start_processes(long count)
{
	char *words[] = { "sort", "/dev/null", NULL };
	for (pid_t child; count-- && posix_spawnp(&child, words[0], NULL, NULL, words, NULL) == 0;)
		wait(NULL);
}

static void *work(void *unused)
{
	spin(5000000);
	return NULL;
}

static void *doze(void *unused)
{
	for (int i = 0; i < 300; i++) {
		spin(2000);
		usleep(100);
	}
	return NULL;
}

static void start_threads(long count, void *(*start)(void *))
{
	pthread_t *threads = calloc(count, sizeof(*threads));
	for (long i = 0; i < count; i++)
		pthread_create(&threads[i], NULL, start, NULL);
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	free(threads);
}

/* Each descent takes its own way through two functions, so that few stacks are alike. */
static void go_right(int depth, unsigned long way);

static void go_left(int depth, unsigned long way)
{
	spin(300);
	if (depth)
		(way >> 63 ? go_left : go_right)(depth - 1, way * 6364136223846793005 + 1);
}

static void go_right(int depth, unsigned long way)
{
	go_left(depth ? depth - 1 : 0, way);
}

int main(int argc, char **argv)
{
	long size = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
	if (size && strcmp(argv[1], "processes") == 0)
		start_processes(size);
	else if (size && strcmp(argv[1], "threads") == 0)
		start_threads(size, work);
	else if (size && strcmp(argv[1], "sleepers") == 0)
		start_threads(size, doze);
	for (long round = 0; round < size && strcmp(argv[1], "deep") == 0; round++)
		go_left(1000, round);
	return !size;
}
