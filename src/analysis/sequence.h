/*
 * A profile in the order of its recording. Whatever is numbered as it is met here gets the same number on every run,
 * however threads were scheduled.
 */
#pragma once

#include "analysis/profile.h"

#define SEQUENCE_DETAILS (BY_COMM | BY_PID | BY_TID | BY_STACK | WITH_ORDER)

enum code_kind {
	CODE_USER,
	CODE_KERNEL,
	CODE_JIT,
	CODE_INLINED,
	CODE_UNKNOWN,
	CODE_CUT,
	CODE_THREAD,
	CODE_OFF_CPU,
	CODE_KINDS
};

/* Frames that a person would not tell apart. The name of a thread is one too. */
struct function {
	const char *name, *binary;
	u64 kind;
};

/* Starts zeroed but for the first. */
struct sequence {
	const struct profile *profile;
	VECTOR(struct stack) stacks; /* each once, by their first samples */
	u32_vector places; /* of the profile's stacks among those */
	struct interner title_table;
	u32_vector titles; /* by frame: its place in that table */
	struct interner functions;
	u32_vector frame_functions, context_functions; /* places in those */
};

void build_sequence(struct sequence *sequence);
void sequence_free(struct sequence *sequence);

/* Goes through the kept samples, a run at a time. Starts zeroed but for the first. */
struct replay {
	const struct sequence *sequence;
	size_t next_run;
	sample_vector samples; /* their stacks are the sequence's */
};

/* False at the end. */
bool replay_next(struct replay *replay);
void replay_free(struct replay *replay);

/* For a loop over the stacks, whose frames lie all over memory. */
static inline void prefetch_stack_after(const struct sequence *sequence, const struct stack *stack)
{
	__builtin_prefetch(stack[MIN(8, vector_last(&sequence->stacks) - stack)].frames);
}

static inline const char *title_of(const struct sequence *sequence, u32 frame)
{
	return interned_bytes(&sequence->title_table, sequence->titles.items[frame]);
}

static inline const struct function *function_numbered(const struct sequence *sequence, u32 id)
{
	return interned_bytes(&sequence->functions, id);
}
