/*
 * Takes a flow through its code. This is the inner loop, so it is all inline, and each function takes `samples` as a
 * constant: whether instructions are sampled.
 */
#pragma once

#include "pt/place.h"

/* Adds the error, and looks for a place to go on from. Returns NULL. */
const struct block_of_code *flow_fail(struct flow *flow, enum pt_error error, u64 address, const u8 *packet);
/* Counts the first `count` instructions of the block, and samples those that are due. One at a branch is left due. */
void flow_sample(struct flow *flow, const struct block_of_code *block, unsigned count, const u8 *packet);
void flow_add_due_sample(struct flow *flow, u64 from, unsigned flags);

ALWAYS_INLINE u64 branch_address(const struct flow *flow, const struct block_of_code *block)
{
	return flow->bias + block->offset + block->size - block->last_size;
}

ALWAYS_INLINE void execute(struct flow *flow, const struct block_of_code *block, const u8 *packet, bool samples)
{
	if (samples && flow->instructions + block->count >= flow->unsampled_until)
		flow_sample(flow, block, block->count, packet);
	else
		flow->instructions += block->count;
}

ALWAYS_INLINE void push_return(struct flow *flow, const struct block_of_code *call)
{
	flow->returns[flow->return_top++ % RETURN_STACK_SIZE] = (struct pending_return){ call, flow->bias };
	flow->return_count += flow->return_count < RETURN_STACK_SIZE;
}

/* NULL if there is none. */
ALWAYS_INLINE const struct pending_return *pop_return(struct flow *flow)
{
	if (unlikely(!flow->return_count))
		return NULL;
	flow->return_count--;
	return &flow->returns[--flow->return_top % RETURN_STACK_SIZE];
}

/* The branch at `from`, which ends `block`, has led to `next`. */
ALWAYS_INLINE void note_branch(struct flow *flow, const struct block_of_code *block, u64 from,
			       const struct block_of_code *next, bool is_taken, bool samples)
{
	if (samples && flow->is_sample_due)
		flow_add_due_sample(flow, from, block->flags | flow->transaction);
	if (unlikely(block->is_wanted & is_taken))
		flow_add(flow, PT_BRANCH, from, flow->bias + next->offset, block->flags | flow->transaction,
			 block->last_size);
}

/* Leaves a block that needs no packet. */
ALWAYS_INLINE const struct block_of_code *pass(struct flow *flow, const struct block_of_code *block, bool samples)
{
	u64 from = branch_address(flow, block);
	if (block->kind == STEP_CALL)
		push_return(flow, block);
	const struct block_of_code *next = flow_follow(flow, block, block->kind != STEP_PLAIN);
	note_branch(flow, block, from, next, true, samples);
	if (unlikely(flow->bias + next->offset == flow->switch_address))
		flow_switch_thread(flow);
	return next;
}

/* Finds a loop that needs no packet, by Brent's method. Starts zeroed. */
struct loop_check {
	const struct block_of_code *mark;
	u32 steps;
};

ALWAYS_INLINE bool is_endless(struct loop_check *check, const struct block_of_code *block)
{
	bool has_looped = block == check->mark;
	check->mark = check->steps & (check->steps + 1) ? check->mark : block;
	check->steps++;
	return unlikely(has_looped);
}

/* Executes up to the next branch that needs `packet`, and returns its block. NULL after an error. */
ALWAYS_INLINE const struct block_of_code *reach_decision(struct flow *flow, const struct block_of_code *block,
							 const u8 *packet, bool samples)
{
	execute(flow, block, packet, samples);
	for (struct loop_check check = { 0 }; block->kind < STEP_CONDITIONAL; execute(flow, block, packet, samples))
		if (is_endless(&check, block = pass(flow, block, samples)))
			return flow_fail(flow, PT_ENDLESS, flow->bias + block->offset, packet);
	return block;
}

/* For a block that `packet` does not fit. */
static inline const struct block_of_code *flow_refuse(struct flow *flow, const struct block_of_code *block,
						      const u8 *packet)
{
	return flow_fail(flow, block->kind == STEP_INVALID ? PT_NO_CODE : PT_MISMATCH, branch_address(flow, block),
			 packet);
}
