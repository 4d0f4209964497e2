/* The symbols of an ELF file and of its debug file, by address. Names are looked at only when they are asked for. */
#pragma once

#include "base/buffer.h"
#include "binary/elf_file.h"
#include "binary/ranges.h"

struct symbol_source {
	const struct elf_file *file;
	const struct elf_section *table;
	u32 first; /* the number of its symbol 0 among those of all sources */
};

/* Starts zeroed. */
struct elf_symbols {
	struct ranges ranges;
	VECTOR(struct symbol_source) sources;
	u32 total;
};

/* Adds the file's table of `type`, SHT_SYMTAB or SHT_DYNSYM. False if it has none. Seal `ranges` after the last. */
bool elf_symbols_add(struct elf_symbols *symbols, const struct elf_file *file, u32 type);
void elf_symbols_free(struct elf_symbols *symbols);

/* The symbol that holds the address, or NO_RANGE. `is_label` says that it has no size, and is only the last before. */
u32 elf_symbol_at(const struct elf_symbols *symbols, struct probe *probe, bool *is_label);
/* Appends the best name among the symbol's aliases. */
void put_elf_symbol(struct buffer *out, const struct elf_symbols *symbols, u32 index, bool demangle);
/* The entry of that very symbol, and its name as the file has it. */
const char *elf_symbol_entry(const struct elf_symbols *symbols, u32 index, GElf_Sym *symbol);
bool elf_symbol_address(const struct elf_symbols *symbols, const char *name, u64 *address);
