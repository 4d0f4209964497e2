/* PLT stubs, which have no symbols. Each is named by reading which GOT slot it jumps through, whatever the linker. */
#pragma once

#include "binary/elf_symbols.h"

/* The section of stubs that holds the address, or NULL. */
const struct elf_section *plt_section_at(const struct elf_file *file, struct probe *probe);
/* Where the stub at `address` starts; or the section, for the code that all stubs share. */
u64 plt_stub_start(const struct elf_file *file, const struct elf_section *section, u64 address);
void put_plt_name(struct buffer *out, const struct elf_file *file, const struct elf_symbols *symbols, u64 start,
		  bool demangle);
/* The address of the function that picks where the stub leads, if it is an ifunc's; else 0. */
u64 plt_resolver(const struct elf_file *file, u64 start);
