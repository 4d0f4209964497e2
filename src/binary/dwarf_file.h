/*
 * libdw over sections that we hand it. It never sees a file, so it cannot open a wrong one on its own, and it reads
 * what it otherwise could not: zstd sections, and one unit's slices of a .dwp file.
 */
#pragma once

#include "base/buffer.h"
#include "binary/elf_file.h"

#include <elfutils/libdw.h>

/* Starts zeroed. Not for two threads at once. */
struct dwarf_file {
	Dwarf *dwarf;
	Elf *elf;
	struct buffer names;
	VECTOR(void *) inflated;
	size_t inflated_size;
};

/* The content of a debug section, inflated if need be and then kept by `owner`. Empty if there is none. */
perfsift_bytes debug_section(struct dwarf_file *owner, const struct elf_file *file, const char *name);
/* The sections are for the same machine as `model`. */
void dwarf_file_begin(struct dwarf_file *file, const struct elf_file *model);
void dwarf_file_add(struct dwarf_file *file, const char *name, perfsift_bytes content);
/* Makes `dwarf`, or leaves it NULL. */
bool dwarf_file_finish(struct dwarf_file *file);
/* All three, for the sections of `source` that are named in the list, which ends with NULL. */
bool dwarf_file_open(struct dwarf_file *file, const struct elf_file *source, const char *const *names);
void dwarf_file_close(struct dwarf_file *file);
