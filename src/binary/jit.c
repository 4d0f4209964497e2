/* Code in anonymous memory, named by the file that its compiler wrote: a perf map or a jitdump. */
#include "base/maps_line.h"
#include "base/text.h"
#include "binary/jitdump.h"
#include "binary/search.h"

#include <stdio.h>

static bool load_given(const struct binary *binary, const char *path, struct file_content *content)
{
	const char *symfs = binary->catalog->options.symfs;
	AUTO_FREE char *given = format_string("%s/%s", symfs ? symfs : "", path);
	return symfs && file_load(given, content);
}

static char *read_process_file(i32 pid, const char *name)
{
	AUTO_FREE char *path = format_string("/proc/%d/%s", pid, name);
	return file_text(path);
}

/* Whether the pid is still that of the recorded process, and not a successor's. */
static bool still_maps_it(const struct binary *binary)
{
	AUTO_FREE char *maps = read_process_file(binary->pid, "maps");
	if (!maps)
		return false;
	struct maps_line line;
	FOR_EACH_WORD (text, maps, "\n")
		if (parse_maps_line(text, &line) && line.start <= binary->start && binary->start < line.end)
			return true;
	return false;
}

/* A process in a container writes to its own /tmp, and under the pid that it has there. */
static bool load_map_of_live_process(const struct binary *binary, struct file_content *content)
{
	AUTO_FREE char *status = read_process_file(binary->pid, "status");
	char *pids = status ? strstr(status, "\nNSpid:") : NULL;
	if (!pids || !still_maps_it(binary))
		return false;
	*strchrnul(++pids, '\n') = '\0';
	AUTO_FREE char *inner = format_string("/tmp/perf-%s.map", strrchr(pids, '\t') ? strrchr(pids, '\t') + 1 : "");
	AUTO_FREE char *path = path_in_namespace(binary, inner);
	return file_load(path, content);
}

static bool load_map_file(struct binary *binary, struct file_content *content)
{
	const char *given = binary->catalog->options.perf_maps;
	AUTO_FREE char *list = format_string("%s", given ? given : "");
	FOR_EACH_WORD (path, list, ",")
		if (equal(base_name(path), base_name(binary->path)) && file_load(path, content))
			return true;
	if (load_given(binary, binary->path, content))
		return true;
	/* This machine's /tmp knows nothing of another machine's processes. */
	return !is_from_elsewhere(binary->catalog->recording) &&
	       (load_map_of_live_process(binary, content) || file_load(binary->path, content));
}

static bool load_dump_file(struct binary *binary, struct file_content *content)
{
	AUTO_FREE char *inner = path_in_namespace(binary, binary->path);
	return load_given(binary, binary->path, content) || load_given(binary, binary->name, content) ||
	       (is_mapped_inode(binary, binary->path) && file_load(binary->path, content)) ||
	       (is_mapped_inode(binary, inner) && file_load(inner, content));
}

static bool obtain(struct binary *binary, struct file_content *content,
		   bool (*load)(struct binary *, struct file_content *))
{
	struct member member = binary_member(binary, "jit");
	if (!(is_packed(binary->catalog) ? packed_content(binary->catalog, member, content) : load(binary, content)))
		return false;
	note_content(binary->catalog, member, content->bytes, content->size);
	binary->origin = is_packed(binary->catalog) ? "the pack" : binary->path;
	return true;
}

static void unload(void *tables)
{
	jitdump_free(tables);
	free(tables);
}

static void load_map(struct binary *binary)
{
	struct jitdump *tables = NEW(struct jitdump);
	struct perf_map *map = &tables->map;
	if (!obtain(binary, &map->text, load_map_file)) {
		unload(tables);
		binary_set_problem(binary, PROBLEM_MISSING,
				   "it was not found; have the JIT write it (node --perf-basic-prof, python -X perf, "
				   "java -XX:+DumpPerfMapAtExit)");
		return;
	}
	perf_map_parse(map);
	binary->tables = tables;
	if (map->bad_lines)
		binary_set_problem(binary, PROBLEM_NONE,
				   "line %" PRIu64 " is not START SIZE NAME; %" PRIu64 " such lines were skipped",
				   map->first_bad_line, map->bad_lines);
}

static void load_dump(struct binary *binary)
{
	const struct perfsift_attr *attr = &binary->catalog->recording->events.list[0]->info.attr;
	struct jitdump *dump = NEW(struct jitdump);
	if (!obtain(binary, &dump->map.text, load_dump_file))
		binary_set_problem(binary, PROBLEM_MISSING,
				   "the file that was mapped was not found; put a copy under --symfs");
	else if (!jitdump_parse(dump, attr_has(attr, ATTR_USE_CLOCKID) && attr->clockid == CLOCK_MONOTONIC,
				&binary->catalog->recording->pt))
		binary_set_problem(binary, PROBLEM_MISMATCH, "it does not start as a jitdump does");
	else
		binary->tables = MOVE(dump);
	if (dump)
		unload(dump);
	else if (((struct jitdump *)binary->tables)->is_cut_short)
		binary_set_problem(binary, PROBLEM_NONE, "it ends inside a record; the code before that has names");
}

static struct symbol find(struct binary *binary, struct probe *probe)
{
	const struct perf_map *map = &((struct jitdump *)binary->tables)->map;
	bool is_disputed;
	u32 index = perf_map_find(map, probe, &is_disputed);
	if (is_disputed)
		binary->has_disputes = true;
	if (index == NO_RANGE)
		return (struct symbol){ is_disputed ? SYMBOL_DISPUTED : SYMBOL_NONE };
	return (struct symbol){ SYMBOL_NAMED, index, range_start(&map->functions, index) };
}

static void put_name(struct buffer *out, struct binary *binary, struct symbol symbol)
{
	struct line name = perf_map_name(&((struct jitdump *)binary->tables)->map, symbol.index);
	put_bytes(out, name.next, name.end - name.next);
}

/* In a jitdump, a function's code follows its name. */
static perfsift_bytes code_at(struct binary *binary, u64 offset)
{
	struct symbol symbol = binary_find(binary, &(struct probe){ offset });
	if (symbol.kind != SYMBOL_NAMED)
		return (perfsift_bytes){ 0 };
	const struct perf_map *map = &((struct jitdump *)binary->tables)->map;
	struct cursor in = cursor_over(map->text.bytes, map->text.size, false);
	take_bytes(&in, range_source(&map->functions, symbol.index));
	take_string(&in);
	struct cursor code = take_cursor(&in, range_size(&map->functions, symbol.index));
	take_bytes(&code, offset - symbol.start);
	return (perfsift_bytes){ code.next, cursor_left(&code) };
}

const struct binary_kind jit_kind = { "JIT map", load_map, unload, find, put_name, .is_jit = true };
const struct binary_kind jitdump_kind = {
	"jitdump", load_dump, unload, find, put_name, .code = code_at, .is_jit = true
};
