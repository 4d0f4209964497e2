/* The packets of Intel Processor Trace, as in volume 3 of Intel's manual. */
#pragma once

#include "base/cursor.h"

enum packet_type {
	PACKET_BAD,
	PACKET_PAD,
	PACKET_TNT, /* `count` outcomes, the first in the highest of as many bits */
	PACKET_TIP, /* in these four, `count` is the form of the address */
	PACKET_TIP_ENABLE,
	PACKET_TIP_DISABLE,
	PACKET_FUP,
	PACKET_CYC,
	PACKET_MTC,
	PACKET_TSC,
	PACKET_TMA, /* `count` is the fast counter */
	PACKET_CBR,
	PACKET_PSB,
	PACKET_PSB_END,
	PACKET_OVERFLOW,
	PACKET_STOP,
	PACKET_MODE_EXEC, /* the payload is the number of bits, and `count` the packet's own byte */
	PACKET_MODE_TSX,
	PACKET_PIP,
	PACKET_VMCS,
	PACKET_MAINTENANCE,
	PACKET_PTWRITE,
	PACKET_EXSTOP,
	PACKET_MWAIT,
	PACKET_POWER_ENTRY,
	PACKET_POWER_EXIT,
	PACKET_BLOCK_BEGIN, /* `count` is 1 for items of 4 bytes */
	PACKET_BLOCK_ITEM, /* in these three, `count` is the kind */
	PACKET_CONTROL_EVENT,
	PACKET_EVENT_DATA,
	PACKET_BLOCK_END,
};

struct packet {
	u8 type, size;
	bool has_fup; /* a FUP follows, with the address at which this happened */
	u16 count;
	u64 payload;
};

enum { PSB_SIZE = 16, LONGEST_PACKET = 16, TSX_INSIDE = 1, TSX_ABORTED = 2 };

struct packet read_rare_packet(const u8 *bytes, u8 *item_size);
/* The first PSB that lies whole between the two, or NULL. */
const u8 *find_psb(const u8 *bytes, const u8 *end);

ALWAYS_INLINE u64 load_number(const u8 *bytes, unsigned size)
{
	return load_u64(bytes, false) & (size < 8 ? BIT(8 * size) - 1 : UINT64_MAX);
}

ALWAYS_INLINE struct packet outcomes_packet(u64 bits, u8 size)
{
	return (struct packet){ PACKET_TNT, size, false, 63 - __builtin_clzll(bits | 1), bits };
}

ALWAYS_INLINE struct packet address_packet(enum packet_type type, const u8 *bytes)
{
	unsigned form = *bytes >> 5, size = bit_field(0x08066420, form * 4, 4);
	if (unlikely(form && !size))
		return (struct packet){ PACKET_BAD, 1 };
	return (struct packet){ type, 1 + size, false, form, load_number(bytes + 1, size) };
}

/*
 * LONGEST_PACKET bytes must be readable. Within a block of PEBS items some bytes mean something else, so `item_size`,
 * which starts at 0, is kept from one packet to the next.
 */
ALWAYS_INLINE struct packet read_packet(const u8 *bytes, u8 *item_size)
{
	u8 first = *bytes;
	if (unlikely(*item_size))
		return read_rare_packet(bytes, item_size);
	if (!(first & 1) && likely(first > 2))
		return outcomes_packet(first >> 1, 1);
	if ((first & 7) == 3)
		return (struct packet){ PACKET_CYC, 1, .payload = first >> 3 };
	if ((first & 7) == 7 && likely(!(bytes[1] & 1)))
		return (struct packet){ PACKET_CYC, 2, .payload = first >> 3 | (u64)(bytes[1] >> 1) << 5 };
	if (first == 0x59)
		return (struct packet){ PACKET_MTC, 2, .payload = bytes[1] };
	return (first & 0x1f) == 0x0d ? address_packet(PACKET_TIP, bytes) : read_rare_packet(bytes, item_size);
}

static inline bool is_timing(struct packet packet)
{
	return packet.type == PACKET_PAD || (packet.type >= PACKET_CYC && packet.type <= PACKET_TMA);
}

/* Whether a packet's address does not depend on the one before it. */
static inline bool is_whole_address(struct packet packet)
{
	return packet.count == 3 || packet.count == 6;
}

/* The packet must have an address. */
ALWAYS_INLINE u64 address_in(struct packet packet, u64 last)
{
	if (packet.count == 3)
		return extend_sign(packet.payload, 48);
	return (last & UINT64_MAX << 1 << (8 * (packet.size - 1) - 1)) | packet.payload;
}
