/* -gsplit-dwarf leaves only a skeleton of each unit in the program. The rest is in a .dwo, or in a .dwp of many. */
#pragma once

#include "binary/binary.h"
#include "binary/dwarf_file.h"

/* The kinds of section that a unit has a slice of. */
enum { SPLIT_INFO, SPLIT_ABBREV, SPLIT_STR_OFFSETS, SPLIT_RNGLISTS, SPLIT_STR, SPLIT_KINDS };

/* What the units of one program share. Starts zeroed but for the first four. */
struct split_dwarf {
	const struct binary *binary;
	const struct elf_file *file;
	perfsift_bytes addresses, ranges; /* the program's .debug_addr and .debug_ranges */
	VECTOR(struct elf_file *) files;
	const struct elf_file *package; /* the .dwp, once a unit has been found in it */
	struct dwarf_file package_content;
	perfsift_bytes package_sections[SPLIT_KINDS];
};

/* Opens the unit that `skeleton` stands for as `unit`, which starts zeroed, and finds its root. */
bool open_split_unit(struct split_dwarf *split, Dwarf_Die *skeleton, struct dwarf_file *unit, Dwarf_Die *root);
void split_dwarf_free(struct split_dwarf *split);
