/* A machine whose steps are switch tables, called through pointers. It runs as many as its argument says. */
#include <stdio.h>
#include <stdlib.h>

#define KEPT __attribute__((noinline))

unsigned long cells[64];

static inline __attribute__((always_inline)) unsigned long stir(unsigned long value)
{
	if (value % 5 == 0)
		cells[value % 64]++;
	return value * 31 + 7;
}

KEPT static unsigned long rarely(unsigned long value)
{
	return value + (unsigned long)snprintf(NULL, 0, "%lu", value);
}

#define CASE(n, step)                         \
	case n:                               \
		cells[(n) + (step)] += value; \
		return stir(value ^ (value >> ((n) + (step))))

#define STEP(step)                                                 \
	KEPT static unsigned long step_##step(unsigned long value) \
	{                                                          \
		switch ((value >> 9) % 11) {                       \
			CASE(0, step);                             \
			CASE(1, step);                             \
			CASE(2, step);                             \
			CASE(3, step);                             \
			CASE(4, step);                             \
			CASE(5, step);                             \
			CASE(6, step);                             \
			CASE(7, step);                             \
			CASE(8, step);                             \
		}                                                  \
		return value % 64 ? value + 511 : rarely(value);   \
	}

STEP(1)
STEP(2)
STEP(3)
STEP(4)
STEP(5)
STEP(6)

static unsigned long (*const steps[])(unsigned long) = { step_1, step_2, step_3, step_4, step_5, step_6 };

KEPT unsigned long run_steps(long count)
{
	unsigned long value = 1;
	for (long i = 0; i < count; i++)
		value = steps[i % 6](value) + i;
	return value;
}

int main(int argc, char **argv)
{
	printf("%lu\n", run_steps(strtol(argv[1], NULL, 10)));
	return 0;
}
