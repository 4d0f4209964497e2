/*
 * Source lines and inlined functions, from DWARF. Units are indexed by address when it opens, and a unit's functions
 * and a function's inlined calls when each is first hit. Threads may look up addresses side by side.
 */
#pragma once

#include "base/arena.h"
#include "binary/binary.h"
#include "binary/elf_file.h"

enum source_detail { WITH_LINES = 1, WITH_INLINES = 2, WITH_FIRST_LINES = 4 /* which needs both */ };

/* One level of inlining. What is not known is NULL or 0. */
struct source_frame {
	const char *function; /* mangled; not set for the outermost, which is the symbol's */
	const char *file;
	u32 line, discriminator;
	u32 first_line; /* of the function, WITH_FIRST_LINES */
};

/* Innermost first. The strings are copies, since debug information may be dropped at any time. Starts zeroed. */
struct source_chain {
	VECTOR(struct source_frame) frames;
	struct arena strings;
	bool is_impatient; /* a lookup gives up rather than wait for another thread */
};

struct debug_info;

/* `debug` has the DWARF of `file`, and may be that. NULL if none can be read. */
struct debug_info *debug_info_open(const struct binary *binary, const struct elf_file *file,
				   const struct elf_file *debug);
void debug_info_close(struct debug_info *info);
/* `details` has some `enum source_detail`. Appends nothing if the address is not described. False if it gave up. */
bool debug_info_find(struct debug_info *info, struct probe *probe, unsigned details, struct source_chain *source);
/* As image_prologue_end(). */
u64 debug_info_prologue_end(struct debug_info *info, u64 start);
/* Roughly how much memory it holds. */
size_t debug_info_size(const struct debug_info *info);

enum debug_fault { FAULT_BAD_UNIT = 1, FAULT_NO_SHARED_FILE = 2, FAULT_NO_SPLIT_UNIT = 4 };

/* A bit for each kind of thing that could not be read so far. */
unsigned debug_info_faults(const struct debug_info *info);
/* The worst of them, with its cure; or NULL. */
const char *describe_faults(unsigned faults);
