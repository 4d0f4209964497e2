/* The input as a JIT map, a jitdump and a list of kernel symbols. */
#include "harness.h"

#include "binary/jitdump.h"
#include "binary/kallsyms.h"

static void look_up_all(const struct perf_map *map)
{
	AUTO(buffer_free) struct buffer names = { 0 };
	for (u32 i = 0; i < map->functions.all.count; i++) {
		bool is_disputed;
		struct probe probe = probe_at(range_start(&map->functions, i));
		u32 index = perf_map_find(map, &probe, &is_disputed);
		struct line name = perf_map_name(map, index == NO_RANGE ? i : index);
		put_bytes(&names, name.next, name.end - name.next);
	}
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct file_content text = { data, size, CONTENT_BORROWED };
	AUTO(perf_map_free) struct perf_map map = { .text = text };
	perf_map_parse(&map);
	look_up_all(&map);

	AUTO(jitdump_free) struct jitdump dump = { .map.text = text };
	if (jitdump_parse(&dump, size % 2, &(struct pt_settings){ .is_timed = size % 3, .time_multiplier = 1 }))
		look_up_all(&dump.map);

	AUTO(kallsyms_free) struct kallsyms kallsyms = { .text = text };
	AUTO(buffer_free) struct buffer names = { 0 };
	kallsyms_parse(&kallsyms);
	for (u32 i = 0; i < kallsyms.kernel.all.count; i++)
		put_kallsyms_name(&names, &kallsyms, &kallsyms.kernel, i);
	return 0;
}
