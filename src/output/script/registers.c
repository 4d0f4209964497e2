/* The iregs and uregs fields. */
#include "base/text.h"
#include "output/script/printer.h"

static void put_x86_name(struct buffer *out, unsigned number)
{
	static const char *const names[] = { "AX", "BX",    "CX", "DX", "SI", "DI", "BP", "SP",
					     "IP", "FLAGS", "CS", "SS", "DS", "ES", "FS", "GS" };
	if (number < COUNT_OF(names))
		put_string(out, names[number]);
	else if (number < 24)
		put_format(out, "R%u", number - 8);
	else if (number >= 32)
		put_format(out, "XMM%u", (number - 32) / 2);
}

static void put_arm_name(struct buffer *out, unsigned number, bool is_64_bit)
{
	static const char *const names32[] = { [11] = "fp", "ip", "sp", "lr", "pc" };
	static const char *const names64[] = { [30] = "lr", "sp", "pc", [46] = "vg" };
	const char *name = is_64_bit ? NAME_AT(names64, number) : NAME_AT(names32, number);
	if (name)
		put_string(out, name);
	else if (number < (is_64_bit ? 30 : 11))
		put_format(out, "%c%u", is_64_bit ? 'x' : 'r', number);
}

static void put_name(struct buffer *out, const char *arch, unsigned number)
{
	size_t start = out->size;
	if (strstr(arch, "86"))
		put_x86_name(out, number);
	else if (starts_with(arch, "arm") || starts_with(arch, "aarch64"))
		put_arm_name(out, number, strstr(arch, "64"));
	if (out->size == start)
		put_format(out, "reg%u", number);
	pad_left(out, start, 5);
}

void put_registers(struct printer *printer, const struct perfsift_registers *registers, u64 mask)
{
	struct buffer *out = &printer->out;
	const char *arch = recorded_arch(printer->worker->session->recording);
	if (!registers->abi)
		return;
	put_format(out, " ABI:%" PRIu64 " ", registers->abi);
	for (size_t i = 0; i < registers->values.count && mask; i++, mask &= mask - 1) {
		put_name(out, arch, __builtin_ctzll(mask));
		put_string(out, ":0x");
		put_hex(out, registers->values.items[i]);
		put_char(out, ' ');
	}
}
