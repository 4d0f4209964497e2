#include "binary/jitdump.h"

#include "base/cursor.h"
#include "base/map.h"

enum { JITDUMP_MAGIC = 0x4a695444, CODE_LOAD = 0, CODE_MOVE = 1, PREFIX_SIZE = 16, COUNTS_CYCLES = 1 };

struct parser {
	struct jitdump *dump;
	bool is_timed;
	MAP(u32) names; /* by the code's number: the offset of its name */
	u64 next_offset;
};

static void add_load(struct parser *parser, u64 time, u64 address, u64 size, u32 name)
{
	struct jitdump *dump = parser->dump;
	size = MIN(size, UINT32_MAX);
	/* Code that comes and goes at one address must be told apart, so each load gets a place of its own. */
	u64 offset = parser->is_timed ? parser->next_offset : address;
	parser->next_offset += size + 1;
	if (dump->loads.count)
		time = MAX(time, vector_last(&dump->loads)->time);
	vector_push(&dump->loads, (struct code_load){ parser->is_timed ? time : 0, address, size, offset });
	ranges_add(&dump->map.functions, offset, size, name);
}

static void parse_record(struct parser *parser, u32 type, u64 time, struct cursor in)
{
	take_bytes(&in, 2 * sizeof(u32) + (type == CODE_MOVE ? 2 : 1) * sizeof(u64));
	u64 address = take_u64(&in), size = take_u64(&in), number = take_u64(&in);
	if (type == CODE_LOAD) {
		const char *name = take_string(&in);
		if (!in.overrun)
			*map_at(&parser->names, number) = (const u8 *)name - parser->dump->map.text.bytes;
	}
	const u32 *name = map_find(&parser->names, number);
	if (!in.overrun && name && size)
		add_load(parser, time, address, size, *name);
}

bool jitdump_parse(struct jitdump *dump, bool is_clock_monotonic, const struct pt_settings *pt)
{
	struct cursor in = cursor_over(dump->map.text.bytes, MIN(dump->map.text.size, UINT32_MAX), false), header = in;
	u32 magic = take_u32(&header);
	in.swap = header.swap = magic != JITDUMP_MAGIC;
	take_u32(&header);
	take_bytes(&in, take_u32(&header));
	take_bytes(&header, 3 * sizeof(u32) + sizeof(u64));
	bool counts_cycles = take_u64(&header) & COUNTS_CYCLES;
	struct parser parser = { dump, counts_cycles ? pt->is_timed : is_clock_monotonic };
	if (header.overrun || (in.swap && __builtin_bswap32(magic) != JITDUMP_MAGIC))
		return false;
	while (cursor_left(&in)) {
		u32 type = take_u32(&in), size = take_u32(&in);
		u64 time = take_u64(&in);
		struct cursor body = take_cursor(&in, (u64)size - PREFIX_SIZE);
		if (type == CODE_LOAD || type == CODE_MOVE)
			parse_record(&parser, type, counts_cycles ? time_of_tsc(pt, time) : time, body);
	}
	dump->is_cut_short = in.overrun;
	map_free(&parser.names);
	perf_map_seal(&dump->map);
	return true;
}

void jitdump_free(struct jitdump *dump)
{
	perf_map_free(&dump->map);
	vector_free(&dump->loads);
}
