/* Encodes Intel PT packets with libipt. Each line of input is a packet's name and up to two numbers. */
#include <intel-pt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define IS(word) (strcmp(name, word) == 0)

static struct pt_packet describe(const char *name, uint64_t a, uint64_t b)
{
	static const struct {
		const char *name;
		enum pt_packet_type type;
	} types[] = {
		{ "pad", ppt_pad },	{ "psb", ppt_psb },	  { "psbend", ppt_psbend },  { "ovf", ppt_ovf },
		{ "stop", ppt_stop },	{ "tnt", ppt_tnt_8 },	  { "longtnt", ppt_tnt_64 }, { "tip", ppt_tip },
		{ "pge", ppt_tip_pge }, { "pgd", ppt_tip_pgd },	  { "fup", ppt_fup },	     { "exec", ppt_mode },
		{ "tsx", ppt_mode },	{ "pip", ppt_pip },	  { "vmcs", ppt_vmcs },	     { "cbr", ppt_cbr },
		{ "tsc", ppt_tsc },	{ "tma", ppt_tma },	  { "mtc", ppt_mtc },	     { "cyc", ppt_cyc },
		{ "mnt", ppt_mnt },	{ "exstop", ppt_exstop }, { "mwait", ppt_mwait },    { "pwre", ppt_pwre },
		{ "pwrx", ppt_pwrx },	{ "ptw", ppt_ptw },
	};
	struct pt_packet packet = { ppt_invalid };
	for (size_t i = 0; i < sizeof(types) / sizeof(*types); i++)
		packet.type = IS(types[i].name) ? types[i].type : packet.type;
	if (IS("tnt") || IS("longtnt"))
		packet.payload.tnt = (struct pt_packet_tnt){ .bit_size = a, .payload = b };
	else if (IS("tip") || IS("pge") || IS("pgd") || IS("fup"))
		packet.payload.ip = (struct pt_packet_ip){ b ? b : a ? pt_ipc_sext_48 : pt_ipc_suppressed, a };
	else if (IS("exec"))
		packet.payload.mode = (struct pt_packet_mode){ pt_mol_exec, .bits.exec = { a == 64, a == 32 } };
	else if (IS("tsx"))
		packet.payload.mode = (struct pt_packet_mode){ pt_mol_tsx, .bits.tsx = { a == 1, a == 2 } };
	else if (IS("tma"))
		packet.payload.tma = (struct pt_packet_tma){ a, b };
	else if (IS("ptw"))
		packet.payload.ptw = (struct pt_packet_ptw){ a, a >> 32 != 0, b };
	else if (IS("pip"))
		packet.payload.pip = (struct pt_packet_pip){ a, b };
	else
		memcpy(&packet.payload, &a, sizeof(a));
	return packet;
}

int main(void)
{
	static uint8_t bytes[1 << 20];
	struct pt_config config = { sizeof(config), bytes, bytes + sizeof(bytes) };
	struct pt_encoder *encoder = pt_alloc_encoder(&config);
	for (char line[100]; fgets(line, sizeof(line), stdin);) {
		char *rest, *name = strtok_r(line, " \n", &rest);
		uint64_t a = strtoull(rest, &rest, 0), b = strtoull(rest, NULL, 0);
		struct pt_packet packet = describe(name, a, b);
		if (pt_enc_next(encoder, &packet) < 0)
			return 1;
	}
	uint64_t size;
	pt_enc_get_offset(encoder, &size);
	return fwrite(bytes, 1, size, stdout) != size;
}
