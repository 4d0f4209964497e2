#include "binary/elf_file.h"

#include "base/decompress.h"
#include "base/text.h"
#include "format/record_types.h"

#include <pthread.h>

static perfsift_bytes content_at(const struct elf_file *file, u64 offset, u64 size)
{
	if (range_end(offset, size) > file->content.count)
		return (perfsift_bytes){ 0 };
	return (perfsift_bytes){ file->content.items + offset, size };
}

struct elf_note take_note(struct cursor *notes)
{
	u32 name_size = take_u32(notes), size = take_u32(notes), type = take_u32(notes);
	const u8 *name = take_bytes(notes, round_up(name_size, 4));
	struct cursor content = take_cursor(notes, size);
	take_bytes(notes, round_up(size, 4) - size);
	return (struct elf_note){ type, !content.overrun && name_size == 4 && memcmp(name, "GNU", 4) == 0, content };
}

static struct perfsift_build_id build_id_in_notes(struct cursor notes)
{
	while (cursor_left(&notes)) {
		struct elf_note note = take_note(&notes);
		if (note.is_gnu && note.type == NT_GNU_BUILD_ID)
			return build_id_of(note.content.next, cursor_left(&note.content));
	}
	return (struct perfsift_build_id){ 0 };
}

struct perfsift_build_id build_id_in_file(const char *path)
{
	AUTO(file_unload) struct file_content notes = { 0 };
	file_load(path, &notes);
	return build_id_in_notes(cursor_over(notes.bytes, notes.size, false));
}

/*
 * A module's sections have no addresses yet. The kernel puts its lasting code first, in the order of the sections, so
 * those get addresses from 0. The others are no longer marked as loaded, since where they go is not known.
 */
static void lay_out_module(struct elf_file *file)
{
	u64 next = 0;
	bool is_certain = true;
	FOR_EACH (section, &file->sections) {
		GElf_Shdr *header = &section->header;
		bool is_code = header->sh_flags & SHF_ALLOC && header->sh_flags & SHF_EXECINSTR &&
			       !starts_with(section->name, ".init");
		/* These get their sizes only when the module is loaded. */
		is_certain &= !is_code || (header->sh_type == SHT_PROGBITS && !strstr(section->name, ".plt") &&
					   !strstr(section->name, "ftrace_trampoline"));
		if (!is_code || !is_certain) {
			header->sh_flags &= ~(u64)SHF_ALLOC;
			continue;
		}
		header->sh_addr = round_up(next, MAX(header->sh_addralign, 1));
		next = header->sh_addr + header->sh_size;
	}
	file->stubs.count = 0;
}

static void read_sections(struct elf_file *file)
{
	vector_extend_to(&file->sections, 1);
	for (Elf_Scn *handle = NULL; (handle = elf_nextscn(file->handle, handle));) {
		struct elf_section section = { 0 };
		gelf_getshdr(handle, &section.header);
		u32 type = section.header.sh_type;
		if (type != SHT_NOBITS)
			section.stored = content_at(file, section.header.sh_offset, section.header.sh_size);
		if (type == SHT_SYMTAB || type == SHT_DYNSYM ||
		    (type == SHT_RELA && section.header.sh_flags & SHF_ALLOC))
			section.entries = elf_getdata(handle, NULL);
		if (type == SHT_NOTE && !file->build_id.size)
			file->build_id = build_id_in_notes(elf_cursor(file, section.stored));
		vector_push(&file->sections, section);
	}
	size_t names = 0;
	elf_getshdrstrndx(file->handle, &names);
	FOR_EACH (section, &file->sections) {
		section->name = elf_string(file, names, section->header.sh_name);
		if (section->header.sh_flags & SHF_EXECINSTR &&
		    (starts_with(section->name, ".plt") || equal(section->name, ".iplt")))
			vector_push(&file->stubs, section);
	}
}

static void read_segments(struct elf_file *file)
{
	GElf_Phdr segment;
	for (int i = 0; gelf_getphdr(file->handle, i, &segment); i++) {
		if (segment.p_type == PT_LOAD)
			vector_push(&file->segments, segment);
		if (segment.p_type == PT_NOTE && !file->build_id.size)
			file->build_id = build_id_in_notes(
				elf_cursor(file, content_at(file, segment.p_offset, segment.p_filesz)));
	}
}

static void greet_libelf(void)
{
	elf_version(EV_CURRENT);
}

static struct elf_file *elf_file_new(const char *path)
{
	static pthread_once_t greeted = PTHREAD_ONCE_INIT;
	pthread_once(&greeted, greet_libelf);
	struct elf_file *file = NEW(struct elf_file);
	file->path = format_string("%s", path);
	return file;
}

static struct elf_file *read_tables(struct elf_file *file)
{
	if (!file->handle || !gelf_getehdr(file->handle, &file->header)) {
		elf_file_close(file);
		return NULL;
	}
	file->content.items = (const u8 *)elf_rawfile(file->handle, &file->content.count);
	file->swap = file->header.e_ident[EI_DATA] == ELFDATA2MSB;
	read_sections(file);
	read_segments(file);
	if (file->header.e_type == ET_REL)
		lay_out_module(file);
	return file;
}

struct elf_file *elf_file_of_content(const char *path, struct file_content content)
{
	struct elf_file *file = elf_file_new(path);
	file->memory = content;
	file->handle = content.size ? elf_memory((char *)content.bytes, content.size) : NULL;
	return read_tables(file);
}

struct elf_file *elf_file_of_compressed(const char *path, perfsift_bytes compressed)
{
	struct buffer content = { 0 };
	if (!looks_compressed(compressed.items, compressed.count) ||
	    !decompress(compressed.items, compressed.count, &content))
		buffer_free(&content);
	return elf_file_of_content(path, (struct file_content){ (u8 *)content.bytes, content.size, CONTENT_ALLOCATED });
}

struct elf_file *elf_file_open(const char *path)
{
	AUTO_CLOSE int fd = open_regular(path);
	AUTO(file_unload) struct file_content stored = { 0 };
	if (fd < 0 || !file_map(fd, &stored))
		return NULL;
	bool is_compressed = looks_compressed(stored.bytes, stored.size);
	struct elf_file *file = is_compressed ?
					elf_file_of_compressed(path, (perfsift_bytes){ stored.bytes, stored.size }) :
					elf_file_of_content(path, stored);
	/* Unless it was compressed, the file has taken over the mapping. */
	if (!is_compressed)
		stored = (struct file_content){ 0 };
	if (file)
		file->inode = inode_of(fd);
	return file;
}

void elf_file_close(struct elf_file *file)
{
	if (!file)
		return;
	elf_end(file->handle);
	vector_free(&file->sections);
	vector_free(&file->stubs);
	vector_free(&file->segments);
	file_unload(&file->memory);
	free(file->path);
	free(file);
}

const struct elf_section *elf_section_named(const struct elf_file *file, const char *name)
{
	FOR_EACH (section, &file->sections)
		if (section->stored.count && equal(section->name, name))
			return section;
	return NULL;
}

bool elf_has_section(const struct elf_file *file, const char *name)
{
	AUTO_FREE char *old_name = format_string(".z%s", name + 1);
	return elf_section_named(file, name) || elf_section_named(file, old_name);
}

const struct elf_section *elf_section_of_type(const struct elf_file *file, u32 type)
{
	FOR_EACH (section, &file->sections)
		if (section->stored.count && section->header.sh_type == type)
			return section;
	return NULL;
}

const struct elf_section *elf_section_at(const struct elf_file *file, size_t index)
{
	return index < file->sections.count ? &file->sections.items[index] : NULL;
}

const char *elf_string(const struct elf_file *file, size_t table, u64 offset)
{
	const struct elf_section *section = elf_section_at(file, table);
	if (!section || offset >= section->stored.count || section->stored.items[section->stored.count - 1])
		return "";
	return (const char *)section->stored.items + offset;
}

bool elf_offset_to_address(const struct elf_file *file, struct probe *probe)
{
	/* By byte and not by page: lld and mold put several segments in one page of the file. */
	FOR_EACH (segment, &file->segments) {
		if (probe_is_in(probe, segment->p_offset, segment->p_filesz)) {
			probe->address += segment->p_vaddr - segment->p_offset;
			return true;
		}
	}
	return false;
}

perfsift_bytes elf_bytes_at(const struct elf_file *file, u64 address)
{
	FOR_EACH (segment, &file->segments) {
		u64 into = address - segment->p_vaddr;
		if (into < segment->p_filesz)
			return content_at(file, segment->p_offset + into, segment->p_filesz - into);
	}
	return (perfsift_bytes){ 0 };
}
