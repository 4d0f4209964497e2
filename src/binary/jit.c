/* Code in anonymous memory, named by the file that its compiler wrote. */
#include "binary/identity.h"
#include "binary/perf_map.h"

static void unload(void *tables)
{
	perf_map_free(tables);
	free(tables);
}

static void load(struct binary *binary)
{
	const struct catalog *catalog = binary->catalog;
	AUTO_FREE char *given =
		format_string("%s/%s", catalog->options.symfs ? catalog->options.symfs : "", binary->path);
	struct perf_map *map = NEW(struct perf_map);
	/* This machine's /tmp knows nothing of another machine's processes. */
	if (!(catalog->options.symfs && perf_map_load(map, given)) &&
	    (is_from_elsewhere(catalog->recording) || !perf_map_load(map, binary->path))) {
		unload(map);
		binary_set_problem(binary, PROBLEM_MISSING,
				   "it was not found; have the JIT write it (node --perf-basic-prof, python -X perf, "
				   "java -XX:+DumpPerfMapAtExit)");
		return;
	}
	binary->tables = map;
	if (map->bad_lines)
		binary_set_problem(binary, PROBLEM_NONE,
				   "line %" PRIu64 " is not START SIZE NAME; %" PRIu64 " such lines were skipped",
				   map->first_bad_line, map->bad_lines);
}

static struct symbol find(struct binary *binary, struct probe *probe)
{
	const struct perf_map *map = binary->tables;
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
	struct line name = perf_map_name(binary->tables, symbol.index);
	put_bytes(out, name.next, name.end - name.next);
}

const struct binary_kind jit_kind = { load, unload, find, put_name };
