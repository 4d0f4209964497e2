#include "binary/elf_symbols.h"

#include "base/text.h"
#include "binary/demangle.h"

struct entry {
	const struct symbol_source *source;
	GElf_Sym symbol;
};

static const char *name_of(const struct entry *entry)
{
	return elf_string(entry->source->file, entry->source->table->header.sh_link, entry->symbol.st_name);
}

static const struct elf_section *section_of(const struct entry *entry)
{
	u16 index = entry->symbol.st_shndx;
	return index < SHN_LORESERVE ? elf_section_at(entry->source->file, index) : NULL;
}

static bool is_label(const struct entry *entry, const struct elf_section *section)
{
	unsigned visibility = GELF_ST_VISIBILITY(entry->symbol.st_other);
	/* Arm and RISC-V mark code and data with names that start with a dollar. */
	return visibility != STV_HIDDEN && visibility != STV_INTERNAL && name_of(entry)[0] != '$' &&
	       !starts_with(name_of(entry), ".L") && (strstr(section->name, "text") || strstr(section->name, "data"));
}

static bool is_wanted(const struct entry *entry)
{
	const struct elf_section *section = section_of(entry);
	if (!entry->symbol.st_name || !section || !(section->header.sh_flags & SHF_ALLOC))
		return false;
	unsigned type = GELF_ST_TYPE(entry->symbol.st_info);
	return type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_OBJECT ||
	       (type == STT_NOTYPE && is_label(entry, section));
}

static u64 address_of(const struct entry *entry)
{
	bool is_thumb =
		entry->source->file->header.e_machine == EM_ARM && GELF_ST_TYPE(entry->symbol.st_info) == STT_FUNC;
	u64 base = entry->source->file->header.e_type == ET_REL ? section_of(entry)->header.sh_addr : 0;
	return base + (entry->symbol.st_value & ~(u64)is_thumb);
}

bool elf_symbols_add(struct elf_symbols *symbols, const struct elf_file *file, u32 type)
{
	const struct elf_section *table = file ? elf_section_of_type(file, type) : NULL;
	if (!table || !table->entries)
		return false;
	vector_push(&symbols->sources, (struct symbol_source){ file, table, symbols->total });
	vector_reserve(&symbols->ranges.all, symbols->ranges.all.count + table->stored.count / sizeof(Elf32_Sym));
	struct entry entry = { vector_last(&symbols->sources) };
	for (int i = 0; gelf_getsym(table->entries, i, &entry.symbol); i++, symbols->total++)
		if (is_wanted(&entry))
			ranges_add(&symbols->ranges, address_of(&entry), entry.symbol.st_size, symbols->total);
	return true;
}

void elf_symbols_free(struct elf_symbols *symbols)
{
	ranges_free(&symbols->ranges);
	vector_free(&symbols->sources);
}

static struct entry entry_at(const struct elf_symbols *symbols, u32 index)
{
	u32 number = range_source(&symbols->ranges, index);
	struct entry entry = { vector_last(&symbols->sources) };
	while (entry.source->first > number)
		entry.source--;
	gelf_getsym(entry.source->table->entries, (int)(number - entry.source->first), &entry.symbol);
	return entry;
}

/* A symbol without a size reaches to the next one, but not out of its section. */
static bool label_reaches(const struct elf_symbols *symbols, u32 index, struct probe *probe)
{
	for (u32 i = first_alias(&symbols->ranges, index); i <= index; i++)
		if (range_size(&symbols->ranges, i))
			return false;
	struct entry entry = entry_at(symbols, index);
	const GElf_Shdr *section = &section_of(&entry)->header;
	return probe_is_in(probe, section->sh_addr, section->sh_size);
}

u32 elf_symbol_at(const struct elf_symbols *symbols, struct probe *probe, bool *is_label)
{
	u32 before = range_before(&symbols->ranges, probe);
	u32 holding = range_holding(&symbols->ranges, before, probe);
	*is_label = holding == NO_RANGE && before != NO_RANGE && label_reaches(symbols, before, probe);
	if (*is_label || holding == NO_RANGE)
		return *is_label ? before : NO_RANGE;
	/* The last of the aliases stands for them all. */
	while (holding < before && range_start(&symbols->ranges, holding + 1) == range_start(&symbols->ranges, holding))
		holding++;
	return holding;
}

/* Greater is better. These are perf's preferences, so that both tools call a function the same. */
static u64 merit(const struct entry *entry, bool is_last_of_table, const char *name)
{
	unsigned binding = GELF_ST_BIND(entry->symbol.st_info);
	u64 rank =
		(entry->symbol.st_size || is_last_of_table) * 4 + (binding != STB_WEAK) * 2 + (binding == STB_GLOBAL);
	return rank << 48 | (u64)(UINT16_MAX - MIN(strspn(name, "_"), UINT16_MAX)) << 32 | (u32)strlen(name);
}

void put_elf_symbol(struct buffer *out, const struct elf_symbols *symbols, u32 index, bool demangle)
{
	size_t start = out->size;
	u64 best = 0;
	for (u32 i = first_alias(&symbols->ranges, index); i <= index; i++) {
		struct entry entry = entry_at(symbols, i);
		size_t candidate = out->size;
		(demangle ? put_demangled : put_string)(out, name_of(&entry));
		bool is_last = i == index || entry_at(symbols, i + 1).source != entry.source;
		u64 score = merit(&entry, is_last, buffer_string(out) + candidate);
		size_t size = out->size - candidate;
		out->size = score > best ? start + size : candidate;
		if (score > best)
			memmove(out->bytes + start, out->bytes + candidate, size);
		best = MAX(best, score);
	}
}

const char *elf_symbol_entry(const struct elf_symbols *symbols, u32 index, GElf_Sym *symbol)
{
	struct entry entry = entry_at(symbols, index);
	*symbol = entry.symbol;
	return name_of(&entry);
}

bool elf_symbol_address(const struct elf_symbols *symbols, const char *name, u64 *address)
{
	for (u32 i = 0; i < symbols->ranges.all.count; i++) {
		struct entry entry = entry_at(symbols, i);
		if (equal(name_of(&entry), name)) {
			*address = range_start(&symbols->ranges, i);
			return true;
		}
	}
	return false;
}
