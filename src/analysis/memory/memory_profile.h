/* Where memory accesses were slow: tables by any keys, or the accesses themselves for a page. */
#pragma once

#include "analysis/distribution.h"
#include "analysis/memory/access.h"

/* The CPUs or the threads that touched a cache line. */
struct users {
	u32 count;
	i32 first; /* the others are in their table's map */
};

struct access_totals {
	u64 timed, latency, longest;
	struct users cpus, threads; /* counted only by cache line */
	u64 modified_hits; /* the line was taken from another CPU, which had written to it */
};

struct memory_table {
	struct breakdown breakdown;
	VECTOR(struct access_totals) totals; /* by group */
	struct distributions latencies;
	MAP(bool) users; /* by group, and CPU or thread */
};

struct kept_access {
	u64 time, latency, cost;
	u32 event, names[MEMORY_KEYS]; /* those of the keys that are wanted */
};

/* Starts zeroed. */
struct memory_profile {
	VECTOR(struct memory_table) tables;
	struct chosen_keys kept_keys; /* if there are any, accesses are kept */
	VECTOR(struct kept_access) kept;
	unsigned thinning; /* about one access in 2 to this power is kept */
	struct namer namer;
	u64 count;
	bool has_latency, has_sources, has_cpus;
};

/* `keys` is as for --sort. */
struct error *add_memory_table(struct memory_profile *profile, const char *keys);
/* Runs the session to its end, and adds to what was counted before. */
struct error *count_accesses(struct memory_profile *profile, struct session *session);
/* Call it once for a table. For `most_rows`, 0 is all. */
void tabulate_accesses(struct memory_profile *profile, struct memory_table *table, double least_percent,
		       size_t most_rows, sheet_vector *sheets);
void memory_profile_free(struct memory_profile *profile);
