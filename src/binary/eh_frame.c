#include "binary/eh_frame.h"

#include <dwarf.h>

static u64 take_encoded(struct cursor *in, u8 encoding, bool is_64_bit)
{
	switch (encoding & 0x0f) {
	case DW_EH_PE_absptr:
		return is_64_bit ? take_u64(in) : take_u32(in);
	case DW_EH_PE_udata4:
		return take_u32(in);
	case DW_EH_PE_sdata4:
		return (u64)(i32)take_u32(in);
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return take_u64(in);
	default:
		cursor_fail(in);
		return 0;
	}
}

/* How the functions that share this CIE store their addresses. `in` is at its size. */
static u8 address_encoding(struct cursor in, bool is_64_bit)
{
	take_u64(&in);
	u8 version = take_u8(&in);
	const char *augmentation = take_string(&in);
	take_leb128(&in, false);
	take_leb128(&in, true);
	version == 1 ? take_u8(&in) : take_leb128(&in, false);
	for (const char *c = augmentation; *c && !in.overrun; c++) {
		if (*c == 'R')
			return take_u8(&in);
		if (*c == 'z')
			take_leb128(&in, false);
		else if (*c == 'L')
			take_u8(&in);
		else if (*c == 'P')
			take_encoded(&in, take_u8(&in), is_64_bit);
	}
	return DW_EH_PE_absptr;
}

void read_function_bounds(const struct elf_file *file, struct ranges *ranges)
{
	const struct elf_section *section = elf_section_named(file, ".eh_frame");
	/* A module's is not relocated. */
	if (!section || file->header.e_type == ET_REL)
		return;
	struct cursor in = elf_cursor(file, section->stored);
	u64 last_cie = UINT64_MAX;
	u8 encoding = 0;
	while (cursor_left(&in)) {
		struct cursor entry = take_cursor(&in, take_u32(&in));
		if (!cursor_left(&entry))
			continue;
		u64 offset = entry.next - section->stored.items;
		u32 distance = take_u32(&entry);
		if (!distance || distance > offset)
			continue;
		if (offset - distance != last_cie) {
			struct cursor cie = elf_cursor(file, section->stored);
			take_bytes(&cie, last_cie = offset - distance);
			encoding = address_encoding(cie, elf_is_64_bit(file));
		}
		u64 start = take_encoded(&entry, encoding, elf_is_64_bit(file));
		if ((encoding & 0x70) == DW_EH_PE_pcrel)
			start += section->header.sh_addr + offset + sizeof(distance);
		u64 size = take_encoded(&entry, encoding, elf_is_64_bit(file));
		if (!entry.overrun)
			ranges_add(ranges, start, size, 0);
	}
	ranges_seal(ranges);
}
