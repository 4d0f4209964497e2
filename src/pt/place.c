#include "pt/place.h"

u64 flow_ticks_at(struct flow *flow, const u8 *packet)
{
	const u8 *psb = flow->recent_psbs[0];
	if (psb && flow->clock.next < psb && psb <= packet)
		clock_skip_to(&flow->clock, psb);
	return clock_time_at(&flow->clock, packet, flow->end);
}

void flow_catch_up(struct flow *flow)
{
	if (!flow->settled)
		return;
	u64 ticks = flow_ticks_at(flow, MOVE(flow->settled));
	flow->now = MAX(flow->now, ticks);
}

void flow_estimate_time(struct flow *flow)
{
	flow_catch_up(flow);
	unsigned base = flow->trace->settings->base_ratio, ratio = flow->clock.ratio;
	u64 cycles = 2 * flow->instructions_at_settled;
	flow->now = flow->clock.time + (base && ratio ? cycles * base / ratio : cycles);
}

static u64 time_of(const struct flow *flow)
{
	return flow->trace->settings->is_timed ? time_of_tsc(flow->trace->settings, flow->now) : 0;
}

void flow_add(struct flow *flow, enum pt_kind kind, u64 from, u64 to, unsigned flags, unsigned size)
{
	if (!(flow->wants->kinds >> kind & 1) && kind != PT_ERROR)
		return;
	flow_catch_up(flow);
	vector_push(&flow->events, (struct pt_event){ time_of(flow),
						      from,
						      { to },
						      flow->piece.lane->changes.items[flow->change].thread,
						      flags | (flow->is_guest ? PT_IN_GUEST : 0),
						      kind,
						      size });
}

static size_t change_at(const struct lane_of_trace *lane, u64 time)
{
	size_t low = 0;
	for (size_t high = lane->changes.count; low + 1 < high;) {
		size_t middle = (low + high) / 2;
		*(lane->changes.items[middle].time <= time ? &low : &high) = middle;
	}
	return low;
}

static const struct view *view_of(struct flow *flow, u64 time)
{
	struct perfsift_thread_id id = flow->piece.lane->changes.items[flow->change].id;
	return view_at(&flow->cache->viewer, id.pid, id.tid, moment_of_trace(flow->trace->settings, time));
}

static void update_context(struct flow *flow)
{
	u64 spaces = (uintptr_t)flow->user + (uintptr_t)flow->kernel * GOLDEN_RATIO;
	flow->context = (spaces << 5) + flow->bits + (flow->is_guest ? 3 : 1);
}

void flow_change_mode(struct flow *flow)
{
	flow->bits = flow->next_bits;
	flow->is_guest = flow->will_be_guest;
	update_context(flow);
}

u64 flow_latest_ticks(struct flow *flow)
{
	if (!flow->next_psb_ticks) {
		const u8 *psb = find_psb(flow->next, flow->end);
		u64 tsc = psb ? tsc_of_psb(&flow->clock, psb, flow->end) : 0;
		flow->next_psb_ticks = tsc ? tsc : UINT64_MAX;
	}
	return flow->next_psb_ticks;
}

static u64 latest_time(struct flow *flow)
{
	return flow_latest_ticks(flow) == UINT64_MAX ? UINT64_MAX :
						       time_of_tsc(flow->trace->settings, flow->next_psb_ticks);
}

void flow_look_around(struct flow *flow, bool is_in_kernel)
{
	const struct lane_of_trace *lane = flow->piece.lane;
	u64 time = time_of(flow);
	if (!is_in_kernel || !flow->trace->switch_address)
		flow->change = change_at(lane, time);
	const struct view *view = view_of(flow, time);
	flow->user = view->user;
	flow->kernel = view->kernel;
	flow->view_end = view->period.until.time;
	update_context(flow);
	if (flow->change + 1 < lane->changes.count && !flow->trace->switch_address)
		flow->view_end = MIN(flow->view_end, lane->changes.items[flow->change + 1].time);
	flow->is_view_ending = flow->view_end != UINT64_MAX && flow->view_end <= latest_time(flow);
}

void flow_switch_thread(struct flow *flow)
{
	const struct lane_of_trace *lane = flow->piece.lane;
	flow_catch_up(flow);
	/* The record of a switch may be from just before it or just after. */
	size_t change = change_at(lane, time_of(flow));
	flow->change = MIN(MAX(change, flow->change + 1), lane->changes.count - 1);
	flow_look_around(flow, true);
}

const struct block_of_code *flow_park(struct flow *flow, u64 address)
{
	flow->nowhere = (struct block_of_code){ .offset = address, .starts = 1, .kind = STEP_INVALID };
	flow->bias = 0;
	return &flow->nowhere;
}

static const struct mapping *mapping_at(const struct flow *flow, u64 address)
{
	return flow->is_guest ?
		       NULL :
		       space_find(is_kernel_address(flow->trace, address) ? flow->kernel : flow->user, address);
}

/* The trace's time lags, most of all without MTC packets. But code runs only once it is mapped. */
static const struct mapping *wait_for_mapping(struct flow *flow, u64 address)
{
	enum { MOST_VERSIONS = 64 };
	bool is_kernel = is_kernel_address(flow->trace, address);
	u64 time = flow->view_end;
	for (int i = 0; i < MOST_VERSIONS && time != UINT64_MAX && time <= latest_time(flow) && !flow->is_guest; i++) {
		const struct view *view = view_of(flow, time);
		if (space_find(is_kernel ? view->kernel : view->user, address)) {
			flow->now = ticks_in(flow->trace->settings, time - flow->trace->settings->time_zero + 1) + 1;
			flow_look_around(flow, is_kernel);
			return mapping_at(flow, address);
		}
		time = view->period.until.time;
	}
	return NULL;
}

const struct block_of_code *flow_find(struct flow *flow, u64 address)
{
	bool is_kernel = is_kernel_address(flow->trace, address);
	if (flow->is_view_ending || (is_kernel && is_poked(flow->trace, address)))
		flow_catch_up(flow);
	if (flow->is_view_ending && time_of(flow) >= flow->view_end)
		flow_look_around(flow, is_kernel);
	struct jump_target *target = target_slot(flow, address);
	if (target->address != address || target->context != flow->context) {
		const struct mapping *mapping = mapping_at(flow, address);
		if (!mapping && !(mapping = wait_for_mapping(flow, address)))
			return flow_park(flow, address);
		const struct block_of_code *block =
			block_at(flow->cache->blocks, mapping, address, flow->bits, time_of(flow));
		*target = (struct jump_target){ address, block->binary ? flow->context : 0, block, mapping->bias };
	}
	flow->bias = target->bias;
	return target->block;
}

const struct block_of_code *flow_link(struct flow *flow, const struct block_of_code *block, bool is_taken)
{
	u64 bias = flow->bias, address = bias + block->offset + block->size + (is_taken ? block->distance : 0);
	const struct block_of_code *next = flow_go_to(flow, flow->bits == 32 ? (u32)address : address);
	if (next->binary && next->binary == block->binary && flow->bias == bias)
		atomic_store_explicit(&((struct block_of_code *)block)->next[is_taken], next, memory_order_release);
	return next;
}
