#include "binary/perf_map.h"

struct line perf_map_name(const struct perf_map *map, u32 index)
{
	const char *text = (const char *)map->text.bytes, *after;
	const char *name = text + range_source(&map->functions, index), *end = name;
	/* In a jitdump it ends with a NUL. */
	while (end < text + map->text.size && *end && *end != '\n')
		end++;
	return line_at(name, end, &after);
}

static bool have_same_name(const struct perf_map *map, u32 a, u32 b)
{
	struct line x = perf_map_name(map, a), y = perf_map_name(map, b);
	return x.end - x.next == y.end - y.next && memcmp(x.next, y.next, x.end - x.next) == 0;
}

static u64 end_of(const struct ranges *ranges, u32 index)
{
	return range_end(range_start(ranges, index), range_size(ranges, index));
}

/* Adds to ranges that are in order and do not touch. */
static void add_dispute(struct ranges *disputed, u64 start, u64 end)
{
	u32 last = disputed->all.count - 1;
	if (disputed->all.count && end_of(disputed, last) >= start) {
		end = MAX(end, end_of(disputed, last));
		start = range_start(disputed, last);
		disputed->all.count--;
	}
	ranges_add(disputed, start, end - start, 0);
}

/* Sweeps upward, keeping the function that reaches furthest and how far any of another name does. */
static void find_disputes(struct perf_map *map)
{
	const struct ranges *functions = &map->functions;
	u64 rival_end = 0;
	for (u32 i = 1, furthest = 0; i < functions->all.count; i++) {
		u64 start = range_start(functions, i), end = end_of(functions, i), reach = end_of(functions, furthest);
		bool is_rival = start < reach && !have_same_name(map, i, furthest);
		u64 overlap_end = MIN(end, is_rival ? reach : rival_end);
		if (start < overlap_end)
			add_dispute(&map->disputed, start, overlap_end);
		if (is_rival)
			rival_end = MAX(rival_end, MIN(end, reach));
		if (end > reach)
			furthest = i;
	}
}

void perf_map_seal(struct perf_map *map)
{
	ranges_seal(&map->functions);
	find_disputes(map);
	ranges_seal(&map->disputed);
}

void perf_map_parse(struct perf_map *map)
{
	const char *text = (const char *)map->text.bytes;
	size_t size = MIN(map->text.size, UINT32_MAX);
	u64 number = 1;
	for (const char *next = skip_byte_order_mark(text, size); size && next < text + size; number++) {
		struct line line = line_at(next, text + size, &next);
		u64 start, length;
		if (line.next == line.end)
			continue;
		if (!take_hex_field(&line, &start) || !take_hex_field(&line, &length))
			map->first_bad_line = map->bad_lines++ ? map->first_bad_line : number;
		else if (length)
			ranges_add(&map->functions, start, length, line.next - text);
	}
	perf_map_seal(map);
}

void perf_map_free(struct perf_map *map)
{
	file_unload(&map->text);
	ranges_free(&map->functions);
	ranges_free(&map->disputed);
}

u32 perf_map_find(const struct perf_map *map, struct probe *probe, bool *is_disputed)
{
	*is_disputed = range_at(&map->disputed, probe) != NO_RANGE;
	return *is_disputed ? NO_RANGE : range_at(&map->functions, probe);
}
