/* What `run` and `attach` are asked to record, and what came of it. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/vector.h"

enum { UNSET = -1 };

/* Intel PT's settings by the names that perf has for them. */
enum pt_term { TERM_CYC, TERM_CYC_THRESH, TERM_MTC, TERM_MTC_PERIOD, TERM_NORETCOMP, TERM_PSB_PERIOD, TERM_COUNT };
static const char *const pt_term_names[] = { "cyc", "cyc_thresh", "mtc", "mtc_period", "noretcomp", "psb_period" };

struct resolution {
	enum { RESOLUTION_NORMAL, RESOLUTION_LOW, RESOLUTION_HIGH, RESOLUTION_CUSTOM, RESOLUTION_SAMPLE } level;
	int terms[TERM_COUNT]; /* for a custom one; each may be UNSET */
	u64 frequency;
};

enum call_graph { GRAPH_BEST, GRAPH_LBR, GRAPH_DWARF, GRAPH_FP };

struct request {
	char **command; /* or else: */
	VECTOR(int) pids;
	const char *directory;
	const char *recording; /* where an emulated one goes, if not there */
	const char *trigger;
	string_vector events;
	u64 snapshot_size; /* 0 for the default */
	struct resolution resolution;
	enum call_graph call_graph;
	bool is_multi_snapshot, is_multi_thread, is_full, wants_sampling;
	bool includes_kernel, is_kernel_only;
	bool is_emulated, wants_branch_stacks;
	u64 branch_period;
	bool prints_commands;
	void (*say)(const char *message); /* to the user, at once */
};

/* Starts zeroed. */
struct capture {
	string_vector recordings;
	const char *root; /* of the process, if that is not ours */
	int root_fd, namespace_fd;
	int child; /* that may be running still */
	int status; /* of the program, as a shell gives it */
	struct arena arena;
};

void tell(const struct request *request, const char *format, ...) PRINTF(2);
/* Each leaves the recordings in the request's directory. */
struct error *record_with_perf(const struct request *request, struct capture *capture);
struct error *record_emulated(const struct request *request, struct capture *capture);
/* False if it is still running and `wait` is not set. */
bool reap_child(struct capture *capture, bool wait);
/* Waits for the program, and frees all. Returns its status. */
int capture_finish(struct capture *capture);
