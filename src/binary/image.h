/*
 * An ELF file that passed the identity check, with its debug file: everything that is known by address. Binaries of
 * one build id share an image. Here addresses are those that the file was linked for. Any thread may call these.
 */
#pragma once

#include "binary/catalog.h"
#include "binary/cfi.h"
#include "binary/debug_info.h"
#include "binary/elf_symbols.h"

struct image {
	const struct binary *binary; /* the first that needed it */
	struct elf_file *file;
	struct once is_loaded, has_looked_for_debug, has_looked_for_dwarf, has_bounds, has_guarded_calls, has_traps;
	struct elf_file *debug, *mini_debug;
	const struct elf_file *dwarf;
	struct elf_symbols symbols;
	struct ranges bounds; /* of functions, named or not */
	struct ranges guarded_calls, traps; /* for handlers.h */

	pthread_mutex_t cfi_mutex;
	struct cfi cfi;

	/* DWARF can take far more memory than the rest, so it is dropped when there is too much, and read again. */
	pthread_mutex_t source_mutex;
	struct debug_info *source;
	unsigned source_users; /* threads that are reading it, with no lock */
	bool has_no_source;
	size_t source_size;
	atomic_size_t last_use;
	unsigned faults;
};

/* Takes over `file`. NULL if that is NULL. The catalog owns the image. */
struct image *image_of(struct binary *binary, struct elf_file *file);
void image_free(struct image *image);
struct symbol image_find(struct image *image, struct probe *probe);
void put_image_name(struct buffer *out, const struct binary *binary, const struct image *image, struct symbol symbol);
/* Whether the instruction before `address` may be a call. */
bool image_follows_call(const struct image *image, u64 address);
/* The file that has its DWARF, or NULL. */
const struct elf_file *image_dwarf_file(struct image *image);
/* As debug_info_find(). */
bool image_find_source(struct image *image, struct probe *probe, unsigned details, struct source_chain *source);
/* The first address from `start` on that its source lines mark as the end of a prologue, if it is near; else 0. */
u64 image_prologue_end(struct image *image, u64 start);
struct unwind_rule image_find_rule(struct image *image, struct probe *probe, struct arena *arena);
