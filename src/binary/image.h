/* An ELF file that passed the identity check, with its debug file: everything that is known by address. */
#pragma once

#include "binary/catalog.h"
#include "binary/elf_symbols.h"

struct image {
	struct elf_file *file, *debug;
	struct elf_symbols symbols;
	struct once has_bounds;
	struct ranges bounds; /* of functions, named or not */
};

/* Takes over `file`. NULL if that is NULL. */
struct image *image_new(const struct catalog *catalog, struct elf_file *file);
void image_free(void *tables);
/* The probe and the symbol's start are addresses as the file was linked. */
struct symbol image_find(struct image *image, struct probe *probe);
void put_image_name(struct buffer *out, const struct binary *binary, const struct image *image, struct symbol symbol);
bool image_follows_call(const struct image *image, u64 address);
