#include "pt/rare.h"

#define WINDOW_SIZE KIB(160)
/* For the packets that complete the current one, and for the clock. */
#define LOOKAHEAD KIB(16)
/* Events are counted this often, and so there are at most some times as many. */
#define STEP_SIZE KIB(2)
enum { MANY_EVENTS = 1 << 16 };

void flow_start(struct flow *flow, struct blocks *blocks, struct piece_of_lane piece)
{
	const struct trace *trace = blocks->trace;
	u8 *window = flow->window ? flow->window : reallocate(NULL, WINDOW_SIZE + 2 * LONGEST_PACKET, 1);
	*flow = (struct flow){
		.switch_address = trace->switch_address ? trace->switch_address : UINT64_MAX,
		.trace = trace,
		.wants = blocks->wants,
		.piece = piece,
		.events = { flow->events.items, 0, flow->events.capacity },
		.window = window,
		.window_position = piece.warm_up,
		.next = window,
		.limit = window,
		.end = window,
		.is_warming_up = piece.warm_up < piece.start,
		.is_after_break = piece.start == piece.stretch->start && piece.stretch != piece.lane->stretches.items,
		.clock = { trace->settings, piece.stretch->reference, window },
	};
	flow->block = flow_park(flow, 0);
}

void flow_free(struct flow *flow)
{
	free(flow->window);
	vector_free(&flow->events);
}

static void finish_stretch(struct flow *flow)
{
	flow->is_warming_up = false;
	flow->state = FINISHED;
	if (!flow->piece.stretch->lost_at || flow->piece.end < flow->piece.stretch->end)
		return;
	flow_add(flow, PT_ERROR, 0, PT_LOST, 0, 0);
	if (flow->trace->settings->is_timed)
		vector_last(&flow->events)->time = flow->piece.stretch->lost_at;
}

static void move_window(struct flow *flow)
{
	u64 position = flow_position(flow, flow->next), end = flow->piece.stretch->end;
	if (flow_position(flow, flow->end) == end) {
		finish_stretch(flow);
		return;
	}
	flow_catch_up(flow);
	flow_ticks_at(flow, flow->next);
	u64 wanted = MAX(flow->piece.end, position + LOOKAHEAD) - position + LOOKAHEAD + PSB_SIZE;
	size_t size = MIN(MIN(wanted, WINDOW_SIZE), end - position);
	lane_read(flow->trace, flow->piece.lane, position, flow->window, size);
	memset(flow->window + size, 0, (size_t)2 * LONGEST_PACKET);
	flow->window_position = position;
	flow->clock.next = flow->next = flow->window;
	flow->end = flow->window + size;
	flow->limit = position + size == end ? flow->end : flow->end - LOOKAHEAD;
	flow->recent_psbs[0] = flow->recent_psbs[1] = NULL;
	flow->next_psb_ticks = 0;
}

/* Leaves a block by the indirect branch that ends it, for the address in a TIP. */
ALWAYS_INLINE const struct block_of_code *leap(struct flow *flow, const struct block_of_code *block, u64 to,
					       bool samples)
{
	u64 from = branch_address(flow, block);
	if (block->kind == STEP_INDIRECT_CALL)
		push_return(flow, block);
	else if (block->kind == STEP_RETURN)
		pop_return(flow);
	else if (unlikely(block->kind == STEP_FAR))
		return flow_leap_far(flow, from, to, block->flags | flow->transaction, block->last_size);
	const struct block_of_code *next = flow_go_to(flow, to);
	note_branch(flow, block, from, next, true, samples);
	return next;
}

ALWAYS_INLINE const struct block_of_code *follow_tip(struct flow *flow, const struct block_of_code *block,
						     struct packet tip, const u8 *packet, bool samples)
{
	if (likely(tip.count))
		flow->last_address = address_in(tip, flow->last_address);
	if (unlikely(!(block = reach_decision(flow, block, packet, samples))))
		return NULL;
	if (unlikely(block->kind == STEP_CONDITIONAL || block->kind == STEP_INVALID || !tip.count))
		return flow_refuse(flow, block, packet);
	settle(flow, packet);
	return leap(flow, block, flow->last_address, samples);
}

/* The processor may hold a TIP back until the TNT that it was filling is full. */
static const struct block_of_code *follow_deferred_tip(struct flow *flow, const struct block_of_code *block,
						       const u8 *packet)
{
	struct packet tip = flow_peek(flow, flow->next, &(const u8 *){ 0 });
	if (block->kind == STEP_INVALID || tip.type != PACKET_TIP || !tip.count)
		return flow_refuse(flow, block, packet);
	flow_take(flow);
	return leap(flow, block, flow->last_address = address_in(tip, flow->last_address), flow->wants->period);
}

ALWAYS_INLINE const struct block_of_code *follow_outcomes(struct flow *flow, const struct block_of_code *block,
							  struct packet tnt, const u8 *packet, bool samples)
{
	for (unsigned left = tnt.count; left;) {
		if (unlikely(!(block = reach_decision(flow, block, packet, samples))))
			return NULL;
		bool is_taken = tnt.payload >> (left - 1) & 1;
		u64 from = branch_address(flow, block);
		const struct pending_return *caller;
		const struct block_of_code *next;
		if (likely(block->kind == STEP_CONDITIONAL)) {
			settle(flow, packet);
			next = flow_follow(flow, block, is_taken);
		} else if (unlikely(block->kind != STEP_RETURN)) {
			if (!(block = follow_deferred_tip(flow, block, packet)))
				return NULL;
			continue;
		} else if (likely(is_taken && (caller = pop_return(flow)))) {
			settle(flow, packet);
			flow->bias = caller->bias;
			next = flow_follow(flow, caller->call, false);
		} else {
			return flow_refuse(flow, block, packet);
		}
		note_branch(flow, block, from, next, is_taken, samples);
		block = next;
		left--;
	}
	return block;
}

/* The loop that nearly all packets go through. It stops at one that is rare, and after an error. */
ALWAYS_INLINE void follow_packets(struct flow *flow, const u8 *stop, bool samples)
{
	const struct block_of_code *block = flow->block;
	const u8 *next = flow->next;
	while (next < stop) {
		const u8 *at = next;
		struct packet packet = read_packet(at, &(u8){ 0 });
		next += packet.size;
		if (packet.type == PACKET_TNT) {
			flow->next = next;
			block = follow_outcomes(flow, block, packet, at, samples);
			next = flow->next;
		} else if (packet.type == PACKET_CYC || packet.type == PACKET_MTC) {
			flow->instructions_at_timing = flow->instructions;
		} else if (packet.type == PACKET_TIP) {
			flow->next = next;
			block = follow_tip(flow, block, packet, at, samples);
		} else if (packet.type != PACKET_PAD) {
			next = at;
			break;
		}
		if (unlikely(!block))
			return;
	}
	flow->next = next;
	flow->block = block;
}

static __attribute__((noinline)) void follow_unsampled(struct flow *flow, const u8 *stop)
{
	follow_packets(flow, stop, false);
}

static __attribute__((noinline)) void follow_sampled(struct flow *flow, const u8 *stop)
{
	follow_packets(flow, stop, true);
}

static void take_step(struct flow *flow)
{
	const u8 *stop = flow->next + MIN(STEP_SIZE, (size_t)(flow->limit - flow->next));
	/* The last packet may be cut short, so those near the end go one by one. */
	if (flow->end - stop < LONGEST_PACKET)
		stop = flow->end - flow->next > LONGEST_PACKET ? flow->end - LONGEST_PACKET : flow->next + 1;
	struct packet first = read_packet(flow->next, &(u8){ flow->item_size });
	bool is_common = first.type == PACKET_TNT || first.type == PACKET_TIP || first.type == PACKET_CYC ||
			 first.type == PACKET_MTC || first.type == PACKET_PAD;
	if (first.size > flow->end - flow->next ||
	    (first.type == PACKET_BAD && flow->end - flow->next < LONGEST_PACKET))
		flow->next = flow->end;
	else if (flow->state != IN_STEP || flow->item_size || !is_common)
		flow_take_rare(flow);
	else
		(flow->wants->period ? follow_sampled : follow_unsampled)(flow, stop);
}

void flow_run(struct flow *flow, struct flow_cache *cache)
{
	flow->cache = cache;
	while (flow->state != FINISHED && flow->events.count < MANY_EVENTS) {
		if (flow->next >= flow->limit)
			move_window(flow);
		else
			take_step(flow);
		flow->events.count = flow->is_warming_up ? 0 : flow->events.count;
	}
}
