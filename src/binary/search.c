#include "binary/search.h"

#include "base/text.h"
#include "binary/debuginfod.h"
#include "format/record_types.h"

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

char *path_in_namespace(const struct binary *binary, const char *path)
{
	return format_string("/proc/%d/root%s", binary->pid, path);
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

/* Where distributions put a debug file by its id: under --symfs, here, and in the process's own root. */
static void add_debug_id_paths(path_list *paths, const struct binary *binary, const struct perfsift_build_id *id)
{
	AUTO_FREE char *root = path_in_namespace(binary, "");
	add_id_path(paths, binary->catalog->options.symfs, DEBUG_ROOT, id, ".debug");
	add_id_path(paths, "", DEBUG_ROOT, id, ".debug");
	add_id_path(paths, root, DEBUG_ROOT, id, ".debug");
	add_cache_paths(paths, binary->catalog, id, "/debug");
}

/* The first file that is wanted. The list is emptied. */
#define OPEN_FIRST(paths, found, is_wanted)                                                    \
	__extension__({                                                                        \
		struct elf_file *found = NULL;                                                 \
		for (size_t i_ = 0; !found && i_ < (paths)->count; i_++) {                     \
			found = (paths)->items[i_] ? elf_file_open((paths)->items[i_]) : NULL; \
			if (found && !(is_wanted))                                             \
				elf_file_close(MOVE(found));                                   \
		}                                                                              \
		path_list_free(paths);                                                         \
		found;                                                                         \
	})

static struct elf_file *open_first_recorded(struct binary *binary, path_list *paths, enum provenance provenance)
{
	return OPEN_FIRST(paths, file, is_recorded_file(binary, file, provenance));
}

/* A module may have been recorded as just [name]. modules.dep starts each line with a module's path. */
static void add_module_paths(path_list *paths, const char *root, const struct binary *binary)
{
	const char *release = binary->catalog->recording->metadata.os_release;
	if (!root || !release || binary->kind != &module_kind)
		return;
	AUTO_FREE char *list_path = format_string("%s/lib/modules/%s/modules.dep", root, release);
	AUTO_FREE char *list = file_text(list_path);
	AUTO(arena_free) struct arena arena = { 0 };
	if (!list)
		return;
	FOR_EACH_WORD (line, list, "\n") {
		line[strcspn(line, ":")] = '\0';
		const char *name = module_name(line, &arena);
		if (name && equal(name, binary->name))
			add_path(paths, "%s/lib/modules/%s/%s", root, release, line);
	}
}

static bool same_id_as_file(const struct binary *binary, const char *path)
{
	struct elf_file *file = binary->identity.build_id.size ? elf_file_open(path) : NULL;
	bool is_same = file && same_build_id(&binary->identity.build_id, &file->build_id);
	elf_file_close(file);
	return is_same;
}

static struct elf_file *find_given(struct binary *binary)
{
	const char *symfs = binary->catalog->options.symfs;
	path_list paths = { 0 };
	if (symfs) {
		add_path(&paths, "%s/%s", symfs, binary->path);
		add_path(&paths, "%s/%s", symfs, base_name(binary->path));
		add_module_paths(&paths, symfs, binary);
	}
	const char *executable = binary->catalog->options.executable;
	if (executable && (equal(base_name(executable), binary->name) || same_id_as_file(binary, executable)))
		add_path(&paths, "%s", executable);
	return open_first_recorded(binary, &paths, GIVEN_BY_USER);
}

static void add_places_by_path(path_list *paths, const struct binary *binary)
{
	if (binary->path[0] == '/')
		add_path(paths, "%s", binary->path);
	if (binary->path[0] == '/' && binary->pid > 0) {
		vector_push(paths, path_in_namespace(binary, binary->path));
		/* This leads to the file even if it has been deleted. */
		add_path(paths, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, binary->pid, binary->start,
			 binary->start + binary->size);
	}
	add_module_paths(paths, "", binary);
}

static void add_places_by_id(path_list *paths, const struct binary *binary)
{
	const struct perfsift_build_id *id = &binary->identity.build_id;
	add_cache_paths(paths, binary->catalog, id, binary->kind == &vdso_kind ? "/vdso" : "/elf");
	add_cache_paths(paths, binary->catalog, id, "");
}

static struct elf_file *search_for_binary(struct binary *binary)
{
	path_list paths = { 0 };
	struct elf_file *file = find_given(binary);
	if (file)
		return file;
	/* The very file that was mapped needs no other proof. The cache has it too, as a hard link. */
	add_places_by_path(&paths, binary);
	add_places_by_id(&paths, binary);
	if ((file = OPEN_FIRST(&paths, found, is_mapped_file(binary, found))))
		return file;
	/* Before the cache, because only the file in its place can show that the recorded id is wrong. */
	if (!binary->catalog->options.symfs || binary->identity.build_id.size)
		add_places_by_path(&paths, binary);
	if ((file = open_first_recorded(binary, &paths, FOUND_IN_PLACE)))
		return file;
	add_places_by_id(&paths, binary);
	if ((file = open_first_recorded(binary, &paths, FOUND_BY_ID)) || binary->identity.is_id_wrong)
		return file;
	vector_push(&paths, debuginfod_fetch(&binary->identity.build_id, false));
	return open_first_recorded(binary, &paths, FOUND_BY_ID);
}

struct elf_file *find_binary_file(struct binary *binary)
{
	struct catalog *catalog = binary->catalog;
	struct member member = binary_member(binary, "elf");
	struct elf_file *file =
		note_elf(catalog, member, is_packed(catalog) ? packed_elf(catalog, member) : search_for_binary(binary));
	if (!file)
		binary_set_problem(binary, PROBLEM_MISSING,
				   is_packed(catalog) ? "it was not found when the pack was made" :
							"it was not found; put a copy under --symfs");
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
	const struct search_options *options = &binary->catalog->options;
	path_list paths = { 0 };
	if (options->vmlinux) {
		add_path(&paths, "%s", options->vmlinux);
		return open_first_recorded(binary, &paths, GIVEN_BY_USER);
	}
	if (!binary->identity.build_id.size)
		return NULL;
	add_cache_paths(&paths, binary->catalog, &binary->identity.build_id, "/elf");
	if (options->symfs)
		add_vmlinux_paths(&paths, options->symfs, binary);
	add_vmlinux_paths(&paths, "", binary);
	struct elf_file *file = open_first_recorded(binary, &paths, FOUND_BY_ID);
	if (!file)
		vector_push(&paths, debuginfod_fetch(&binary->identity.build_id, true));
	return file ? file : open_first_recorded(binary, &paths, FOUND_BY_ID);
}

/* A section that names another file, and has something after the name to know it by. */
struct link {
	const char *name;
	struct cursor proof;
};

static struct link link_in(const struct elf_file *file, const char *section_name)
{
	const struct elf_section *section = elf_section_named(file, section_name);
	struct cursor in = elf_cursor(file, section ? section->stored : (perfsift_bytes){ 0 });
	const char *name = take_string(&in);
	return (struct link){ in.overrun ? NULL : name, in };
}

static void add_path_beside(path_list *paths, const char *prefix, const char *neighbour, const char *name)
{
	AUTO_FREE char *copy = format_string("%s", neighbour);
	if (prefix)
		add_path(paths, "%s%s/%s", prefix, dirname(copy), name);
}

static void add_link_paths(path_list *paths, const struct binary *binary, const struct elf_file *file, const char *name)
{
	const char *symfs = binary->catalog->options.symfs;
	AUTO_FREE char *hidden = format_string(".debug/%s", name);
	AUTO_FREE char *given_root = symfs ? format_string("%s" DEBUG_ROOT, symfs) : NULL;
	/* The file may have come from the cache, and so not be where it was. */
	for (int i = 0; i < 2; i++) {
		add_path_beside(paths, "", i ? binary->path : file->path, name);
		add_path_beside(paths, "", i ? binary->path : file->path, hidden);
	}
	add_path_beside(paths, given_root, binary->path, name);
	add_path_beside(paths, DEBUG_ROOT, binary->path, name);
}

static bool is_debug_file_of(const struct elf_file *debug, const struct elf_file *file, struct link link)
{
	if (!elf_section_of_type(debug, SHT_SYMTAB) && !elf_has_dwarf(debug))
		return false;
	if (file->build_id.size)
		return same_build_id(&file->build_id, &debug->build_id) && debug->content.count != file->content.count;
	if (!link.name)
		return false;
	take_bytes(&link.proof, round_up(strlen(link.name) + 1, 4) - strlen(link.name) - 1);
	return libdeflate_crc32(0, debug->content.items, debug->content.count) == take_u32(&link.proof);
}

static struct elf_file *search_for_debug_file(const struct binary *binary, const struct elf_file *file)
{
	path_list paths = { 0 };
	struct link link = link_in(file, ".gnu_debuglink");
	add_debug_id_paths(&paths, binary, &file->build_id);
	if (link.name)
		add_link_paths(&paths, binary, file, link.name);
	/* The cache may have the program from before it was stripped. */
	add_cache_paths(&paths, binary->catalog, &file->build_id, "/elf");
	struct elf_file *debug = OPEN_FIRST(&paths, found, is_debug_file_of(found, file, link));
	if (!debug)
		vector_push(&paths, debuginfod_fetch(&file->build_id, true));
	return debug ? debug : OPEN_FIRST(&paths, found, is_debug_file_of(found, file, link));
}

struct elf_file *find_debug_file(const struct binary *binary, const struct elf_file *file)
{
	struct catalog *catalog = binary->catalog;
	struct member member = companion_member(binary, file, "debug");
	return note_elf(catalog, member,
			is_packed(catalog) ? packed_elf(catalog, member) : search_for_debug_file(binary, file));
}

static struct elf_file *search_for_shared_file(const struct binary *binary, const struct elf_file *debug,
					       struct link link)
{
	const char *symfs = binary->catalog->options.symfs;
	struct perfsift_build_id id = build_id_of(link.proof.next, cursor_left(&link.proof));
	/* A relative name is from where the debug file really is, not from a link to it. */
	AUTO_FREE char *real_path = realpath(debug->path, NULL);
	path_list paths = { 0 };
	add_debug_id_paths(&paths, binary, &id);
	if (symfs)
		add_path(&paths, "%s/%s", symfs, link.name);
	add_path(&paths, "%s", link.name);
	add_path_beside(&paths, "", real_path ? real_path : debug->path, link.name);
	add_path_beside(&paths, "", binary->path, link.name);
	struct elf_file *shared = OPEN_FIRST(&paths, found, same_build_id(&id, &found->build_id));
	if (!shared)
		vector_push(&paths, debuginfod_fetch(&id, true));
	return shared ? shared : OPEN_FIRST(&paths, found, same_build_id(&id, &found->build_id));
}

struct elf_file *find_shared_debug_file(const struct binary *binary, const struct elf_file *file,
					const struct elf_file *debug)
{
	struct catalog *catalog = binary->catalog;
	struct link link = link_in(debug, ".gnu_debugaltlink");
	struct member member = companion_member(binary, file, "dwz");
	if (!link.name)
		return NULL;
	return note_elf(catalog, member,
			is_packed(catalog) ? packed_elf(catalog, member) : search_for_shared_file(binary, debug, link));
}

struct elf_file *find_split_file(const struct binary *binary, const struct elf_file *file, const char *name,
				 const char *directory, bool (*is_wanted)(const struct elf_file *found, u64 id), u64 id)
{
	const char *symfs = binary->catalog->options.symfs;
	AUTO_FREE char *built = format_string("%s/%s", name[0] != '/' && directory ? directory : "", name);
	path_list paths = { 0 };
	add_path_beside(&paths, "", file->path, base_name(name));
	add_path_beside(&paths, "", binary->path, base_name(name));
	if (symfs)
		add_path(&paths, "%s/%s", symfs, built);
	add_path(&paths, "%s", built);
	return OPEN_FIRST(&paths, found, is_wanted(found, id));
}
