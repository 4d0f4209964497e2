/* One open ELF file. All that it offers is read when it opens, so any thread may use it without calling libelf. */
#pragma once

#include "base/cursor.h"
#include "base/vector.h"
#include "binary/probe.h"

#include <gelf.h>
#include <perfsift/metadata.h>
#include <sys/stat.h>

struct elf_section {
	const char *name;
	GElf_Shdr header;
	perfsift_bytes stored; /* empty if it takes no room in the file */
	Elf_Data *entries; /* for tables of symbols and relocations, in the host's byte order */
};

struct elf_file {
	char *path;
	struct stat status;
	u64 generation; /* of the inode; 0 if the file system does not say */
	Elf *handle;
	void *memory; /* the content, when that does not come from a file */
	perfsift_bytes content;
	GElf_Ehdr header;
	bool swap;
	struct perfsift_build_id build_id;
	VECTOR(struct elf_section) sections;
	VECTOR(const struct elf_section *) stubs; /* the sections of the PLT */
	VECTOR(GElf_Phdr) segments; /* the loadable ones */
};

/* NULL if there is no ELF file at `path`. */
struct elf_file *elf_file_open(const char *path);
/* Takes over `memory`, which is from malloc. */
struct elf_file *elf_file_of_memory(const char *path, void *memory, size_t size);
void elf_file_close(struct elf_file *file);

const struct elf_section *elf_section_named(const struct elf_file *file, const char *name);
const struct elf_section *elf_section_of_type(const struct elf_file *file, u32 type);
/* NULL past the last. */
const struct elf_section *elf_section_at(const struct elf_file *file, size_t index);
/* "" if the offset is not that of a string in section `table`. */
const char *elf_string(const struct elf_file *file, size_t table, u64 offset);
/* Turns an offset in the file into the address that it was linked for. False if no segment loads it. */
bool elf_offset_to_address(const struct elf_file *file, struct probe *probe);
/* The bytes from `address` to the end of its segment. */
perfsift_bytes elf_bytes_at(const struct elf_file *file, u64 address);
/* Finds the GNU build id among ELF notes. */
struct perfsift_build_id build_id_in_notes(struct cursor notes);

static inline struct cursor elf_cursor(const struct elf_file *file, perfsift_bytes bytes)
{
	return cursor_over(bytes.items, bytes.count, file->swap);
}

static inline bool elf_is_64_bit(const struct elf_file *file)
{
	return file->header.e_ident[EI_CLASS] == ELFCLASS64;
}
