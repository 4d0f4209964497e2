#include "pt/rare.h"

struct packet flow_peek(const struct flow *flow, const u8 *next, const u8 **at)
{
	u8 item_size = flow->item_size;
	while (next < flow->end) {
		struct packet packet = read_packet(*at = next, &item_size);
		if ((next += packet.size) <= flow->end && !is_timing(packet))
			return packet;
	}
	*at = flow->end;
	return (struct packet){ PACKET_PAD };
}

static struct packet take_packet(struct flow *flow)
{
	struct packet packet = read_packet(flow->next, &flow->item_size);
	flow->next += MIN(packet.size, flow->end - flow->next);
	if (packet.type == PACKET_CYC || packet.type == PACKET_MTC || packet.type == PACKET_TSC)
		flow->instructions_at_timing = flow->instructions;
	return packet;
}

const u8 *flow_take(struct flow *flow)
{
	const u8 *at = flow->next;
	while (flow->next < flow->end && is_timing(take_packet(flow)))
		at = flow->next;
	return at;
}

static bool is_next(const struct flow *flow, enum packet_type type)
{
	return flow_peek(flow, flow->next, &(const u8 *){ 0 }).type == type;
}

/* 0 if the packet has none, or only a part that cannot be completed. */
static u64 take_address(struct flow *flow, struct packet packet)
{
	if (!packet.count || !(flow->has_last_address || is_whole_address(packet)))
		return 0;
	flow->has_last_address = true;
	return flow->last_address = address_in(packet, flow->last_address);
}

static void add_branch(struct flow *flow, u64 from, u64 to, unsigned flags, unsigned size)
{
	if (flow->is_sample_due)
		flow_add_due_sample(flow, from, flags);
	if (flags & flow->wants->branch_flags || flow->wants->has_leaps)
		flow_add(flow, PT_BRANCH, from, to, flags, size);
}

const struct block_of_code *flow_leap_far(struct flow *flow, u64 from, u64 to, unsigned flags, unsigned size)
{
	bool is_to_kernel = is_kernel_address(flow->trace, to), is_from_kernel = is_kernel_address(flow->trace, from);
	if (!is_to_kernel && (is_from_kernel || !from))
		flow_estimate_time(flow);
	flow_catch_up(flow);
	flow_change_mode(flow);
	flow_look_around(flow, from && (is_to_kernel || !is_from_kernel));
	const struct block_of_code *next = flow_go_to(flow, to);
	add_branch(flow, from, to, flags | (!from && next->kind == STEP_INVALID ? PT_TO_NO_CODE : 0), size);
	return next;
}

static void begin(struct flow *flow, u64 address, unsigned flags, const u8 *packet)
{
	settle(flow, packet);
	flow->state = IN_STEP;
	flow->has_overflowed = false;
	flow->is_enabled = !(flags & PERFSIFT_TRACE_END);
	flow->block = flow_leap_far(flow, 0, address, PERFSIFT_BRANCH | PERFSIFT_TRACE_BEGIN | flags, 0);
}

static void end(struct flow *flow, u64 from, u64 to, unsigned flags, unsigned size)
{
	add_branch(flow, from, to, flags | PERFSIFT_TRACE_END, size);
	flow->block = flow_park(flow, to ? to : from);
	flow->is_enabled = flow->is_period_continuous = false;
	flow->unsampled_until = 0;
}

static void overflow(struct flow *flow, const u8 *packet)
{
	flow->instructions_at_timing = flow->instructions;
	flow_fail(flow, PT_OVERFLOW, flow_address(flow), packet);
	flow->transaction = 0;
	flow->is_enabled = false;
	flow->has_overflowed = true;
}

/* NULL after an error, which it is for the block to need a packet. */
static const struct block_of_code *pass_unaided(struct flow *flow, const struct block_of_code *block,
						struct loop_check *check, const u8 *packet)
{
	if (block->kind >= STEP_CONDITIONAL)
		return flow_refuse(flow, block, packet);
	block = pass(flow, block, flow->wants->period);
	return is_endless(check, block) ? flow_fail(flow, PT_ENDLESS, flow->bias + block->offset, packet) : block;
}

/* Executes up to the instruction at `goal`, which must need no packet. False after an error. */
static bool walk_to(struct flow *flow, u64 goal, const u8 *packet)
{
	bool samples = flow->wants->period;
	const struct block_of_code *block = flow->block;
	for (struct loop_check check = { 0 };;) {
		u64 into = goal - flow->bias - block->offset;
		if (into < 64 && block->starts >> into & 1) {
			unsigned count = __builtin_popcountll(block->starts & (BIT(into) - 1));
			samples ? flow_sample(flow, block, count, packet) : (void)(flow->instructions += count);
			flow->block = into ? flow_go_to(flow, goal) : block;
			return true;
		}
		execute(flow, block, packet, samples);
		if (!(block = pass_unaided(flow, block, &check, packet)))
			return false;
	}
}

/* With address filters, any branch may be the one that leaves what is traced. */
static bool may_lead_to(const struct flow *flow, const struct block_of_code *block, u64 to)
{
	u64 after = flow->bias + block->offset + block->size;
	if (block->kind > STEP_CONDITIONAL)
		return block->kind != STEP_INVALID;
	return to && (to == after + block->distance || (block->kind == STEP_CONDITIONAL && to == after));
}

static void disable(struct flow *flow, u64 to, const u8 *packet)
{
	bool samples = flow->wants->period;
	const struct block_of_code *block = flow->block;
	execute(flow, block, packet, samples);
	for (struct loop_check check = { 0 }; !may_lead_to(flow, block, to); execute(flow, block, packet, samples)) {
		if (!(block = pass_unaided(flow, block, &check, packet)))
			return;
	}
	if (block->kind == STEP_CALL || block->kind == STEP_INDIRECT_CALL)
		push_return(flow, block);
	else if (block->kind == STEP_RETURN)
		pop_return(flow);
	settle(flow, packet);
	end(flow, branch_address(flow, block), to, block->flags | PERFSIFT_BRANCH | flow->transaction,
	    block->last_size);
}

static void note_ratio(struct flow *flow, struct packet cbr, u64 address)
{
	if ((u8)cbr.payload != flow->ratio)
		flow_add(flow, PT_RATIO, address, cbr.payload, 0, 0);
	flow->ratio = cbr.payload;
}

/* The packets that only say how things stand. False for any other. */
static bool note_status(struct flow *flow, struct packet packet, const u8 *at)
{
	if (packet.type == PACKET_MODE_EXEC) {
		flow->next_bits = packet.payload;
	} else if (packet.type == PACKET_PIP) {
		flow->will_be_guest = packet.payload & 1;
	} else if (packet.type == PACKET_CBR && (u8)packet.payload != flow->ratio) {
		settle(flow, at);
		note_ratio(flow, packet, flow_address(flow));
	}
	return is_timing(packet) || packet.type == PACKET_MODE_EXEC || packet.type == PACKET_PIP ||
	       packet.type == PACKET_CBR || packet.type == PACKET_VMCS || packet.type == PACKET_MAINTENANCE;
}

/* The flow is where an interrupt or an abort took it away, and a TIP will say where to. */
static void interrupt(struct flow *flow, bool is_abort)
{
	const u8 *at;
	struct packet packet;
	while ((packet = flow_peek(flow, flow->next, &at)).type != PACKET_PAD && note_status(flow, packet, at))
		flow_take(flow);
	u64 from = flow_address(flow);
	if (packet.type != PACKET_TIP && packet.type != PACKET_TIP_DISABLE) {
		if (packet.type != PACKET_OVERFLOW && packet.type != PACKET_TIP_ENABLE && packet.type != PACKET_PAD)
			flow_fail(flow, PT_MISMATCH, from, at);
		return;
	}
	settle(flow, flow_take(flow));
	u64 to = take_address(flow, packet);
	unsigned cause = flow->is_guest && !flow->will_be_guest ? PERFSIFT_VM_EXIT : PERFSIFT_INTERRUPT;
	unsigned flags =
		PERFSIFT_BRANCH | (is_abort ? PERFSIFT_TX_ABORT : PERFSIFT_ASYNC | (to ? PERFSIFT_CALL | cause : 0));
	if (is_abort)
		flow_add(flow, PT_TRANSACTION, from, to, flags | (packet.type == PACKET_TIP ? 0 : PERFSIFT_TRACE_END),
			 0);
	if (packet.type == PACKET_TIP && to)
		flow->block = flow_leap_far(flow, from, to, flags, 0);
	else
		end(flow, from, to, flags, 0);
}

/* Goes to the address in a FUP. False if there is none, or after an error. */
static bool follow_fup(struct flow *flow, struct packet fup, const u8 *at)
{
	u64 address = take_address(flow, fup);
	if (address && flow->is_enabled && flow->trace->settings->has_branches)
		return walk_to(flow, address, at);
	if (address && flow->has_overflowed && flow->trace->settings->has_branches)
		begin(flow, address, 0, at);
	else if (address)
		flow->block = flow_park(flow, address);
	return address;
}

/* For a packet that is followed by the address at which it happened. */
static bool follow_own_fup(struct flow *flow)
{
	const u8 *at;
	struct packet fup = flow_peek(flow, flow->next, &at);
	if (fup.type != PACKET_FUP)
		return false;
	flow_take(flow);
	if (!follow_fup(flow, fup, at))
		return false;
	settle(flow, at);
	return true;
}

static void change_transaction(struct flow *flow, struct packet mode)
{
	bool is_placed = flow->is_enabled && follow_own_fup(flow);
	flow->transaction = mode.payload & TSX_INSIDE ? PERFSIFT_IN_TX : 0;
	if (is_placed && mode.payload & TSX_ABORTED)
		interrupt(flow, true);
	else if (is_placed)
		flow_add(flow, PT_TRANSACTION, flow_address(flow), 0, flow->transaction, 0);
}

static void add_happening(struct flow *flow, enum pt_kind kind, struct packet packet, const u8 *at)
{
	bool is_placed = packet.has_fup && follow_own_fup(flow);
	if (!is_placed)
		settle(flow, at);
	if (kind == PT_EXSTOP && flow->mwait.size)
		flow_add(flow, PT_MWAIT, flow_address(flow), flow->mwait.payload, 0, 0);
	if (kind == PT_EXSTOP && flow->power_entry.size)
		flow_add(flow, PT_POWER_ENTRY, flow_address(flow), flow->power_entry.payload, 0, 0);
	flow->mwait = flow->power_entry = (struct packet){ 0 };
	flow_add(flow, kind, flow_address(flow), packet.payload, 0, is_placed);
}

/* What the packets between PSB and PSBEND say. */
struct status {
	struct packet cbr, fup, tsx;
	u8 bits;
	bool is_guest, is_whole;
	const u8 *end; /* of those packets */
};

static struct status read_status(const struct flow *flow)
{
	struct status status = { .bits = flow->next_bits, .is_guest = flow->will_be_guest, .end = flow->next };
	for (const u8 *at; !status.is_whole;) {
		struct packet packet = flow_peek(flow, status.end, &at);
		struct packet *kept = packet.type == PACKET_CBR	     ? &status.cbr :
				      packet.type == PACKET_FUP	     ? &status.fup :
				      packet.type == PACKET_MODE_TSX ? &status.tsx :
								       NULL;
		if (kept)
			*kept = packet;
		else if (packet.type == PACKET_MODE_EXEC)
			status.bits = packet.payload;
		else if (packet.type == PACKET_PIP)
			status.is_guest = packet.payload & 1;
		else if (packet.type == PACKET_PSB_END)
			status.is_whole = true;
		else if (packet.type != PACKET_VMCS && packet.type != PACKET_MAINTENANCE)
			break;
		status.end = at + packet.size;
	}
	return status;
}

/* Some processors give an address in the PSB+ that comes just before tracing is enabled. */
static bool is_followed_by_enable(const struct flow *flow, const u8 *next)
{
	struct packet packet = flow_peek(flow, next, &next);
	for (int i = 0; i < 4 && packet.type >= PACKET_MODE_EXEC && packet.type <= PACKET_VMCS; i++)
		packet = flow_peek(flow, next + packet.size, &next);
	return packet.type == PACKET_TIP_ENABLE;
}

/* False if this is where the piece ends. */
static bool cross_border(struct flow *flow, const u8 *psb)
{
	u64 position = flow_position(flow, psb);
	if (flow->is_warming_up && position >= flow->piece.start) {
		flow->is_warming_up = false;
		flow->events.count = 0;
	}
	if (position >= flow->piece.end)
		flow->state = FINISHED;
	flow->recent_psbs[0] = flow->recent_psbs[1];
	flow->recent_psbs[1] = psb;
	flow->next_psb_ticks = flow->unsampled_until = 0;
	return flow->state != FINISHED;
}

static void synchronize(struct flow *flow, const u8 *psb)
{
	struct status status = read_status(flow);
	u64 address = status.fup.count ? address_in(status.fup, 0) : 0;
	bool is_running = address && flow->trace->settings->has_branches && !is_followed_by_enable(flow, status.end);
	bool was_in_step = flow->state == IN_STEP && flow->is_enabled;
	bool has_failed = is_running && was_in_step && !walk_to(flow, address, psb);
	if (!cross_border(flow, psb))
		return;
	while (flow->next < status.end)
		take_packet(flow);
	flow->last_address = address;
	flow->has_last_address = true;
	flow->return_count = 0;
	flow->next_bits = status.bits;
	flow->will_be_guest = status.is_guest;
	flow->transaction = !status.tsx.size ? flow->transaction : status.tsx.payload & TSX_INSIDE ? PERFSIFT_IN_TX : 0;
	flow->now = MAX(flow->now, tsc_of_psb(&flow->clock, psb, status.end));
	flow_change_mode(flow);
	flow_look_around(flow, was_in_step);
	if (flow->is_after_break)
		flow_add(flow, PT_BREAK, 0, 0, 0, 0);
	flow->is_after_break = false;
	if (!has_failed)
		flow_add(flow, PT_PSB, address, flow_position(flow, psb), 0, 0);
	if (status.cbr.size)
		note_ratio(flow, status.cbr, address);
	if (is_running && (has_failed || flow->has_overflowed)) {
		begin(flow, address, 0, status.end);
	} else if (is_running) {
		flow->block = flow_go_to(flow, address);
		if (!was_in_step)
			flow_add(flow, PT_RESUME, 0, address, flow->block->kind == STEP_INVALID ? PT_TO_NO_CODE : 0, 0);
	}
	flow->is_enabled = is_running || was_in_step;
	flow->state = IN_STEP;
}

static void take_in_step(struct flow *flow, struct packet packet, const u8 *at)
{
	switch (packet.type) {
	case PACKET_TIP_ENABLE:
		flow->is_enabled = true;
		if (take_address(flow, packet))
			begin(flow, flow->last_address, 0, at);
		break;
	case PACKET_TIP_DISABLE:
		disable(flow, take_address(flow, packet), at);
		break;
	case PACKET_FUP: {
		bool was_enabled = flow->is_enabled && flow->trace->settings->has_branches;
		if (follow_fup(flow, packet, at) && was_enabled)
			interrupt(flow, false);
		break;
	}
	case PACKET_MODE_TSX:
		change_transaction(flow, packet);
		break;
	case PACKET_MWAIT:
		flow->mwait = packet;
		break;
	case PACKET_POWER_ENTRY:
		flow->mwait.size ? (void)(flow->power_entry = packet) : add_happening(flow, PT_POWER_ENTRY, packet, at);
		break;
	case PACKET_PTWRITE:
	case PACKET_EXSTOP:
	case PACKET_POWER_EXIT:
		add_happening(flow,
			      packet.type == PACKET_PTWRITE ? PT_WRITE :
			      packet.type == PACKET_EXSTOP  ? PT_EXSTOP :
							      PT_POWER_EXIT,
			      packet, at);
		break;
	case PACKET_TNT:
	case PACKET_TIP:
		/* It has ended a block of items, and is for the usual loop. */
		flow->next = at;
		break;
	default:
		if (packet.has_fup || packet.type == PACKET_MODE_EXEC)
			follow_own_fup(flow);
		break;
	}
}

static void take_out_of_step(struct flow *flow, struct packet packet, const u8 *at)
{
	if (packet.type == PACKET_MODE_TSX)
		flow->transaction = packet.payload & TSX_INSIDE ? PERFSIFT_IN_TX : 0;
	if (packet.type < PACKET_TIP || packet.type > PACKET_FUP || !take_address(flow, packet))
		return;
	begin(flow, flow->last_address, packet.type == PACKET_TIP_DISABLE ? PERFSIFT_TRACE_END : 0, at);
	/* Where there is no code, the error that comes of the TIP says more than the interrupt would. */
	if (packet.type == PACKET_FUP && flow->block->kind != STEP_INVALID &&
	    (is_next(flow, PACKET_TIP) || is_next(flow, PACKET_TIP_DISABLE)))
		interrupt(flow, false);
}

static void skip_to_psb(struct flow *flow)
{
	const u8 *psb = find_psb(flow->next, flow->end);
	flow_catch_up(flow);
	flow->next = psb && psb < flow->limit ? psb : flow->limit;
	flow->item_size = 0;
	clock_skip_to(&flow->clock, flow->next);
	if (flow->next == psb && psb < flow->limit)
		flow->state = NEEDS_ADDRESS;
}

void flow_take_rare(struct flow *flow)
{
	if (flow->state == NEEDS_PSB) {
		skip_to_psb(flow);
		return;
	}
	const u8 *at = flow->next;
	struct packet packet = take_packet(flow);
	note_status(flow, packet, at);
	if (packet.type == PACKET_PSB) {
		synchronize(flow, at);
	} else if (packet.type == PACKET_BAD) {
		flow_fail(flow, PT_BAD_PACKET, flow_address(flow), at);
	} else if (packet.type == PACKET_OVERFLOW) {
		overflow(flow, at);
	} else if (packet.type == PACKET_STOP) {
		flow->is_enabled = flow->is_period_continuous = false;
		flow->unsampled_until = 0;
		flow->transaction = 0;
	} else {
		(flow->state == IN_STEP ? take_in_step : take_out_of_step)(flow, packet, at);
	}
}
