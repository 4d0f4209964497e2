/* Executables, shared libraries and the vdso: ELF files, looked up by file offset. */
#include "binary/image.h"
#include "binary/kernel.h"
#include "binary/search.h"

#include <sys/auxv.h>

static void load_program(struct binary *binary)
{
	binary->tables = image_of(binary, find_binary_file(binary));
}

static void load_given_program(struct binary *binary)
{
	binary->tables = image_of(binary, elf_file_open(binary->path));
}

static struct elf_file *open_own_vdso(void)
{
	const Elf64_Ehdr *header = (const void *)getauxval(AT_SYSINFO_EHDR); /* NOLINT(performance-no-int-to-ptr) */
	if (!header)
		return NULL;
	size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
	return elf_file_of_content("this kernel's vdso",
				   (struct file_content){ (const u8 *)header, size, CONTENT_BORROWED });
}

/* The vdso is part of the kernel, so this process has a copy if the recording was made on the same build. */
static void load_vdso(struct binary *binary)
{
	struct elf_file *file = is_packed(binary->catalog) ? NULL : open_own_vdso();
	const struct perfsift_build_id *id = &binary->identity.build_id;
	if (!file || !(id->size ? same_build_id(id, &file->build_id) :
				  binary->start > UINT32_MAX && is_from_running_kernel(binary->catalog))) {
		elf_file_close(file);
		file = find_binary_file(binary);
	}
	binary->tables = image_of(binary, note_elf(binary->catalog, binary_member(binary, "elf"), file));
}

static bool locate(const struct binary *binary, struct probe *probe)
{
	return elf_offset_to_address(binary->image->file, probe);
}

static struct symbol find(struct binary *binary, struct probe *probe)
{
	u64 offset = probe->address;
	if (!locate(binary, probe))
		return (struct symbol){ SYMBOL_NONE };
	struct symbol symbol = image_find(binary->image, probe);
	symbol.start += offset - probe->address;
	return symbol;
}

static void put_name(struct buffer *out, struct binary *binary, struct symbol symbol)
{
	put_image_name(out, binary, binary->tables, symbol);
}

const struct binary_kind program_kind = { "program", load_program, NULL,	  find,
					  put_name,  locate,	   image_code_at, .is_file = true };
const struct binary_kind vdso_kind = {
	"vdso", load_vdso, NULL, find, put_name, locate, image_code_at, .is_file = true
};
const struct binary_kind given_program_kind = { "program", load_given_program, NULL,	       find, put_name,
						locate,	   image_code_at,      .is_file = true };
