/* Executables, shared libraries and the vdso: ELF files, looked up by file offset. */
#include "binary/image.h"
#include "binary/kernel.h"
#include "binary/search.h"

#include <sys/auxv.h>

static void load_program(struct binary *binary)
{
	binary->tables = image_new(binary->catalog, find_binary_file(binary));
}

static struct elf_file *open_own_vdso(void)
{
	const Elf64_Ehdr *header = (const void *)getauxval(AT_SYSINFO_EHDR); /* NOLINT(performance-no-int-to-ptr) */
	if (!header)
		return NULL;
	size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
	return elf_file_of_memory("this kernel's vdso", memcpy(allocate(size, 1), header, size), size);
}

/* The vdso is part of the kernel, so this process has a copy if the recording was made on the same build. */
static void load_vdso(struct binary *binary)
{
	struct elf_file *file = open_own_vdso();
	const struct perfsift_build_id *id = &binary->identity.build_id;
	if (!file || !(id->size ? same_build_id(id, &file->build_id) :
				  binary->start > UINT32_MAX && is_from_running_kernel(binary->catalog))) {
		elf_file_close(file);
		file = find_binary_file(binary);
	}
	binary->tables = image_new(binary->catalog, file);
}

static struct symbol find(struct binary *binary, struct probe *probe)
{
	struct image *image = binary->tables;
	u64 offset = probe->address;
	if (!elf_offset_to_address(image->file, probe))
		return (struct symbol){ SYMBOL_NONE };
	struct symbol symbol = image_find(image, probe);
	symbol.start += offset - probe->address;
	return symbol;
}

static void put_name(struct buffer *out, struct binary *binary, struct symbol symbol)
{
	put_image_name(out, binary, binary->tables, symbol);
}

static bool follows_call(struct binary *binary, u64 offset)
{
	const struct image *image = binary->tables;
	struct probe call = { offset - 1 };
	return elf_offset_to_address(image->file, &call) && image_follows_call(image, call.address + 1);
}

const struct binary_kind program_kind = { load_program, image_free, find, put_name, follows_call, .is_file = true };
const struct binary_kind vdso_kind = { load_vdso, image_free, find, put_name, follows_call, .is_file = true };
