#include "analysis/pgo/target.h"

static bool is_kernel(const struct elf_file *file)
{
	FOR_EACH (segment, &file->segments)
		if (segment->p_vaddr >> 63)
			return true;
	return false;
}

struct error *add_target(struct targets *targets, const char *path)
{
	if (access(path, R_OK) != 0)
		return error_from_errno(path);
	targets->catalog.recording = &targets->recording;
	struct binary *binary = catalog_given_file(&targets->catalog, path, &given_program_kind);
	binary_load(binary);
	const struct elf_file *file = binary->image ? binary->image->file : NULL;
	if (!file || !file->segments.count)
		return error_new("%s: not an ELF program or library", path);
	if (file->header.e_machine != EM_X86_64 && file->header.e_machine != EM_AARCH64)
		return error_new("%s: compiler profiles are only for x86-64 and arm64", path);
	vector_push(&targets->all, (struct target){ path, binary->image, is_kernel(file) });
	return NULL;
}

void tallies_free(struct tallies *tallies)
{
	map_free(&tallies->leaps);
	map_free(&tallies->loads);
}

void targets_free(struct targets *targets)
{
	FOR_EACH (target, &targets->all)
		tallies_free(&target->counts);
	vector_free(&targets->all);
	catalog_free(&targets->catalog);
}

struct instruction instruction_at(const struct target *target, u64 address)
{
	perfsift_bytes code = elf_bytes_at(target->image->file, address);
	return target->image->file->header.e_machine == EM_AARCH64 ? decode_arm64(code.items, code.count) :
								     decode_x86(code.items, code.count, 64);
}
