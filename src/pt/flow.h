/*
 * Follows a thread of control through a part of a lane: code says where most instructions lead, and packets say the
 * rest. flow.c reads the common packets and rare.c the others, walk.h goes through the code, and place.c knows when and
 * where that is.
 */
#pragma once

#include "process/view.h"
#include "pt/blocks.h"
#include "pt/clock.h"

/* From one PSB to another. Decoding starts a PSB earlier still, to get into the state that it would have had. */
struct piece_of_lane {
	const struct lane_of_trace *lane;
	const struct stretch *stretch;
	u64 warm_up, start, end;
};

enum { TARGET_BITS = 12, RETURN_STACK_SIZE = 64 };

struct jump_target {
	u64 address, context;
	const struct block_of_code *block;
	u64 bias;
};

/* What a thread keeps from one flow to the next. Starts zeroed but for `blocks` and the viewer's machine. */
struct flow_cache {
	struct blocks *blocks;
	struct viewer viewer;
	struct jump_target targets[1 << TARGET_BITS];
};

struct pending_return {
	const struct block_of_code *call;
	u64 bias;
};

struct flow {
	/* The address is always `bias + block->offset`. */
	const struct block_of_code *block;
	u64 bias, last_address;
	u64 switch_address; /* as the trace has it, or else an address that no code has */
	u64 instructions, instructions_at_timing, instructions_at_settled;
	const u8 *settled; /* the last packet that was used, whose time is the current one; or NULL */
	u32 return_top, return_count;
	struct pending_return returns[RETURN_STACK_SIZE];
	struct block_of_code nowhere; /* for an address whose code is not needed, or not mapped */

	const struct trace *trace;
	const struct pt_wants *wants;
	struct flow_cache *cache;
	struct piece_of_lane piece;
	pt_event_vector events;

	/* The packets at hand. Those from `limit` on are only for looking ahead. */
	u8 *window;
	u64 window_position;
	const u8 *next, *limit, *end;
	const u8 *recent_psbs[2]; /* the older first; or NULL */
	u8 item_size;

	enum { NEEDS_PSB, NEEDS_ADDRESS, IN_STEP, FINISHED } state;
	bool is_after_break, is_warming_up, is_enabled, has_last_address, has_overflowed, is_guest, will_be_guest;
	struct packet mwait, power_entry; /* which wait for the address in their EXSTOP */
	u16 transaction; /* PERFSIFT_IN_TX or 0 */
	u8 bits, next_bits, ratio;

	struct clock clock;
	u64 now; /* in ticks, as of the last time that was asked for */

	size_t change; /* in the lane's list */
	const struct mapping *user, *kernel;
	u64 context; /* stands for all that the block at an address depends on */
	u64 view_end; /* a time, at which the spaces or the thread change */
	u64 next_psb_ticks; /* 0 until it is needed */
	bool is_view_ending; /* before the next PSB */

	/* For sampling instructions. */
	u64 unsampled_until; /* so many instructions are sure to need no sample, unless a PSB comes first */
	u64 instructions_at_sample, last_period;
	bool is_period_continuous, is_sample_due;
};

/* The flow may have been used before, or else is zeroed. */
void flow_start(struct flow *flow, struct blocks *blocks, struct piece_of_lane piece);
/* Adds events until the state is FINISHED, or there are many. */
void flow_run(struct flow *flow, struct flow_cache *cache);
void flow_free(struct flow *flow);

static inline u64 flow_position(const struct flow *flow, const u8 *packet)
{
	return flow->window_position + (packet - flow->window);
}
