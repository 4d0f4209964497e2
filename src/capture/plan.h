/* What this machine can record, and the `perf record` command for it. */
#pragma once

#include "capture/request.h"

struct plan {
	bool is_trace; /* else perf writes samples to its standard output */
	const char *description;
	string_vector words; /* all but those that say whom to record */
	struct arena arena;
};

/* The plan starts zeroed. `path` is where perf is to write a trace. */
struct error *make_plan(const struct request *request, const char *path, struct plan *plan);
void plan_free(struct plan *plan);
/* The settings that a resolution stands for. */
void wanted_terms(const struct resolution *resolution, int terms[TERM_COUNT]);
