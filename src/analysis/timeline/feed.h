/* Turns one recording into steps, samples and marks for a timeline. */
#pragma once

#include "analysis/sched/scheduler.h"
#include "analysis/timeline/timeline.h"

/* A step to an address, but for its time and its move. */
struct destination {
	const struct mapping *space;
	struct step step;
};

enum { DESTINATION_BITS = 13 };

/* Starts zeroed but for the first two. */
struct feed {
	struct timeline *timeline;
	struct worker *worker;
	u32_vector functions; /* by frame */
	VECTOR(struct row *) rows; /* by the trace's threads */
	const struct perfsift_event *main_event; /* whose samples make the stacks, if there is no trace */
	bool has_chosen_event;
	open_frame_vector frames;
	u32 gaps[PT_ERROR_LIMIT];
	struct scheduler scheduler;
	bool has_switches;
	VECTOR(struct scheduled {
		struct row *states;
		const char *name; /* that `function` was made for */
		u32 function; /* on the rows of CPUs */
	}) scheduled; /* by the scheduler's threads */
	MAP(struct row *) cpus;
	u32 state_functions[STATE_UNKNOWN + 2];

	bool has_traps;
	struct destination *destinations; /* by a hash of the address */
};

u32 describe_function(struct feed *feed, u32 id, struct call call);
/* The thread stopped running then, and its last function is not to blame for what follows. */
void end_sample(struct row *row, u64 time);
/* For the worker's current sample. */
void feed_sample(struct feed *feed);
/* For its current record of any type, or NULL at the end. */
void feed_scheduler(struct feed *feed, const struct perfsift_record *record);
void feed_event(struct feed *feed, const struct made *made);

/* `call` is in the frame, as the worker's view has it. */
ALWAYS_INLINE u32 function_of(struct feed *feed, u32 frame, struct call call)
{
	return likely(frame < feed->functions.count && feed->functions.items[frame]) ?
		       feed->functions.items[frame] :
		       describe_function(feed, frame, call);
}
