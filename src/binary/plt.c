#include "binary/plt.h"

#include "binary/demangle.h"

enum { LONGEST_STUB = 24 };

const struct elf_section *plt_section_at(const struct elf_file *file, struct probe *probe)
{
	FOR_EACH (section, &file->stubs)
		if (probe_is_in(probe, (*section)->header.sh_addr, (*section)->stored.count))
			return *section;
	return NULL;
}

static struct cursor code_at(const struct elf_section *section, u64 address)
{
	struct cursor code = cursor_over(section->stored.items, section->stored.count, false);
	take_bytes(&code, address - section->header.sh_addr);
	return code;
}

static bool take_if(struct cursor *code, const char *bytes)
{
	size_t size = strlen(bytes);
	return cursor_left(code) >= size && memcmp(code->next, bytes, size) == 0 && take_bytes(code, size);
}

/* These give the GOT slot that the stub at `address` jumps through, or 0 if no stub starts there. */
static u64 x86_64_slot(struct cursor code, u64 address)
{
	const u8 *start = code.next;
	take_if(&code, "\xf3\x0f\x1e\xfa"); /* endbr64 */
	if (take_if(&code, "\x41\xbb")) /* mold's mov $index,%r11d */
		take_u32(&code);
	take_if(&code, "\xf2"); /* bnd */
	if (!take_if(&code, "\xff\x25")) /* jmp *slot(%rip) */
		return 0;
	i64 distance = (i32)take_u32(&code);
	return address + (code.next - start) + distance;
}

static u64 arm64_slot(struct cursor code, u64 address)
{
	address += take_if(&code, "\x5f\x24\x03\xd5") ? 4 : 0; /* bti c */
	u32 adrp = take_u32(&code), ldr = take_u32(&code);
	if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211) /* adrp x16; ldr x17,[x16,#n] */
		return 0;
	u64 pages = extend_sign(bit_field(adrp, 5, 19) << 2 | bit_field(adrp, 29, 2), 21);
	return (address & ~(u64)0xfff) + (pages << 12) + bit_field(ldr, 10, 12) * 8;
}

static u64 slot_of(const struct elf_file *file, const struct elf_section *section, u64 address)
{
	struct cursor code = code_at(section, address);
	u16 machine = file->header.e_machine;
	return machine == EM_X86_64  ? x86_64_slot(code, address) :
	       machine == EM_AARCH64 ? arm64_slot(code, address) :
				       0;
}

struct relocation {
	const struct elf_section *table;
	GElf_Rela entry;
};

/* The PLT's own relocations are the last and the fewest, so the search goes backwards. */
static bool find_relocation(const struct elf_file *file, u64 stub, struct relocation *found)
{
	u64 slot = slot_of(file, plt_section_at(file, &(struct probe){ stub }), stub);
	for (size_t i = file->sections.count; slot && i--;) {
		found->table = &file->sections.items[i];
		if (found->table->header.sh_type != SHT_RELA || !found->table->entries)
			continue;
		for (int j = (int)(found->table->stored.count / sizeof(Elf64_Rela)); j--;)
			if (gelf_getrela(found->table->entries, j, &found->entry) && found->entry.r_offset == slot)
				return true;
	}
	return false;
}

u64 plt_stub_start(const struct elf_file *file, const struct elf_section *section, u64 address)
{
	u64 base = section->header.sh_addr;
	for (u64 start = address & ~(u64)7; start >= base && address - start < LONGEST_STUB; start -= 8) {
		u64 slot = slot_of(file, section, start);
		if (!slot)
			continue;
		/* The jump that ends the shared code, and mold's stubs, can look like a stub of their own. */
		if (start >= base + 8 && slot_of(file, section, start - 8) == slot)
			start -= 8;
		return start;
	}
	return base;
}

void put_plt_name(struct buffer *out, const struct elf_file *file, const struct elf_symbols *symbols, u64 start,
		  bool demangle)
{
	const struct elf_section *section = plt_section_at(file, &(struct probe){ start });
	struct relocation relocation;
	if (!find_relocation(file, start, &relocation)) {
		put_string(out, section->name);
		return;
	}
	const struct elf_section *table = elf_section_at(file, relocation.table->header.sh_link);
	GElf_Sym symbol;
	bool is_label;
	u32 resolver = elf_symbol_at(symbols, &(struct probe){ relocation.entry.r_addend }, &is_label);
	if (GELF_R_SYM(relocation.entry.r_info) && table && table->entries &&
	    gelf_getsym(table->entries, (int)GELF_R_SYM(relocation.entry.r_info), &symbol))
		(demangle ? put_demangled : put_string)(out, elf_string(file, table->header.sh_link, symbol.st_name));
	else if (resolver != NO_RANGE && range_start(&symbols->ranges, resolver) == (u64)relocation.entry.r_addend)
		put_elf_symbol(out, symbols, resolver, demangle);
	else
		put_format(out, "offset_%#" PRIx64, start - section->header.sh_addr + section->header.sh_offset);
	put_string(out, "@plt");
}

u64 plt_resolver(const struct elf_file *file, u64 start)
{
	struct relocation relocation;
	return find_relocation(file, start, &relocation) && !GELF_R_SYM(relocation.entry.r_info) ?
		       relocation.entry.r_addend :
		       0;
}
