#include "binary/dwarf_file.h"

#include "base/decompress.h"
#include "base/file.h"
#include "base/text.h"

#include <fcntl.h>
#include <libdeflate.h>
#include <zstd.h>

enum { COMPRESSED_WITH_ZSTD = 2 };

static bool inflate(u32 method, struct cursor in, void *out, size_t size)
{
	if (method == COMPRESSED_WITH_ZSTD)
		return ZSTD_decompress(out, size, in.next, cursor_left(&in)) == size;
	struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
	bool is_whole = method == ELFCOMPRESS_ZLIB && decompressor &&
			libdeflate_zlib_decompress(decompressor, in.next, cursor_left(&in), out, size, NULL) ==
				LIBDEFLATE_SUCCESS;
	libdeflate_free_decompressor(decompressor);
	return is_whole;
}

static perfsift_bytes keep_inflated(struct dwarf_file *owner, u32 method, struct cursor in, u64 size)
{
	void *content = in.overrun || !size || is_bomb(cursor_left(&in), size) ? NULL : malloc(size);
	if (!content || !inflate(method, in, content, size)) {
		free(content);
		return (perfsift_bytes){ 0 };
	}
	vector_push(&owner->inflated, content);
	owner->inflated_size += size;
	return (perfsift_bytes){ content, size };
}

perfsift_bytes debug_section(struct dwarf_file *owner, const struct elf_file *file, const char *name)
{
	const struct elf_section *section = elf_section_named(file, name);
	if (section && !(section->header.sh_flags & SHF_COMPRESSED))
		return section->stored;
	if (section) {
		size_t word = elf_is_64_bit(file) ? sizeof(u64) : sizeof(u32);
		struct cursor in = elf_cursor(file, section->stored);
		u32 method = take_u32(&in);
		take_bytes(&in, word - sizeof(u32));
		u64 size = take_number(&in, word);
		take_bytes(&in, word);
		return keep_inflated(owner, method, in, size);
	}
	/* The older way: .zdebug_info has "ZLIB", a big-endian size, and the data. */
	AUTO_FREE char *old_name = format_string(".z%s", name + 1);
	section = elf_section_named(file, old_name);
	struct cursor in =
		cursor_over(section ? section->stored.items : NULL, section ? section->stored.count : 0, true);
	take_u32(&in);
	u64 size = take_u64(&in);
	return keep_inflated(owner, ELFCOMPRESS_ZLIB, in, size);
}

void dwarf_file_begin(struct dwarf_file *file, const struct elf_file *model)
{
	/* libelf builds a file only for a descriptor, but nothing is ever written. */
	AUTO_CLOSE int fd = open("/dev/null", O_WRONLY | O_CLOEXEC);
	file->elf = elf_begin(fd, ELF_C_WRITE, NULL);
	GElf_Ehdr header = model->header;
	header.e_phnum = header.e_shnum = 0;
	header.e_shstrndx = 1;
	gelf_newehdr(file->elf, header.e_ident[EI_CLASS]);
	gelf_update_ehdr(file->elf, &header);
	elf_newscn(file->elf);
	put_char(&file->names, '\0');
}

static void fill_section(Elf_Scn *section, GElf_Shdr header, const void *bytes)
{
	Elf_Data *data = elf_newdata(section);
	if (!data)
		return;
	data->d_buf = (void *)bytes;
	data->d_size = header.sh_size;
	gelf_update_shdr(section, &header);
}

void dwarf_file_add(struct dwarf_file *file, const char *name, perfsift_bytes content)
{
	/* libdw takes it for granted that the last string ends. */
	if (ends_with(name, "_str") || ends_with(name, "_str.dwo"))
		while (content.count && content.items[content.count - 1])
			content.count--;
	if (!content.count)
		return;
	fill_section(elf_newscn(file->elf),
		     (GElf_Shdr){ .sh_name = file->names.size, .sh_type = SHT_PROGBITS, .sh_size = content.count },
		     content.items);
	put_bytes(&file->names, name, strlen(name) + 1);
}

bool dwarf_file_finish(struct dwarf_file *file)
{
	fill_section(elf_getscn(file->elf, 1), (GElf_Shdr){ .sh_type = SHT_STRTAB, .sh_size = file->names.size },
		     file->names.bytes);
	file->dwarf = file->elf ? dwarf_begin_elf(file->elf, DWARF_C_READ, NULL) : NULL;
	return file->dwarf;
}

bool dwarf_file_open(struct dwarf_file *file, const struct elf_file *source, const char *const *names)
{
	dwarf_file_begin(file, source);
	for (; *names; names++)
		dwarf_file_add(file, *names, debug_section(file, source, *names));
	return dwarf_file_finish(file);
}

void dwarf_file_close(struct dwarf_file *file)
{
	dwarf_end(file->dwarf);
	elf_end(file->elf);
	buffer_free(&file->names);
	FOR_EACH (content, &file->inflated)
		free(*content);
	vector_free(&file->inflated);
	*file = (struct dwarf_file){ 0 };
}
