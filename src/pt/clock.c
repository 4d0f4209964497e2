#include "pt/clock.h"

/* A rate of cycles that is this much slower than the core's shows that the core stood still meanwhile. */
#define MOST_SLOWDOWN 1.25

static u64 clock_whole_tsc(const struct clock *clock, u64 low_bytes)
{
	return clock->reference ? clock->reference + extend_sign(low_bytes - clock->reference, 56) : low_bytes;
}

u64 tsc_of_psb(const struct clock *clock, const u8 *psb, const u8 *end)
{
	u8 item_size = 0;
	for (const u8 *next = psb + PSB_SIZE; next < end;) {
		struct packet packet = read_packet(next, &item_size);
		if (packet.type == PACKET_TSC && packet.size <= end - next)
			return clock_whole_tsc(clock, packet.payload);
		if (packet.type == PACKET_PSB_END || packet.type == PACKET_PSB || packet.type == PACKET_BAD)
			break;
		next += packet.size;
	}
	return 0;
}

static u64 tsc_ticks_in(const struct pt_settings *settings, u64 crystal_ticks)
{
	u64 ticks = crystal_ticks * settings->tsc_ticks;
	/* The usual divisors, for which a division would cost more than the rest of the packet. */
	return settings->crystal_ticks <= 2 ? ticks >> (settings->crystal_ticks - 1) : ticks / settings->crystal_ticks;
}

ALWAYS_INLINE u64 count_mtc(struct crystal *crystal, const struct pt_settings *settings, u32 mtc)
{
	if (unlikely(crystal->lacks_high_bits)) {
		u32 first_missing = 1U << (16 - settings->mtc_shift);
		crystal->last_mtc |= mtc & -first_missing;
		crystal->last_mtc -= crystal->last_mtc >= mtc ? first_missing : 0;
		crystal->lacks_high_bits = false;
	}
	crystal->ticks += (u64)((u8)(mtc - crystal->last_mtc - 1) + 1) << settings->mtc_shift;
	crystal->last_mtc = mtc;
	return crystal->start + tsc_ticks_in(settings, crystal->ticks);
}

static void align_crystal(struct clock *clock, struct packet tma)
{
	unsigned shift = clock->settings->mtc_shift;
	if (clock->settings->crystal_ticks)
		clock->crystal = (struct crystal){
			.is_known = true,
			.lacks_high_bits = shift > 8,
			.last_mtc = (u8)(tma.payload >> shift),
			.start = clock->tsc - tma.count - tsc_ticks_in(clock->settings, tma.payload % BIT(shift)),
		};
}

ALWAYS_INLINE void count_new_cycles(struct clock *clock)
{
	double rate = clock->is_measured ? clock->ticks_per_cycle : clock->nominal_ticks_per_cycle;
	if (clock->has_new_cycles && clock->cycles_start) {
		double time = (double)(i64)clock->cycles_start + (double)(i64)clock->cycles * rate;
		clock->time = time >= 0 && time < 0x1p63 ? MAX(clock->time, (u64)(i64)time) : clock->time;
	}
	clock->has_new_cycles = false;
}

static void restart_cycles(struct clock *clock)
{
	clock->cycles_start = clock->time;
	clock->cycles = 0;
}

static bool stops_cycles(struct packet packet)
{
	return BIT(packet.type) & (BIT(PACKET_BAD) | BIT(PACKET_TIP_DISABLE) | BIT(PACKET_TSC) | BIT(PACKET_TMA) |
				   BIT(PACKET_OVERFLOW) | BIT(PACKET_STOP) | BIT(PACKET_EXSTOP) | BIT(PACKET_MWAIT) |
				   BIT(PACKET_POWER_ENTRY) | BIT(PACKET_POWER_EXIT) | BIT(PACKET_CBR));
}

/* The core's nominal rate is only roughly its real one, which the cycles up to the next MTC tell. */
static void measure_cycles(struct clock *clock, const u8 *next, const u8 *end)
{
	struct crystal crystal = clock->crystal;
	u64 cycles = 0, time = clock->time;
	u8 item_size = clock->item_size;
	for (bool follows_cyc = false; next < end;) {
		struct packet packet = read_packet(next, &item_size);
		next += packet.size;
		if (packet.type == PACKET_MTC) {
			u64 before = time;
			if ((time = count_mtc(&crystal, clock->settings, packet.payload)) < before ||
			    (follows_cyc && !cycles))
				return;
			if (follows_cyc) {
				clock->ticks_per_cycle = (double)(i64)(time - clock->time) / (double)(i64)cycles;
				clock->is_measured =
					!clock->ratio ||
					clock->ticks_per_cycle / clock->nominal_ticks_per_cycle <= MOST_SLOWDOWN;
				return;
			}
		} else if (stops_cycles(packet) && !(packet.type == PACKET_CBR && (u8)packet.payload == clock->ratio)) {
			return;
		}
		cycles += packet.type == PACKET_CYC ? packet.payload : 0;
		follows_cyc = packet.type == PACKET_CYC || (follows_cyc && packet.type == PACKET_PAD);
	}
}

ALWAYS_INLINE void set_time(struct clock *clock, u64 time)
{
	clock->time = MAX(clock->time, time);
	if (clock->last_type == PACKET_CYC) {
		restart_cycles(clock);
		clock->is_measured = false;
	}
}

static void set_ratio(struct clock *clock, unsigned ratio)
{
	if (ratio == clock->ratio)
		return;
	clock->ratio = ratio;
	clock->nominal_ticks_per_cycle = ratio ? (double)clock->settings->base_ratio / ratio : 0;
	restart_cycles(clock);
}

static void read_rare(struct clock *clock, struct packet packet)
{
	count_new_cycles(clock);
	if (packet.type == PACKET_TSC)
		set_time(clock, clock->tsc = clock_whole_tsc(clock, packet.payload));
	else if (packet.type == PACKET_TMA)
		align_crystal(clock, packet);
	else if (packet.type == PACKET_CBR)
		set_ratio(clock, (u8)packet.payload);
	if (packet.type == PACKET_TSC || packet.type == PACKET_BAD || packet.type == PACKET_STOP)
		clock->crystal.is_known = false;
}

u64 clock_time_at(struct clock *clock, const u8 *place, const u8 *end)
{
	const u8 *next = clock->next;
	while (next < place) {
		struct packet packet = read_packet(next, &clock->item_size);
		next += packet.size;
		if (packet.type == PACKET_CYC) {
			clock->cycles += packet.payload;
			clock->has_new_cycles = true;
		} else if (packet.type == PACKET_MTC && clock->crystal.is_known) {
			count_new_cycles(clock);
			set_time(clock, count_mtc(&clock->crystal, clock->settings, packet.payload));
			if (clock->last_type == PACKET_CYC)
				measure_cycles(clock, next, end);
		} else if (packet.type == PACKET_PAD) {
			continue;
		} else if (packet.type != PACKET_TNT && packet.type != PACKET_TIP) {
			read_rare(clock, packet);
		}
		clock->last_type = packet.type;
	}
	clock->next = next;
	count_new_cycles(clock);
	return clock->time;
}

void clock_skip_to(struct clock *clock, const u8 *psb)
{
	*clock = (struct clock){ clock->settings, clock->reference, psb, .time = clock->time };
}
