/* A recording boiled down to its distinct stacks and their weights. Reports and exports are all made from this. */
#pragma once

#include "analysis/findings.h"
#include "base/spool.h"
#include "stack/worker.h"

/* What keeps samples apart, besides their event and their function. */
enum detail {
	BY_COMM = 1,
	BY_PID = 2,
	BY_TID = 4,
	BY_CPU = 8,
	BY_STACK = 16,
	BY_LINE = 32,
	/* These keep nothing apart. The second needs the first. */
	WITH_ORDER = 64,
	WITH_SAMPLES = 128,
	WITH_PLACES = 256, /* where in its function each sample was. Not with those two */
	/* These count how long threads spent, in place of the recording's events. Not with WITH_PLACES. */
	OF_OFF_CPU_TIME = 512,
	OF_WALL_TIME = 1024,
	/* A stack has only the innermost of the frames at one address, whose `caller` leads to the others. Its `self`
	   may lack its line. */
	WITH_FOLDED_INLINES = 2048,
};

/* Members that were not asked for are 0. */
struct context {
	const char *comm;
	const char *labels; /* a value for each of the profile's labels, each with its NUL */
	u32 event;
	i32 pid, tid, cpu;
};

struct stack {
	u32 context;
	u32 self; /* the frame in which the samples were taken */
	const u32 *frames; /* innermost first; just `self` if there is no more */
	u32 depth;
	u32 hash; /* of the frames */
	struct weight weight;
};

typedef VECTOR(struct stack) stack_vector;

struct kept_sample {
	u64 time, period, address;
	u32 stack;
	i32 cpu;
};

typedef VECTOR(struct kept_sample) sample_vector;

/* One batch of the recording. */
struct sample_run {
	const struct kept_sample *held; /* WITH_SAMPLES, unless they are in the profile's spool: see read_run() */
	u64 spooled_at;
	size_t sample_count;
	u64 first_time, last_time; /* of those samples, or of what they last for */
	u32 first_stack; /* what their `stack` counts from */
	u32 first_new, end_of_new; /* counted likewise: the stacks that its worker had not met before */
};

/* By a frame in the upper half, and an offset from its start in the lower. */
typedef MAP(struct weight) place_map;

struct event_total {
	const struct perfsift_event *event;
	struct weight kept;
	struct weight passed_over; /* by filters on threads and functions */
	bool has_stacks;
	place_map places;
};

/* The numbering of contexts, stacks and frames depends on how threads were scheduled. Order results by name. */
struct profile {
	perfsift_strings labels; /* what else keeps samples apart: see labels.h */
	const char *name; /* of what was read */
	const struct frames *frames;
	bool has_times; /* its kept samples are in order, and on one clock */
	bool has_durations; /* each of them lasts for its period */
	u64 lost_samples;
	stack_vector stacks; /* equal ones may appear several times */
	VECTOR(struct sample_run) sample_runs; /* WITH_ORDER */
	size_t memory_limit; /* for their samples; 0 for the default */
	atomic_size_t kept_size;
	struct spool spool; /* the samples past that limit */
	struct interner contexts;
	VECTOR(struct event_total) events;
	/* The last name of each thread, if BY_PID or BY_TID. */
	MAP(const char *) thread_names;

	pthread_mutex_t mutex; /* while it is counted */
	VECTOR(struct arena) arenas;
	struct interner texts;
	struct frames *own_frames; /* if they are no session's */
};

/* Runs the session to its end. `profile` starts zeroed but for `labels` and `memory_limit`, and points into the
 * session. */
struct error *build_profile(struct session *session, unsigned details, struct profile *profile,
			    struct findings *findings);
/* Events are never summed, so the first that has samples is taken. */
size_t choose_event(const struct profile *profile, struct findings *findings);
void profile_free(struct profile *profile);
/* Fails if samples could not be spooled. */
struct error *check_spool(const struct profile *profile);
/* Replaces `samples` with the run's. */
void read_run(const struct profile *profile, const struct sample_run *run, sample_vector *samples);

static inline const struct context *context_of(const struct profile *profile, const struct stack *stack)
{
	return interned_bytes(&profile->contexts, stack->context);
}
