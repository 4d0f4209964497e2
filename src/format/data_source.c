#include "format/data_source.h"
#include "base/text.h"
#include "format/abi.h"

/* The names of the bits that are set, joined by "or". `start` is where the list began. */
static void put_alternatives(struct buffer *out, size_t start, u64 bits, const char *const *names, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (bits >> i & 1 && names[i])
			put_format(out, "%s%s", out->size > start ? " or " : "", names[i]);
}

static void put_na_if_empty(struct buffer *out, size_t start)
{
	if (out->size == start)
		put_string(out, "N/A");
}

static void put_numbered_level(struct buffer *out, u64 source)
{
	static const char *const hops[] = { NULL, "core, same node", "node, same socket", "socket, same board",
					    "board" };
	static const char *const levels[] = {
		NULL,  "L1",  "L2",	   "L3",      "L4",  "L2 MHB", "Memory-side Cache", "L0", "Uncached",
		"CXL", "I/O", "Any cache", "LFB/MAB", "RAM", "PMEM"
	};
	const char *hop = NAME_AT(hops, bit_field(source, PERF_MEM_HOPS_SHIFT, 3));
	if (bit_field(source, PERF_MEM_REMOTE_SHIFT, 1))
		put_string(out, "Remote ");
	if (hop)
		put_format(out, "%s ", hop);
	put_string(out, levels[bit_field(source, PERF_MEM_LVLNUM_SHIFT, 4)]);
}

void put_memory_level(struct buffer *out, u64 source)
{
	static const char *const levels[] = {
		[3] = "L1",
		"LFB/MAB",
		"L2",
		"L3",
		"Local RAM",
		"Remote RAM (1 hop)",
		"Remote RAM (2 hops)",
		"Remote Cache (1 hop)",
		"Remote Cache (2 hops)",
		"I/O",
		"Uncached",
	};
	u64 bits = bit_field(source, PERF_MEM_LVL_SHIFT, 14), number = bit_field(source, PERF_MEM_LVLNUM_SHIFT, 4);
	size_t start = out->size;
	if (number && number != PERF_MEM_LVLNUM_NA)
		put_numbered_level(out, source);
	else
		put_alternatives(out, start, bits, levels, COUNT_OF(levels));
	if (out->size > start)
		put_string(out, bits & PERF_MEM_LVL_HIT ? " hit" : bits & PERF_MEM_LVL_MISS ? " miss" : " ");
	put_na_if_empty(out, start);
}

void put_snoop(struct buffer *out, u64 source)
{
	static const char *const names[] = { "N/A", "None", "Hit", "Miss", "HitM", "Fwd", "Peer" };
	u64 bits = bit_field(source, PERF_MEM_SNOOP_SHIFT, 5) | bit_field(source, PERF_MEM_SNOOPX_SHIFT, 2) << 5;
	size_t start = out->size;
	put_alternatives(out, start, bits, names, COUNT_OF(names));
	put_na_if_empty(out, start);
}

void put_tlb(struct buffer *out, u64 source)
{
	static const char *const names[] = { "N/A", [3] = "L1", "L2", "Walker", "Fault" };
	u64 bits = bit_field(source, PERF_MEM_TLB_SHIFT, 7);
	size_t start = out->size;
	put_alternatives(out, start, bits, names, COUNT_OF(names));
	put_na_if_empty(out, start);
	put_format(out, "%s%s", bits & PERF_MEM_TLB_HIT ? " hit" : "", bits & PERF_MEM_TLB_MISS ? " miss" : "");
}

bool has_memory_operation(u64 source)
{
	return bit_field(source, PERF_MEM_OP_SHIFT, 5) > PERF_MEM_OP_NA;
}

void put_memory_operation(struct buffer *out, u64 source)
{
	static const char *const operations[] = { "N/A", "LOAD", "STORE", "PFETCH", "EXEC", "No" };
	put_string(out, operations[__builtin_ctzll(bit_field(source, PERF_MEM_OP_SHIFT, 5) | BIT(5))]);
}

void put_locked(struct buffer *out, u64 source)
{
	u64 lock = bit_field(source, PERF_MEM_LOCK_SHIFT, 2);
	put_string(out, lock & PERF_MEM_LOCK_NA ? "N/A" : lock ? "Yes" : "No");
}

void put_locality(struct buffer *out, u64 source)
{
	enum { REMOTE = PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2 | PERF_MEM_LVL_REM_CCE1 | PERF_MEM_LVL_REM_CCE2 };
	u64 bits = bit_field(source, PERF_MEM_LVL_SHIFT, 14), number = bit_field(source, PERF_MEM_LVLNUM_SHIFT, 4);
	/* "Remote" also covers another core's cache on the same node. */
	bool is_remote = bits & REMOTE || (bit_field(source, PERF_MEM_REMOTE_SHIFT, 1) &&
					   bit_field(source, PERF_MEM_HOPS_SHIFT, 3) != 1);
	bool is_served =
		!(bits & PERF_MEM_LVL_MISS) && (bits & PERF_MEM_LVL_HIT || (number && number != PERF_MEM_LVLNUM_NA));
	put_string(out, is_remote ? "remote" : is_served ? "local" : "N/A");
}

void put_data_source(struct buffer *out, u64 source)
{
	static const struct {
		const char *title;
		void (*put)(struct buffer *out, u64 source);
	} parts[] = { { "OP", put_memory_operation },
		      { "LVL", put_memory_level },
		      { "SNP", put_snoop },
		      { "TLB", put_tlb },
		      { "LCK", put_locked } };
	for (size_t i = 0; i < COUNT_OF(parts); i++) {
		put_format(out, "|%s ", parts[i].title);
		parts[i].put(out, source);
	}
	u64 block = bit_field(source, PERF_MEM_BLK_SHIFT, 3);
	if (!block || block & PERF_MEM_BLK_NA)
		put_string(out, "|BLK  N/A");
	else
		put_format(out, "|BLK %s%s", block & PERF_MEM_BLK_DATA ? " Data" : "",
			   block & PERF_MEM_BLK_ADDR ? " Addr" : "");
}
