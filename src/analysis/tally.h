/* One thread's part of a profile, while it is being counted. */
#pragma once

#include "analysis/labels.h"

/* A stack as a tally knows it: its context, the frame that it counts toward, and then its frames, innermost first. */
struct words {
	const u32 *items;
	size_t count;
};

/* What was made of the last sample of a thread. */
struct recent {
	u64 view_serial;
	const struct perfsift_event *event;
	i32 cpu;
	u32 context;
	u32_vector words; /* its stack, at the far end, so that a stack of another depth finds its callers in place */
};

/* What a frame has counted since it was last seen in another context. Most are only ever seen in one. */
struct running_count {
	u32 context;
	struct weight weight;
};

/* Starts zeroed but for the first three; the third only if it will see records. */
struct tally {
	struct profile *profile;
	unsigned details;
	struct labeller labeller;

	struct recent recent[VIEW_SLOTS];
	u32 alone[3]; /* the words of a sample that has no stack */
	struct interner contexts;
	VECTOR(struct running_count) running; /* by frame, for samples that have no stack */
	MAP(struct weight) flat; /* by context and frame, where those counts end up */
	struct interner stacks; /* as words */
	weight_vector weights;
	VECTOR(place_map) places; /* by event */

	VECTOR(struct interned) queued; /* the stacks of a batch's samples, which are looked up together */
	u32_vector queued_words;
	sample_vector samples; /* of the current run */
	VECTOR(struct sample_run) sample_runs;
	size_t stacks_in_runs;
};

/* Counts the samples of the worker's batch. */
void tally_batch(struct tally *tally, struct worker *worker);

/* These are for counting anything else. */
u32 tally_context(struct tally *tally, struct context context);
/* Of the worker's sample. Valid until the next call. */
struct words tally_words_of(struct tally *tally, struct worker *worker);
/* Returns the stack's number, for a kept sample. */
u32 tally_add(struct tally *tally, struct words words, struct weight weight);
/* WITH_ORDER, all that was added since the last run is the run of that number. */
void tally_end_run(struct tally *tally, size_t number);

/* The profile takes over the memory of the stacks. `worker` is NULL if the frames came from none. */
void merge_tally(struct tally *tally, struct worker *worker);
void tally_free(struct tally *tally);
