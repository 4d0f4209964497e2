/*
 * Every file that names come from has a member name, by which a pack holds it. When the recording is in a pack, only
 * its members are used, and so the result is the same on any machine. Else the file is searched for, and noted.
 */
#pragma once

#include "binary/catalog.h"
#include "binary/elf_file.h"

struct member {
	char name[128];
};

/* A file that belongs to one binary, such as its "elf" or its "kallsyms". */
struct member binary_member(const struct binary *binary, const char *role);
/* A file that belongs to `file`, which is the binary's. By build id where there is one, since binaries share those. */
struct member companion_member(const struct binary *binary, const struct elf_file *file, const char *role);

static inline bool is_packed(const struct catalog *catalog)
{
	return catalog->recording->pack.has_files;
}

/* NULL or false if the pack has no such member. */
struct elf_file *packed_elf(const struct catalog *catalog, struct member member);
bool packed_content(const struct catalog *catalog, struct member member, struct file_content *content);
/* The bytes must last until the pack is written. */
void note_content(struct catalog *catalog, struct member member, const u8 *bytes, size_t size);
/* Returns `file`, which may be NULL. */
struct elf_file *note_elf(struct catalog *catalog, struct member member, struct elf_file *file);
