/* One open ELF file. All that it offers is read when it opens, so any thread may use it without calling libelf. */
#pragma once

#include "base/cursor.h"
#include "base/file.h"
#include "base/vector.h"
#include "binary/probe.h"

#include <gelf.h>
#include <perfsift/metadata.h>

struct elf_section {
	const char *name;
	GElf_Shdr header;
	perfsift_bytes stored; /* empty if it takes no room in the file */
	Elf_Data *entries; /* for tables of symbols and relocations, in the host's byte order */
};

struct elf_file {
	char *path;
	struct inode inode;
	Elf *handle;
	struct file_content memory; /* which holds `content` */
	perfsift_bytes content;
	GElf_Ehdr header;
	bool swap;
	struct perfsift_build_id build_id;
	VECTOR(struct elf_section) sections;
	VECTOR(const struct elf_section *) stubs; /* the sections of the PLT */
	VECTOR(GElf_Phdr) segments; /* the loadable ones */
};

struct elf_note {
	u32 type;
	bool is_gnu;
	struct cursor content;
};

/* NULL if there is no ELF file at `path`. It may be compressed, as modules are. */
struct elf_file *elf_file_open(const char *path);
/* Takes over `content`. */
struct elf_file *elf_file_of_content(const char *path, struct file_content content);
struct elf_file *elf_file_of_compressed(const char *path, perfsift_bytes compressed);
void elf_file_close(struct elf_file *file);

const struct elf_section *elf_section_named(const struct elf_file *file, const char *name);
/* Also under its older name for when it is compressed. */
bool elf_has_section(const struct elf_file *file, const char *name);
const struct elf_section *elf_section_of_type(const struct elf_file *file, u32 type);
/* NULL past the last. */
const struct elf_section *elf_section_at(const struct elf_file *file, size_t index);
/* "" if the offset is not that of a string in section `table`. */
const char *elf_string(const struct elf_file *file, size_t table, u64 offset);
/* Turns an offset in the file into the address that it was linked for. False if no segment loads it. */
bool elf_offset_to_address(const struct elf_file *file, struct probe *probe);
/* The bytes from `address` to the end of its segment. */
perfsift_bytes elf_bytes_at(const struct elf_file *file, u64 address);
struct elf_note take_note(struct cursor *notes);
/* The GNU build id in a file of notes, such as /sys has. */
struct perfsift_build_id build_id_in_file(const char *path);

static inline struct cursor elf_cursor(const struct elf_file *file, perfsift_bytes bytes)
{
	return cursor_over(bytes.items, bytes.count, file->swap);
}

static inline bool elf_is_64_bit(const struct elf_file *file)
{
	return file->header.e_ident[EI_CLASS] == ELFCLASS64;
}

static inline bool elf_has_dwarf(const struct elf_file *file)
{
	return elf_has_section(file, ".debug_info") || elf_has_section(file, ".debug_frame");
}
