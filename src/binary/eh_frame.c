#include "binary/eh_frame.h"

#include <dwarf.h>

static u64 take_encoded(struct cursor *in, u8 encoding, bool is_64_bit)
{
	switch (encoding & 0x0f) {
	case DW_EH_PE_absptr:
		return is_64_bit ? take_u64(in) : take_u32(in);
	case DW_EH_PE_uleb128:
		return take_leb128(in, false);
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

/* How the functions that share a CIE store their addresses, and those of their exception tables. */
struct encodings {
	u8 address, table;
};

/* `in` is at the CIE's size. */
static struct encodings read_encodings(struct cursor in, bool is_64_bit)
{
	struct encodings encodings = { DW_EH_PE_absptr, DW_EH_PE_omit };
	take_u64(&in);
	u8 version = take_u8(&in);
	const char *augmentation = take_string(&in);
	take_leb128(&in, false);
	take_leb128(&in, true);
	version == 1 ? take_u8(&in) : take_leb128(&in, false);
	for (const char *c = augmentation; *c && !in.overrun; c++) {
		if (*c == 'R')
			encodings.address = take_u8(&in);
		else if (*c == 'z')
			take_leb128(&in, false);
		else if (*c == 'L')
			encodings.table = take_u8(&in);
		else if (*c == 'P')
			take_encoded(&in, take_u8(&in), is_64_bit);
	}
	return encodings;
}

/* `in` is over `bytes`, which are at `address`. */
static u64 take_address(struct cursor *in, u8 encoding, const struct elf_file *file, const u8 *bytes, u64 address)
{
	u64 place = address + (in->next - bytes), value = take_encoded(in, encoding, elf_is_64_bit(file));
	return value && (encoding & 0x70) == DW_EH_PE_pcrel ? value + place : value;
}

/* A call site's source is the distance of its landing pad. */
static void read_call_sites(const struct elf_file *file, u64 function, u64 table, struct ranges *sites)
{
	perfsift_bytes bytes = elf_bytes_at(file, table);
	struct cursor in = elf_cursor(file, bytes);
	u8 encoding = take_u8(&in);
	u64 base = encoding == DW_EH_PE_omit || in.overrun ? function :
							     take_address(&in, encoding, file, bytes.items, table);
	if (take_u8(&in) != DW_EH_PE_omit)
		take_leb128(&in, false);
	encoding = take_u8(&in);
	in = take_cursor(&in, take_leb128(&in, false));
	/* Sound tables do not overlap, so they have fewer sites than the file has bytes. */
	while (cursor_left(&in) && sites->all.count < file->content.count) {
		u64 start = function + take_encoded(&in, encoding, true), size = take_encoded(&in, encoding, true);
		u64 pad = take_encoded(&in, encoding, true);
		take_leb128(&in, false);
		if (!in.overrun)
			ranges_add(sites, start, pad ? size : 0, (u32)(base + pad - start));
	}
}

static void read_entries(const struct elf_file *file, struct ranges *ranges, bool wants_call_sites)
{
	const struct elf_section *section = elf_section_named(file, ".eh_frame");
	/* A module's is not relocated. */
	if (!section || file->header.e_type == ET_REL)
		return;
	struct cursor in = elf_cursor(file, section->stored);
	u64 last_cie = UINT64_MAX;
	struct encodings encodings = { 0 };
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
			encodings = read_encodings(cie, elf_is_64_bit(file));
		}
		u64 start =
			take_address(&entry, encodings.address, file, section->stored.items, section->header.sh_addr);
		u64 size = take_encoded(&entry, encodings.address, elf_is_64_bit(file));
		if (!wants_call_sites && !entry.overrun)
			ranges_add(ranges, start, size, 0);
		if (!wants_call_sites || encodings.table == DW_EH_PE_omit || !take_leb128(&entry, false))
			continue;
		u64 table = take_address(&entry, encodings.table, file, section->stored.items, section->header.sh_addr);
		if (table)
			read_call_sites(file, start, table, ranges);
	}
	ranges_seal(ranges);
}

void read_function_bounds(const struct elf_file *file, struct ranges *ranges)
{
	read_entries(file, ranges, false);
}

void read_guarded_calls(const struct elf_file *file, struct ranges *ranges)
{
	read_entries(file, ranges, true);
}
