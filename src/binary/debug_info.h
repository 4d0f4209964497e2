/*
 * Source lines and inlined functions, from DWARF. Units are indexed by address when it opens, and a unit's functions
 * and a function's inlined calls when each is first hit. Not for two threads at once.
 */
#pragma once

#include "base/arena.h"
#include "binary/binary.h"
#include "binary/elf_file.h"

/* One level of inlining. What is not known is NULL or 0. */
struct source_frame {
	const char *function; /* mangled; not set for the outermost, which is the symbol's */
	const char *file;
	u32 line, discriminator;
	u32 first_line; /* of the function; only for a chain that `wants_first_lines` */
};

/* Innermost first. The strings are copies, since debug information may be dropped at any time. Starts zeroed. */
struct source_chain {
	VECTOR(struct source_frame) frames;
	struct arena strings;
	bool wants_first_lines;
};

struct debug_info;

/* `debug` has the DWARF of `file`, and may be that. NULL if none can be read. */
struct debug_info *debug_info_open(const struct binary *binary, const struct elf_file *file,
				   const struct elf_file *debug);
void debug_info_close(struct debug_info *info);
/* Appends nothing if the address is not described. */
void debug_info_find(struct debug_info *info, struct probe *probe, bool wants_lines, struct source_chain *source);
/* As image_prologue_end(). */
u64 debug_info_prologue_end(struct debug_info *info, u64 start);
/* Roughly how much memory it holds. */
size_t debug_info_size(const struct debug_info *info);

/* What could not be read so far. */
struct debug_faults {
	u32 bad_units, missing_split_units;
	bool lacks_shared_file;
};

struct debug_faults debug_info_faults(const struct debug_info *info);
/* The worst of them, with its cure; or NULL. */
const char *describe_faults(struct debug_faults faults);
