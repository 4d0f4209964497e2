#include "capture/encoder.h"

enum { TIP_DISABLE = 0x01, TIP = 0x0d, TIP_ENABLE = 0x11, FUP = 0x1d, TSC = 0x19, MTC = 0x59 };
enum { PSB = 0x8202, PSB_END = 0x2302, CBR = 0x0302, TMA = 0x7302, MODE_64_BIT = 0x0199, MODE_NO_TSX = 0x2099 };

static void emit(struct encoder *encoder, u64 bytes, unsigned size)
{
	memcpy(encoder->bytes + encoder->size, &bytes, sizeof(bytes));
	encoder->size += size;
}

static void emit_cycles(struct encoder *encoder, u64 time)
{
	u64 count = time - encoder->written_time;
	encoder->written_time = time;
	if (!encoder->encoding.has_cyc || !count)
		return;
	emit(encoder, (count & 31) << 3 | (count > 31) << 2 | 3, 1);
	for (count >>= 5; count; count >>= 7)
		emit(encoder, (count & 127) << 1 | (count > 127), 1);
}

static u64 mtc_period(const struct encoder *encoder)
{
	return (u64)TSC_PER_CRYSTAL << encoder->encoding.mtc_shift;
}

static void emit_tsc(struct encoder *encoder)
{
	u64 time = encoder->time;
	emit_cycles(encoder, time);
	emit(encoder, TSC | time << 8, 8);
	if (encoder->encoding.has_mtc)
		emit(encoder, TMA | (time / TSC_PER_CRYSTAL & 0xffff) << 16 | (time % TSC_PER_CRYSTAL) << 40, 7);
	encoder->next_mtc =
		encoder->encoding.has_mtc ? (time / mtc_period(encoder) + 1) * mtc_period(encoder) : UINT64_MAX;
}

/* Dates the packet that follows. After a long time with no branch, one TSC does for all the MTCs. */
static void emit_time(struct encoder *encoder)
{
	enum { MOST_MTCS = 16 };
	if (unlikely(encoder->time >= encoder->next_mtc)) {
		if (encoder->time - encoder->next_mtc > MOST_MTCS * mtc_period(encoder))
			emit_tsc(encoder);
		for (; encoder->next_mtc <= encoder->time; encoder->next_mtc += mtc_period(encoder)) {
			emit_cycles(encoder, encoder->next_mtc);
			emit(encoder, MTC | encoder->next_mtc / TSC_PER_CRYSTAL >> encoder->encoding.mtc_shift << 8, 2);
		}
	}
	emit_cycles(encoder, encoder->time);
}

void encode_outcomes(struct encoder *encoder)
{
	if (!encoder->outcome_count)
		return;
	emit_time(encoder);
	emit(encoder, (1U << encoder->outcome_count | encoder->outcomes) << 1, 1);
	encoder->outcomes = encoder->outcome_count = 0;
}

static void emit_address(struct encoder *encoder, unsigned type, u64 address)
{
	u64 changed = address ^ encoder->last_address;
	unsigned pairs = changed >> 32 ? 3 : changed >> 16 ? 2 : 1;
	emit(encoder, type | pairs << 5 | address << 8, 1 + 2 * pairs);
	encoder->last_address = address;
}

static void begin_packet(struct encoder *encoder)
{
	encode_outcomes(encoder);
	emit_time(encoder);
}

/* A direct call has no packet, and so has the time of the outcomes before it. */
void encode_call(struct encoder *encoder, u64 return_address)
{
	if (encoder->encoding.has_cyc)
		encode_outcomes(encoder);
	encoder->returns[encoder->return_top++ % ENCODER_RETURNS] = return_address;
	encoder->return_count += encoder->return_count < ENCODER_RETURNS;
}

void encode_target(struct encoder *encoder, u64 to)
{
	begin_packet(encoder);
	emit_address(encoder, TIP, to);
}

void encode_return(struct encoder *encoder, u64 to)
{
	bool is_expected = encoder->return_count && encoder->returns[--encoder->return_top % ENCODER_RETURNS] == to;
	encoder->return_count -= encoder->return_count > 0;
	if (!is_expected || !encoder->encoding.compresses_returns) {
		encode_target(encoder, to);
		return;
	}
	encode_outcome(encoder, true);
	if (encoder->encoding.has_cyc)
		encode_outcomes(encoder);
}

/* The address is whole, so that a decoder which has lost its way can go on from here. */
void encode_enable(struct encoder *encoder, u64 address)
{
	encoder->encoding.has_mtc ? emit_time(encoder) : emit_tsc(encoder);
	emit(encoder, MODE_64_BIT, 2);
	encoder->last_address = ~address;
	emit_address(encoder, TIP_ENABLE, address);
	encoder->is_enabled = true;
}

void encode_disable(struct encoder *encoder, u64 interrupted)
{
	begin_packet(encoder);
	if (interrupted)
		emit_address(encoder, FUP, interrupted);
	emit(encoder, TIP_DISABLE, 1);
	encoder->is_enabled = false;
}

void encode_psb(struct encoder *encoder, u64 address)
{
	encode_outcomes(encoder);
	encoder->since_psb = -encoder->size;
	encoder->return_count = 0;
	for (int i = 0; i < 8; i++)
		emit(encoder, PSB, 2);
	emit_tsc(encoder);
	emit(encoder, CBR | BUS_RATIO << 16, 4);
	if (encoder->is_enabled) {
		emit(encoder, MODE_64_BIT, 2);
		emit(encoder, MODE_NO_TSX, 2);
		encoder->last_address = ~address;
		emit_address(encoder, FUP, address);
	}
	emit(encoder, PSB_END, 2);
}
