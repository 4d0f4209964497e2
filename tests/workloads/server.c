/* The program of the manual's examples. With an argument it goes on for some seconds. */
#include <stdlib.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))

static volatile long total;

KEPT void handle_timeout(void)
{
	total++;
}

KEPT void log_slow_request(void)
{
	total--;
}

int main(int argc, char **argv)
{
	for (int round = 0; round < (argc > 1 ? 300 : 10); round++) {
		for (long i = 0; i < 3000000; i++)
			total += i % 3 ? i : -i;
		usleep(10000);
		if (round % 10 == 9) {
			handle_timeout();
			log_slow_request();
		}
	}
	return 0;
}
