#include "pt/packet.h"

#define BAD_PACKET ((struct packet){ PACKET_BAD, 1 })

static const u8 psb[PSB_SIZE] = { 2, 0x82, 2, 0x82, 2, 0x82, 2, 0x82, 2, 0x82, 2, 0x82, 2, 0x82, 2, 0x82 };

const u8 *find_psb(const u8 *bytes, const u8 *end)
{
	const u8 *found = bytes < end ? memmem(bytes, end - bytes, psb, PSB_SIZE) : NULL;
	/* The packet before it may end as it starts. */
	for (int i = 0; i < 4 && found && end - found >= PSB_SIZE + 2 && memcmp(found + 2, psb, PSB_SIZE) == 0; i++)
		found += 2;
	return found;
}

/* By the byte that follows 0x02. The payload is the rest of the packet, up to 8 bytes. */
static const struct packet extended[256] = {
	[0x03] = { PACKET_CBR, 4 },
	[0x12] = { PACKET_PTWRITE, 6 },
	[0x13] = { PACKET_CONTROL_EVENT, 4 },
	[0x22] = { PACKET_POWER_ENTRY, 4 },
	[0x23] = { PACKET_PSB_END, 2 },
	[0x32] = { PACKET_PTWRITE, 10 },
	[0x33] = { PACKET_BLOCK_END, 2 },
	[0x43] = { PACKET_PIP, 8 },
	[0x53] = { PACKET_EVENT_DATA, 11 },
	[0x62] = { PACKET_EXSTOP, 2 },
	[0x63] = { PACKET_BLOCK_BEGIN, 3 },
	[0x73] = { PACKET_TMA, 7 },
	[0x82] = { PACKET_PSB, PSB_SIZE },
	[0x83] = { PACKET_STOP, 2 },
	[0x92] = { PACKET_PTWRITE, 6, true },
	[0xa2] = { PACKET_POWER_EXIT, 7 },
	[0xa3] = { PACKET_TNT, 8 },
	[0xb2] = { PACKET_PTWRITE, 10, true },
	[0xb3] = { PACKET_BLOCK_END, 2, true },
	[0xc2] = { PACKET_MWAIT, 10 },
	[0xc3] = { PACKET_MAINTENANCE, 11 },
	[0xc8] = { PACKET_VMCS, 7 },
	[0xe2] = { PACKET_EXSTOP, 2, true },
	[0xf3] = { PACKET_OVERFLOW, 2 },
};

static struct packet read_extended(const u8 *bytes)
{
	struct packet packet = extended[bytes[1]];
	u64 rest = packet.payload = packet.size ? load_number(bytes + 2, MIN(packet.size - 2, 8)) : 0;
	switch (packet.type) {
	case PACKET_BAD:
		return BAD_PACKET;
	case PACKET_PSB:
		return memcmp(bytes, psb, PSB_SIZE) == 0 ? packet : BAD_PACKET;
	case PACKET_TNT:
		return outcomes_packet(rest, packet.size);
	case PACKET_TMA:
		return (struct packet){ packet.type, packet.size, false, bit_field(rest, 24, 9), (u16)rest };
	case PACKET_BLOCK_BEGIN:
		return (struct packet){ packet.type, packet.size, false, rest >> 7, rest & 0x1f };
	case PACKET_CONTROL_EVENT:
		return (struct packet){ packet.type, packet.size, rest & 0x80, rest & 0x1f, rest >> 8 };
	case PACKET_MAINTENANCE:
	case PACKET_EVENT_DATA:
		packet.count = rest & 0x3f;
		packet.payload = load_number(bytes + 3, 8);
		return packet.type == PACKET_EVENT_DATA || bytes[2] == 0x88 ? packet : BAD_PACKET;
	default:
		return packet;
	}
}

static struct packet read_cycles(const u8 *bytes)
{
	enum { LONGEST = 10 };
	struct packet packet = { PACKET_CYC, 1, .payload = *bytes >> 3 };
	for (bool has_more = *bytes & 4; has_more; has_more = bytes[packet.size++] & 1) {
		if (packet.size == LONGEST)
			return BAD_PACKET;
		packet.payload |= (u64)(bytes[packet.size] >> 1) << (7 * packet.size - 2);
	}
	return packet;
}

static struct packet read_mode(u8 mode)
{
	if (mode >> 5 > 1 || (mode & 3) == 3)
		return BAD_PACKET;
	return mode >> 5 ? (struct packet){ PACKET_MODE_TSX, 2, .payload = mode & 3 } :
			   (struct packet){ PACKET_MODE_EXEC, 2, false, mode, (u8[]){ 16, 64, 32 }[mode & 3] };
}

static struct packet read_any(const u8 *bytes)
{
	u8 first = *bytes;
	if (!(first & 1))
		return first == 2 ? read_extended(bytes) :
		       first	  ? outcomes_packet(first >> 1, 1) :
				    (struct packet){ PACKET_PAD, 1 };
	if (first & 2)
		return read_cycles(bytes);
	switch (first & 0x1f) {
	case 0x01:
		return address_packet(PACKET_TIP_DISABLE, bytes);
	case 0x0d:
		return address_packet(PACKET_TIP, bytes);
	case 0x11:
		return address_packet(PACKET_TIP_ENABLE, bytes);
	case 0x1d:
		return address_packet(PACKET_FUP, bytes);
	default:
		return first == 0x19 ? (struct packet){ PACKET_TSC, 8, .payload = load_number(bytes + 1, 7) } :
		       first == 0x59 ? (struct packet){ PACKET_MTC, 2, .payload = bytes[1] } :
		       first == 0x99 ? read_mode(bytes[1]) :
				       BAD_PACKET;
	}
}

static bool may_be_in_block(struct packet packet)
{
	return is_timing(packet) || packet.type == PACKET_BAD || packet.type == PACKET_FUP ||
	       packet.type == PACKET_CBR || packet.type == PACKET_MAINTENANCE || packet.type == PACKET_EXSTOP ||
	       packet.type == PACKET_POWER_ENTRY || packet.type == PACKET_POWER_EXIT;
}

struct packet read_rare_packet(const u8 *bytes, u8 *item_size)
{
	if (*item_size && (*bytes & 7) == 4)
		return (struct packet){ PACKET_BLOCK_ITEM, 1 + *item_size, false, *bytes >> 3,
					load_number(bytes + 1, *item_size) };
	struct packet packet = read_any(bytes);
	if (packet.type == PACKET_BLOCK_BEGIN)
		*item_size = packet.count ? 4 : 8;
	else if (!may_be_in_block(packet))
		*item_size = 0;
	return packet;
}
