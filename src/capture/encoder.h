/*
 * Writes one thread's Intel PT packets as the processor would. Time is a count of instructions, and the TSC and the
 * core's clock both tick once for each.
 */
#pragma once

#include "base/common.h"

enum { ENCODER_RETURNS = 64, PSB_PERIOD = 4096, TSC_PER_CRYSTAL = 128, BUS_RATIO = 10 };

struct encoding {
	bool has_cyc, has_mtc, compresses_returns;
	u8 mtc_shift;
};

/* Starts zeroed but for the first two. It has no pointers, so that another process can finish what it began. */
struct encoder {
	struct encoding encoding;
	u64 time;
	u64 written_time, next_mtc, last_address;
	u32 outcomes, outcome_count;
	u64 returns[ENCODER_RETURNS];
	u32 return_top, return_count;
	bool is_enabled;
	u32 since_psb; /* bytes, less those that are still here */
	u32 size; /* the owner takes the bytes, and sets this to 0, by the time that a PSB is due */
	u8 bytes[2 * PSB_PERIOD];
};

void encode_outcomes(struct encoder *encoder);
void encode_call(struct encoder *encoder, u64 return_address);
void encode_return(struct encoder *encoder, u64 to);
void encode_target(struct encoder *encoder, u64 to);
void encode_enable(struct encoder *encoder, u64 address);
/* `interrupted` is the address of the next instruction, or 0 if the last one has entered the kernel. */
void encode_disable(struct encoder *encoder, u64 interrupted);
/* `address` counts only while tracing is enabled. */
void encode_psb(struct encoder *encoder, u64 address);

static inline void encode_outcome(struct encoder *encoder, bool is_taken)
{
	encoder->outcomes = encoder->outcomes << 1 | is_taken;
	if (++encoder->outcome_count == 6)
		encode_outcomes(encoder);
}

static inline bool is_psb_due(const struct encoder *encoder)
{
	return encoder->since_psb + encoder->size >= PSB_PERIOD;
}
