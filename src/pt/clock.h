/*
 * The time at a place in a trace, in TSC ticks.
 *
 * TSC packets give it outright, MTC packets count the crystal from there, and CYC packets count the core's cycles
 * between those. The clock reads the packets by itself, behind the decoder and only when it is asked, so a job that
 * needs few times pays for few.
 */
#pragma once

#include "format/pt_settings.h"
#include "pt/packet.h"

/* The part that MTC packets drive. */
struct crystal {
	bool is_known, lacks_high_bits;
	u32 last_mtc;
	u64 start, ticks; /* a TSC, and the crystal's ticks since then */
};

/* Starts zeroed but for the first three. */
struct clock {
	const struct pt_settings *settings;
	u64 reference; /* a TSC near the trace, for the top byte that packets lack */
	const u8 *next; /* the first packet that was not read */
	u8 item_size, last_type;
	u64 time, tsc;
	struct crystal crystal;
	unsigned ratio; /* of the core to the bus */
	u64 cycles_start, cycles; /* a time, and the cycles since then */
	double ticks_per_cycle, nominal_ticks_per_cycle;
	bool is_measured, has_new_cycles;
};

/* The time after the packets before `place`. It may look ahead as far as `end`. */
u64 clock_time_at(struct clock *clock, const u8 *place, const u8 *end);
/* Leaves out what comes before a PSB. */
void clock_skip_to(struct clock *clock, const u8 *psb);
/* The TSC in the PSB+ that starts there, or 0. */
u64 tsc_of_psb(const struct clock *clock, const u8 *psb, const u8 *end);
