/* A target's counts as BOLT wants them: by function and offset, and with the edges along which code ran straight on. */
#pragma once

#include "analysis/pgo/outline.h"

struct location {
	const char *name; /* NULL outside all functions */
	u64 offset;
};

struct edge {
	struct location from, to; /* a plain sample has only the second */
	u64 count, mispredicts;
};

typedef VECTOR(struct edge) edge_vector;

/* Starts zeroed. The names are the outline's. */
struct edges {
	edge_vector code, loads; /* each sorted, with no two alike */
	u64 functions; /* that have something */
	u64 runs, lost_runs; /* of straight code, and those that could not be followed */
	u64 functions_with_lost_runs;
};

void find_edges(struct outline *outline, bool are_plain_samples, struct edges *edges);
void edges_free(struct edges *edges);
