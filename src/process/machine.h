/*
 * The recorded machine over time: what each thread was called, and what each process and the kernel had mapped.
 * The thread that reads applies records in time order. Others look at any moment that has been applied, through a
 * viewer. Nothing ends at EXIT, since samples can follow it; a reused id simply gets a new version at its FORK.
 */
#pragma once

#include "base/map.h"
#include "binary/catalog.h"
#include "binary/jitdump.h"
#include "process/history.h"
#include "process/space.h"

struct name_version {
	struct version version;
	const char *name; /* equal names are one pointer */
	bool is_known; /* else it is made from the thread's id */
};

struct space_version {
	struct version version;
	const struct mapping *space;
	const struct mapping *before_exec;
};

/* A jitdump whose later loads are yet to be applied. */
struct jit_log {
	u32 pid;
	struct binary *binary;
	const struct code_load *next, *end;
};

/* Starts zeroed but for `catalog`. */
struct machine {
	struct catalog *catalog;
	pthread_mutex_t mutex; /* for all that follows; the versions themselves need none */
	MAP(struct name_version *) threads;
	MAP(struct space_version *) processes;
	MAP(const char *) cgroups;
	VECTOR(struct jit_log) jit_logs;
	struct interner names;
	struct arena arena;
};

/* The kernel's space is kept like that of a process with this id. */
#define KERNEL_PID BIT(32)

void machine_apply(struct machine *machine, const struct perfsift_record *record, struct moment at);
/* Maps something from the beginning of time, before any record is applied. */
void machine_map(struct machine *machine, u64 pid, struct mapping mapping);
/* Maps the code that jitdumps have up to `time`. Needed only while there are `jit_logs`. */
void machine_advance(struct machine *machine, u64 time);
void machine_free(struct machine *machine);
/* Some version of that thread or process, to start a search from. */
const struct name_version *machine_thread(struct machine *machine, i32 tid);
const struct space_version *machine_process(struct machine *machine, u64 pid);
/* NULL if the recording does not say. */
const char *machine_cgroup(struct machine *machine, u64 id);
