#include "binary/catalog.h"

#include "base/text.h"
#include "binary/identity.h"
#include "binary/image.h"

#include <sys/mman.h>

static const char *with_underscores(char *name)
{
	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}

const char *module_name(const char *path, struct arena *arena)
{
	if (path[0] == '[')
		return starts_with(path, "[kernel.") || starts_with(path, "[guest.kernel") ||
				       starts_with(path, "[vdso") || equal(path, "[vsyscall]") ?
			       NULL :
			       with_underscores(arena_string(arena, path));
	static const char *const suffixes[] = { ".ko", ".ko.gz", ".ko.xz", ".ko.zst" };
	for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
		if (!ends_with(path, suffixes[i]))
			continue;
		const char *file = base_name(path);
		return with_underscores(arena_format(arena, "[%.*s]", (int)(strlen(file) - strlen(suffixes[i])), file));
	}
	return NULL;
}

static bool is_zero(const struct perfsift_build_id *id)
{
	return memcmp(id->bytes, (u8[sizeof(id->bytes)]){ 0 }, sizeof(id->bytes)) == 0;
}

void catalog_add_build_id(struct catalog *catalog, const struct perfsift_file_id *file)
{
	if (is_guest_mode(file->cpu_mode) || is_zero(&file->build_id))
		return;
	const char *key = file->path;
	if (file->cpu_mode == PERF_RECORD_MISC_KERNEL) {
		key = module_name(file->path, &catalog->arena);
		if (!key && !catalog->kernel && strstr(file->path, "vmlinux"))
			catalog->vmlinux_path = arena_string(&catalog->arena, file->path);
		key = key								   ? key :
		      starts_with(file->path, "[kernel.") || strstr(file->path, "vmlinux") ? KERNEL_NAME :
											     file->path;
	}
	u32 index = intern(&catalog->id_paths, key, strlen(key));
	vector_extend_to(&catalog->ids, (size_t)index + 1);
	struct filed_id *filed = &catalog->ids.items[index];
	filed->has_rivals |= filed->id.size && !same_build_id(&filed->id, &file->build_id);
	filed->id = file->build_id;
}

static struct identity identity_of(const struct catalog *catalog, const struct perfsift_record *record, const char *key)
{
	const struct perfsift_mmap *mmap = &record->mmap;
	struct identity identity = { .device_major = mmap->device_major,
				     .device_minor = mmap->device_minor,
				     .inode = mmap->inode,
				     .generation = mmap->generation,
				     .first_mapped = record->time };
	u32 index = intern_find(&catalog->id_paths, key, strlen(key));
	if (!is_zero(&mmap->build_id)) {
		identity.build_id = mmap->build_id;
	} else if (index != NOT_INTERNED && !catalog->ids.items[index].has_rivals) {
		identity.build_id = catalog->ids.items[index].id;
		identity.is_id_late = true;
	}
	return identity;
}

/* The binary that is like `wanted`, whose strings need not last. `variant` tells apart what is otherwise alike. */
static struct binary *find_or_add(struct catalog *catalog, struct binary wanted, u64 variant)
{
	const struct identity *identity = &wanted.identity;
	u64 numbers[] = { variant, (u64)identity->device_major << 32 | identity->device_minor, identity->inode,
			  identity->generation };
	AUTO(buffer_free) struct buffer key = { 0 };
	put_bytes(&key, numbers, sizeof(numbers));
	put_bytes(&key, &identity->build_id, sizeof(identity->build_id));
	put_format(&key, "%s %s", wanted.kind->name,
		   wanted.kind == &module_kind && wanted.name ? wanted.name : wanted.path);
	u32 index = intern(&catalog->keys, key.bytes, key.size);
	if (index < catalog->binaries.count)
		return catalog->binaries.items[index];
	struct binary *binary = arena_copy(&catalog->arena, &wanted, sizeof(wanted));
	binary->catalog = catalog;
	binary->id = index + 1;
	binary->hash = hash_bytes(key.bytes, key.size);
	binary->path = arena_string(&catalog->arena, wanted.path);
	binary->long_name = wanted.long_name ? arena_string(&catalog->arena, wanted.long_name) : binary->path;
	binary->name = wanted.name ? arena_string(&catalog->arena, wanted.name) : base_name(binary->path);
	vector_push(&catalog->binaries, binary);
	return binary;
}

static struct binary mapped_by(const struct perfsift_mmap *mmap, const struct binary_kind *kind)
{
	return (struct binary){
		.kind = kind, .path = mmap->path, .pid = mmap->pid, .start = mmap->start, .size = mmap->size
	};
}

static bool is_anonymous(const struct perfsift_mmap *mmap)
{
	static const char *const prefixes[] = { "//anon", "/dev/zero", "/anon_hugepage", "[stack", "/SYSV", "[heap]" };
	for (size_t i = 0; i < COUNT_OF(prefixes); i++)
		if (starts_with(mmap->path, prefixes[i]))
			return true;
	return mmap->flags & MAP_HUGETLB;
}

static struct binary *jit_binary(struct catalog *catalog, const struct perfsift_mmap *mmap)
{
	AUTO_FREE char *path = format_string("/tmp/perf-%d.map", mmap->pid);
	AUTO_FREE char *name = format_string("[JIT] tid %d", mmap->pid);
	return find_or_add(
		catalog,
		(struct binary){
			.kind = &jit_kind, .path = path, .name = name, .pid = mmap->pid, .start = mmap->start },
		0);
}

struct binary *catalog_user_binary(struct catalog *catalog, const struct perfsift_record *record)
{
	const struct perfsift_mmap *mmap = &record->mmap;
	if (is_anonymous(mmap) && mmap->prot & PROT_EXEC)
		return jit_binary(catalog, mmap);
	bool is_vdso = equal(mmap->path, "[vdso]");
	if (!is_vdso && (is_anonymous(mmap) || mmap->path[0] == '['))
		return find_or_add(catalog, mapped_by(mmap, &memory_kind), 0);
	/* A JIT maps its dump only to have the recording say where that is. */
	bool is_dump = starts_with(base_name(mmap->path), "jit-") && ends_with(mmap->path, ".dump");
	struct binary wanted = mapped_by(mmap, is_vdso ? &vdso_kind : is_dump ? &jitdump_kind : &program_kind);
	/* A 32-bit process on a 64-bit kernel has a vdso of its own. */
	const char *arch = catalog->recording->metadata.arch;
	bool is_compat = is_vdso && mmap->start <= UINT32_MAX && arch && strstr(arch, "64");
	wanted.identity = identity_of(catalog, record, is_compat ? "[vdso32]" : mmap->path);
	return find_or_add(catalog, wanted, is_vdso && mmap->start <= UINT32_MAX);
}

struct binary *catalog_kernel_binary(struct catalog *catalog, const struct perfsift_record *record)
{
	const struct perfsift_mmap *mmap = &record->mmap;
	if (starts_with(mmap->path, "[kernel.kallsyms")) {
		struct binary wanted = mapped_by(mmap, &kernel_kind);
		wanted.identity = identity_of(catalog, record, KERNEL_NAME);
		wanted.long_name = catalog->vmlinux_path ? catalog->vmlinux_path : KERNEL_NAME;
		wanted.name = catalog->vmlinux_path ? "[kernel.vmlinux]" : KERNEL_NAME;
		wanted.anchor = mmap->file_offset;
		struct binary *kernel = find_or_add(catalog, wanted, mmap->file_offset);
		if (!catalog->kernel)
			catalog->kernel = kernel;
		return kernel;
	}
	struct binary wanted = mapped_by(mmap, &module_kind);
	const char *name = module_name(mmap->path, &catalog->arena);
	if (!name && mmap->path[0] != '/')
		return catalog_kernel_stub(catalog, mmap->path, mmap->start);
	wanted.name = name;
	wanted.identity = identity_of(catalog, record, name ? name : mmap->path);
	wanted.long_name = wanted.identity.is_id_late ? NULL : name;
	return find_or_add(catalog, wanted, mmap->start);
}

struct binary *catalog_kernel_stub(struct catalog *catalog, const char *name, u64 start)
{
	return find_or_add(catalog,
			   (struct binary){ .kind = &kernel_stub_kind, .path = name, .name = name, .start = start },
			   start);
}

struct binary *catalog_given_file(struct catalog *catalog, const char *path, const struct binary_kind *kind)
{
	return find_or_add(catalog, (struct binary){ .kind = kind, .path = path }, 0);
}

void catalog_free(struct catalog *catalog)
{
	FOR_EACH (binary, &catalog->binaries)
		binary_free(*binary);
	store_free(&catalog->own_store);
	FOR_EACH (file, &catalog->spare_files)
		elf_file_close(*file);
	elf_file_close(catalog->kcore);

	vector_free(&catalog->spare_files);
	interner_free(&catalog->member_names);
	vector_free(&catalog->members);
	vector_free(&catalog->binaries);
	interner_free(&catalog->keys);
	interner_free(&catalog->id_paths);
	vector_free(&catalog->ids);
	arena_free(&catalog->arena);
}
