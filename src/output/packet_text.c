#include "output/packet_text.h"

#include "pt/packet.h"

static const char *const names[] = {
	[PACKET_BAD] = "Bad packet!",
	[PACKET_PAD] = "PAD",
	[PACKET_TNT] = "TNT",
	[PACKET_TIP] = "TIP",
	[PACKET_TIP_ENABLE] = "TIP.PGE",
	[PACKET_TIP_DISABLE] = "TIP.PGD",
	[PACKET_FUP] = "FUP",
	[PACKET_CYC] = "CYC",
	[PACKET_MTC] = "MTC",
	[PACKET_TSC] = "TSC",
	[PACKET_TMA] = "TMA",
	[PACKET_CBR] = "CBR",
	[PACKET_PSB] = "PSB",
	[PACKET_PSB_END] = "PSBEND",
	[PACKET_OVERFLOW] = "OVF",
	[PACKET_STOP] = "TraceSTOP",
	[PACKET_MODE_EXEC] = "MODE.Exec",
	[PACKET_MODE_TSX] = "MODE.TSX",
	[PACKET_PIP] = "PIP",
	[PACKET_VMCS] = "VMCS",
	[PACKET_MAINTENANCE] = "MNT",
	[PACKET_PTWRITE] = "PTWRITE",
	[PACKET_EXSTOP] = "EXSTOP",
	[PACKET_MWAIT] = "MWAIT",
	[PACKET_POWER_ENTRY] = "PWRE",
	[PACKET_POWER_EXIT] = "PWRX",
	[PACKET_BLOCK_BEGIN] = "BBP",
	[PACKET_BLOCK_ITEM] = "BIP",
	[PACKET_CONTROL_EVENT] = "CFE",
	[PACKET_EVENT_DATA] = "EVD",
	[PACKET_BLOCK_END] = "BEP",
};

static void put_power(struct buffer *out, struct packet packet)
{
	unsigned low = packet.payload;
	put_format(out, " 0x%" PRIx64, packet.payload);
	if (packet.type == PACKET_MWAIT)
		put_format(out, " Hints 0x%x Extensions 0x%x", low & 0xff, (unsigned)bit_field(packet.payload, 32, 2));
	else if (packet.type == PACKET_POWER_ENTRY)
		put_format(out, " HW:%u CState:%u Sub-CState:%u", low >> 7 & 1, low >> 12 & 15, low >> 8 & 15);
	else
		put_format(out, " Last CState:%u Deepest CState:%u Wake Reason 0x%x", low >> 4 & 15, low & 15,
			   low >> 8 & 15);
}

static void put_content(struct buffer *out, struct packet packet)
{
	u64 payload = packet.payload;
	switch (packet.type) {
	case PACKET_TNT:
		put_char(out, ' ');
		for (unsigned left = packet.count; left; left--)
			put_char(out, payload >> (left - 1) & 1 ? 'T' : 'N');
		put_format(out, " (%u)", packet.count);
		break;
	case PACKET_TIP ... PACKET_TSC:
	case PACKET_CBR:
	case PACKET_VMCS:
	case PACKET_MAINTENANCE:
		packet.size > 1 || packet.type == PACKET_CYC ? put_format(out, " 0x%" PRIx64, payload) :
							       put_string(out, " no ip");
		break;
	case PACKET_TMA:
		put_format(out, " CTC 0x%" PRIx64 " FC 0x%x", payload, packet.count);
		break;
	case PACKET_MODE_EXEC:
		put_format(out, " IF:%u %" PRIu64, packet.count >> 2 & 1, payload);
		break;
	case PACKET_MODE_TSX:
		put_format(out, " TXAbort:%" PRIu64 " InTX:%" PRIu64, payload >> 1, payload & 1);
		break;
	case PACKET_PIP:
		put_format(out, " 0x%" PRIx64 " (NR=%" PRIu64 ")", payload >> 1, payload & 1);
		break;
	case PACKET_PTWRITE:
		put_format(out, " 0x%" PRIx64 " IP:%d", payload, packet.has_fup);
		break;
	case PACKET_EXSTOP:
	case PACKET_BLOCK_END:
		put_format(out, " IP:%d", packet.has_fup);
		break;
	case PACKET_MWAIT ... PACKET_POWER_EXIT:
		put_power(out, packet);
		break;
	case PACKET_BLOCK_BEGIN:
		put_format(out, " SZ %d-byte Type 0x%" PRIx64, packet.count ? 4 : 8, payload);
		break;
	case PACKET_BLOCK_ITEM:
		put_format(out, " ID 0x%02x Value 0x%" PRIx64, packet.count, payload);
		break;
	case PACKET_CONTROL_EVENT:
		put_format(out, " IP:%d Type 0x%02x Vector 0x%" PRIx64, packet.has_fup, packet.count, payload);
		break;
	case PACKET_EVENT_DATA:
		put_format(out, " Type 0x%02x Payload 0x%" PRIx64, packet.count, payload);
		break;
	default:
		break;
	}
}

void put_packets(struct buffer *out, perfsift_bytes trace)
{
	u8 item_size = 0;
	for (size_t at = 0, size; at < trace.count; at += size) {
		u8 bytes[LONGEST_PACKET] = { 0 };
		size_t left = MIN(trace.count - at, sizeof(bytes));
		struct packet packet = read_packet(memcpy(bytes, trace.items + at, left), &item_size);
		if (packet.size > left)
			packet = (struct packet){ PACKET_BAD, 1 };
		/* Padding shares the line of the packet before it. */
		for (size = packet.size; packet.type != PACKET_BAD && size < MIN(left, 8) && !bytes[size];)
			size++;
		put_string(out, ".  ");
		put_hex_padded(out, at, 8, '0');
		put_string(out, ": ");
		size_t start = out->size;
		for (size_t i = 0; i < size; i++) {
			put_char(out, ' ');
			put_hex_padded(out, bytes[i], 2, '0');
		}
		pad_right(out, start, 3 * LONGEST_PACKET + 1);
		put_string(out, names[packet.type]);
		put_content(out, packet);
		put_char(out, '\n');
	}
}
