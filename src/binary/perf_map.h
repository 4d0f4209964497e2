/* The perf-PID.map file in which a JIT compiler lists its code: start, size and name on each line. */
#pragma once

#include "base/file.h"
#include "binary/lines_of_text.h"
#include "binary/ranges.h"

struct perf_map {
	struct file_content text;
	struct ranges functions; /* the source is the offset of the name */
	/* The file does not say when code was replaced, so where two names share an address neither can be trusted. */
	struct ranges disputed;
	u64 bad_lines, first_bad_line;
};

/* Reads `text`, and seals the map. */
void perf_map_parse(struct perf_map *map);
void perf_map_seal(struct perf_map *map);
void perf_map_free(struct perf_map *map);
/* An index into `functions`, or NO_RANGE. */
u32 perf_map_find(const struct perf_map *map, struct probe *probe, bool *is_disputed);
struct line perf_map_name(const struct perf_map *map, u32 index);
