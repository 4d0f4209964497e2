/* When and where a flow is: its time, its thread, and the code at an address. */
#pragma once

#include "pt/flow.h"

ALWAYS_INLINE u64 flow_address(const struct flow *flow)
{
	return flow->bias + flow->block->offset;
}

/* From here on, events have the time of that packet. */
ALWAYS_INLINE void settle(struct flow *flow, const u8 *packet)
{
	flow->settled = packet;
	flow->instructions_at_settled = flow->instructions - flow->instructions_at_timing;
}

u64 flow_ticks_at(struct flow *flow, const u8 *packet);
/* Those of the next PSB, or all ones. */
u64 flow_latest_ticks(struct flow *flow);
/* Brings `now` up to date. */
void flow_catch_up(struct flow *flow);
/* For where the last timing packet may be long ago: adds a guess at what the instructions since then took. */
void flow_estimate_time(struct flow *flow);
/* If that kind is wanted. */
void flow_add(struct flow *flow, enum pt_kind kind, u64 from, u64 to, unsigned flags, unsigned size);

/* Finds the thread and its spaces as of `now`. In the kernel, only its own switch changes the thread. */
void flow_look_around(struct flow *flow, bool is_in_kernel);
/* Takes on the modes that were announced. */
void flow_change_mode(struct flow *flow);
/* These set `bias`, and return the block that goes with it. */
const struct block_of_code *flow_park(struct flow *flow, u64 address);
const struct block_of_code *flow_find(struct flow *flow, u64 address);
const struct block_of_code *flow_link(struct flow *flow, const struct block_of_code *block, bool is_taken);
/* Call after the branch to the kernel's switch was added. */
void flow_switch_thread(struct flow *flow);

ALWAYS_INLINE struct jump_target *target_slot(const struct flow *flow, u64 address)
{
	return &flow->cache->targets[cache_slot(address, TARGET_BITS)];
}

ALWAYS_INLINE const struct block_of_code *flow_go_to(struct flow *flow, u64 address)
{
	const struct jump_target *target = target_slot(flow, address);
	if (unlikely(target->address != address || target->context != flow->context || flow->is_view_ending))
		return flow_find(flow, address);
	flow->bias = target->bias;
	return target->block;
}

ALWAYS_INLINE const struct block_of_code *flow_follow(struct flow *flow, const struct block_of_code *block,
						      bool is_taken)
{
	const struct block_of_code *next = atomic_load_explicit(&block->next[is_taken], memory_order_acquire);
	return likely(next) ? next : flow_link(flow, block, is_taken);
}
