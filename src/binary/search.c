#include "binary/search.h"

#include "base/text.h"

#include <libdeflate.h>
#include <libgen.h>

#define DEBUG_ROOT "/usr/lib/debug"

typedef VECTOR(char *) path_list;

static void path_list_free(path_list *paths)
{
	FOR_EACH (path, paths)
		free(*path);
	vector_free(paths);
}

#define add_path(paths, ...) vector_push(paths, format_string(__VA_ARGS__))

char *cache_directory(const struct catalog *catalog)
{
	const char *given = catalog->options.buildid_dir ? catalog->options.buildid_dir : getenv("PERF_BUILDID_DIR");
	return given ? format_string("%s", given) : format_string("%s/.debug", getenv("HOME") ? getenv("HOME") : "");
}

static void add_id_path(path_list *paths, const char *root, const char *directory, const struct perfsift_build_id *id,
			const char *suffix)
{
	struct build_id_text hex = build_id_text(id);
	if (root && id->size)
		add_path(paths, "%s%s/.build-id/%.2s/%s%s", root, directory, hex.text, hex.text + 2, suffix);
}

static void add_cache_paths(path_list *paths, const struct catalog *catalog, const struct perfsift_build_id *id,
			    const char *suffix)
{
	AUTO_FREE char *cache = cache_directory(catalog);
	add_id_path(paths, cache, "", id, suffix);
	add_id_path(paths, catalog->options.symfs, "/.debug", id, suffix);
}

struct elf_file *open_if_recorded(struct binary *binary, const char *path, enum provenance provenance)
{
	struct elf_file *file = elf_file_open(path);
	if (file && is_recorded_file(binary, file, provenance))
		return file;
	elf_file_close(file);
	return NULL;
}

static struct elf_file *open_first_recorded(struct binary *binary, path_list *paths, enum provenance provenance)
{
	struct elf_file *file = NULL;
	FOR_EACH (path, paths)
		if (!file)
			file = open_if_recorded(binary, *path, provenance);
	path_list_free(paths);
	return file;
}

struct elf_file *find_binary_file(struct binary *binary)
{
	const struct catalog *catalog = binary->catalog;
	const struct perfsift_build_id *id = &binary->identity.build_id;
	const char *symfs = catalog->options.symfs;
	path_list paths = { 0 };
	if (symfs) {
		add_path(&paths, "%s/%s", symfs, binary->path);
		add_path(&paths, "%s/%s", symfs, base_name(binary->path));
	}
	struct elf_file *file = open_first_recorded(binary, &paths, GIVEN_BY_USER);
	/* Before the cache, because only the file itself can show that the recorded id is wrong. */
	if (!file && binary->path[0] == '/' && (!symfs || id->size))
		file = open_if_recorded(binary, binary->path, FOUND_IN_PLACE);
	if (file)
		return file;
	add_cache_paths(&paths, catalog, id, binary->kind == &vdso_kind ? "/vdso" : "/elf");
	add_cache_paths(&paths, catalog, id, "");
	file = open_first_recorded(binary, &paths, FOUND_BY_ID);
	if (!file)
		binary_set_problem(binary, PROBLEM_MISSING, "it was not found; put a copy under --symfs");
	return file;
}

static void add_vmlinux_paths(path_list *paths, const char *root, const struct binary *binary)
{
	const char *release = binary->catalog->recording->metadata.os_release;
	add_id_path(paths, root, DEBUG_ROOT, &binary->identity.build_id, ".debug");
	add_path(paths, "%s/%s", root, binary->catalog->vmlinux_path ? binary->catalog->vmlinux_path : "vmlinux");
	if (!release)
		return;
	add_path(paths, "%s" DEBUG_ROOT "/boot/vmlinux-%s", root, release);
	add_path(paths, "%s" DEBUG_ROOT "/lib/modules/%s/vmlinux", root, release);
	add_path(paths, "%s/lib/modules/%s/build/vmlinux", root, release);
	add_path(paths, "%s/boot/vmlinux-%s", root, release);
}

struct elf_file *find_vmlinux(struct binary *binary)
{
	if (!binary->identity.build_id.size)
		return NULL;
	path_list paths = { 0 };
	add_cache_paths(&paths, binary->catalog, &binary->identity.build_id, "/elf");
	if (binary->catalog->options.symfs)
		add_vmlinux_paths(&paths, binary->catalog->options.symfs, binary);
	add_vmlinux_paths(&paths, "", binary);
	return open_first_recorded(binary, &paths, FOUND_BY_ID);
}

struct debug_link {
	const char *name;
	u32 checksum;
};

static struct debug_link debug_link_of(const struct elf_file *file)
{
	const struct elf_section *section = elf_section_named(file, ".gnu_debuglink");
	if (!section)
		return (struct debug_link){ 0 };
	struct cursor in = elf_cursor(file, section->stored);
	const char *name = take_string(&in);
	take_bytes(&in, round_up(strlen(name) + 1, 4) - strlen(name) - 1);
	u32 checksum = take_u32(&in);
	return (struct debug_link){ in.overrun ? NULL : name, checksum };
}

static void add_link_paths(path_list *paths, const struct catalog *catalog, const char *path, const char *name)
{
	const char *symfs = catalog->options.symfs;
	AUTO_FREE char *copy = format_string("%s", path);
	const char *directory = dirname(copy);
	add_path(paths, "%s/%s", directory, name);
	add_path(paths, "%s/.debug/%s", directory, name);
	if (symfs && starts_with(directory, symfs))
		add_path(paths, "%s" DEBUG_ROOT "/%s/%s", symfs, directory + strlen(symfs), name);
	else
		add_path(paths, DEBUG_ROOT "/%s/%s", directory, name);
}

static bool is_debug_file_of(const struct elf_file *debug, const struct elf_file *file, struct debug_link link)
{
	if (debug->status.st_ino == file->status.st_ino && debug->status.st_dev == file->status.st_dev)
		return false;
	if (file->build_id.size)
		return same_build_id(&file->build_id, &debug->build_id);
	return libdeflate_crc32(0, debug->content.items, debug->content.count) == link.checksum;
}

struct elf_file *find_debug_file(const struct catalog *catalog, const struct elf_file *file)
{
	AUTO(path_list_free) path_list paths = { 0 };
	add_id_path(&paths, catalog->options.symfs, DEBUG_ROOT, &file->build_id, ".debug");
	add_id_path(&paths, "", DEBUG_ROOT, &file->build_id, ".debug");
	add_cache_paths(&paths, catalog, &file->build_id, "/debug");
	struct debug_link link = debug_link_of(file);
	if (link.name)
		add_link_paths(&paths, catalog, file->path, link.name);
	/* The cache may have the program from before it was stripped. */
	add_cache_paths(&paths, catalog, &file->build_id, "/elf");
	FOR_EACH (path, &paths) {
		struct elf_file *debug = elf_file_open(*path);
		if (debug && is_debug_file_of(debug, file, link))
			return debug;
		elf_file_close(debug);
	}
	return NULL;
}
