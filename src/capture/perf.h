/* A running `perf record`. It has a process group of its own, so that it stops only when we say so or end. */
#pragma once

#include "capture/plan.h"

/* Starts zeroed. */
struct perf {
	int pid;
	int ended, output; /* readable when it has ended, and when it has samples */
	int control; /* a socket for commands and for their acknowledgements */
	int messages;
};

struct error *perf_start(struct perf *perf, const struct request *request, struct plan *plan, const int *pids,
			 size_t count);
void perf_command(const struct perf *perf, const char *command);
/* How many acknowledgements there are. Call when `control` is readable. */
size_t perf_take_answers(struct perf *perf);
void perf_ask_to_stop(const struct perf *perf);
/* Waits for its end. The error is in perf's own words. */
struct error *perf_finish(struct perf *perf, bool has_started);
void perf_free(struct perf *perf);
