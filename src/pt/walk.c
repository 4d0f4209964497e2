#include "pt/walk.h"

const struct block_of_code *flow_fail(struct flow *flow, enum pt_error error, u64 address, const u8 *packet)
{
	settle(flow, packet);
	flow_estimate_time(flow);
	flow_add(flow, PT_ERROR, address, error, 0, 0);
	/* Calls go unseen from here on, so a compressed return could lead to the wrong caller. */
	flow->return_count = 0;
	flow->is_sample_due = false;
	flow->block = flow_park(flow, 0);
	flow->state = error == PT_BAD_PACKET ? NEEDS_PSB : error == PT_OVERFLOW ? IN_STEP : NEEDS_ADDRESS;
	/* The next addresses in the same code would only fail again. */
	flow->has_last_address &= error != PT_NO_CODE;
	return NULL;
}

/* As in perf, a period of time is rounded down to a power of two, and an instruction counts as a tick. */
static u64 ticks_in_period(const struct flow *flow)
{
	return BIT(63 - __builtin_clzll(flow->wants->period));
}

static u64 rough_ticks(struct flow *flow, const u8 *packet)
{
	flow_catch_up(flow);
	return flow_ticks_at(flow, packet) + flow->instructions - flow->instructions_at_timing;
}

/* 1 if it is the next one. */
static u64 instructions_until_sample(struct flow *flow, const u8 *packet)
{
	if (!flow->wants->is_period_in_ticks)
		return flow->wants->period - (flow->instructions - flow->instructions_at_sample);
	u64 length = ticks_in_period(flow), ticks = rough_ticks(flow, packet) + !flow->is_period_continuous,
	    period = ticks & -length;
	if (period > flow->last_period && flow->is_period_continuous)
		return 1;
	if (period > flow->last_period) {
		flow->last_period = period;
		flow->is_period_continuous = true;
	}
	return period < flow->last_period ? length : length - (ticks - period);
}

/* The time is costly to know, but the next PSB has a bound on it. */
static u64 first_instruction_to_sample(struct flow *flow)
{
	if (!flow->wants->is_period_in_ticks)
		return flow->instructions_at_sample + flow->wants->period;
	u64 next_period = flow->last_period + ticks_in_period(flow), latest = flow_latest_ticks(flow);
	return flow->is_period_continuous && latest < next_period ?
		       flow->instructions_at_timing + (next_period - latest) :
		       0;
}

void flow_add_due_sample(struct flow *flow, u64 from, unsigned flags)
{
	flow_add(flow, PT_INSTRUCTION, from, flow->instructions - flow->instructions_at_sample, flags, 0);
	flow->instructions_at_sample = flow->instructions;
	flow->is_sample_due = false;
}

void flow_sample(struct flow *flow, const struct block_of_code *block, unsigned count, const u8 *packet)
{
	u64 starts = block->starts;
	for (u64 due; count && (due = instructions_until_sample(flow, packet)) <= count && due; starts &= starts - 1) {
		flow->instructions += due;
		count -= due;
		while (--due)
			starts &= starts - 1;
		if (flow->wants->is_period_in_ticks) {
			u64 length = ticks_in_period(flow), period = rough_ticks(flow, packet) & -length;
			flow->last_period = period > flow->last_period ? period : flow->last_period + length;
		}
		flow->is_sample_due = !(starts & (starts - 1)) && block->kind != STEP_PLAIN;
		if (!flow->is_sample_due)
			flow_add_due_sample(flow, flow->bias + block->offset + __builtin_ctzll(starts),
					    flow->transaction);
	}
	flow->instructions += count;
	flow->unsampled_until = first_instruction_to_sample(flow);
}
