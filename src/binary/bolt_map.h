/* The note in which llvm-bolt -enable-bat says where each piece of a rewritten function came from. */
#pragma once

#include "binary/elf_file.h"

struct bolt_entry {
	u32 output, input; /* offsets in the function as it is, and as it was */
	bool is_branch; /* else a block starts here */
};

struct bolt_function {
	u64 address;
	u64 parent; /* the address of the function that it was split from; else its own */
	size_t first, count; /* its entries */
};

/* Starts zeroed. */
struct bolt_map {
	VECTOR(struct bolt_function) functions; /* by address */
	VECTOR(struct bolt_entry) entries;
};

/* False if the note is damaged, or from a BOLT that lays it out otherwise. A file with none gives an empty map. */
bool read_bolt_map(const struct elf_file *file, struct bolt_map *map);
const struct bolt_function *bolt_function_at(const struct bolt_map *map, u64 address);
/* The last entry at or before the offset, or NULL. */
const struct bolt_entry *bolt_entry_at(const struct bolt_map *map, const struct bolt_function *function, u32 offset);
void bolt_map_free(struct bolt_map *map);
