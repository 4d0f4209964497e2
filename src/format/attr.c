#include "format/attr.h"

#include "base/buffer.h"
#include "base/text.h"

#include <linux/hw_breakpoint.h>

#define THIS perfsift_attr
const struct schema attr_schema = {
	FIELDS(UNSIGNED(type), UNSIGNED(size), HEX(config), UNSIGNED(sample_period), HEX(sample_type), HEX(read_format),
	       HEX(flags), UNSIGNED(wakeup_events), UNSIGNED(bp_type), HEX(config1), HEX(config2),
	       HEX(branch_sample_type), HEX(sample_regs_user), UNSIGNED(sample_stack_user), SIGNED(clockid),
	       HEX(sample_regs_intr), UNSIGNED(aux_watermark), UNSIGNED(sample_max_stack), PADDING(2),
	       UNSIGNED(aux_sample_size), UNSIGNED(aux_action), HEX(sig_data), HEX(config3), HEX(config4),
	       UNSIGNED(simd_enabled), UNSIGNED(simd_predicate_words), UNSIGNED(simd_vector_words), PADDING(2),
	       HEX(simd_predicates_intr), HEX(simd_predicates_user), HEX(simd_vectors_intr), HEX(simd_vectors_user)),
	.size = sizeof(struct perfsift_attr),
	.required = 10,
};

struct perfsift_attr take_attr(struct cursor *in, size_t size)
{
	struct perfsift_attr attr = { 0 };
	struct cursor stored = take_cursor(in, size);
	take_struct(&stored, &attr_schema, &attr, NULL);
	if (stored.overrun)
		cursor_fail(in);
	if (in->swap) {
		static const u8 widths[] = { 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, [ATTR_PRECISE_IP] = 2 };
		attr.flags = reorder_bit_fields(attr.flags, widths, COUNT_OF(widths));
	}
	return attr;
}

static void put_cache_name(struct buffer *out, u64 config)
{
	static const char *const caches[] = { "L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node" };
	static const char *const accesses[] = { "loads", "stores", "prefetches" };
	static const char *const misses[] = { "load-misses", "store-misses", "prefetch-misses" };
	const char *cache = NAME_AT(caches, bit_field(config, 0, 8));
	u64 operation = bit_field(config, 8, 8);
	if (cache && operation < COUNT_OF(accesses))
		put_format(out, "%s-%s", cache, (bit_field(config, 16, 8) ? misses : accesses)[operation]);
	else
		put_string(out, "invalid-cache");
}

/* False for the kinds of event that take no modifiers. */
static bool put_base_name(struct buffer *out, const struct perfsift_attr *attr)
{
	static const char *const hardware[] = {
		"cycles",	 "instructions", "cache-references",	    "cache-misses",	      "branches",
		"branch-misses", "bus-cycles",	 "stalled-cycles-frontend", "stalled-cycles-backend", "ref-cycles",
	};
	static const char *const software[] = {
		"cpu-clock",	    "task-clock",   "page-faults",  "context-switches",
		"cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
		"emulation-faults", "dummy",	    "bpf-output",   "cgroup-switches",
	};
	/* On hybrid CPUs the top half names the PMU. */
	u32 config = (u32)attr->config;
	switch (attr->type) {
	case PERF_TYPE_HARDWARE:
		put_string(out, config < COUNT_OF(hardware) ? hardware[config] : "unknown-hardware");
		return true;
	case PERF_TYPE_SOFTWARE:
		put_string(out, config < COUNT_OF(software) ? software[config] : "unknown-software");
		return true;
	case PERF_TYPE_HW_CACHE:
		put_cache_name(out, config);
		return true;
	case PERF_TYPE_RAW:
		put_format(out, "raw 0x%" PRIx64, attr->config);
		return true;
	case PERF_TYPE_BREAKPOINT:
		put_format(out, "mem:0x%" PRIx64 ":%s%s%s", attr->config1, attr->bp_type & HW_BREAKPOINT_R ? "r" : "",
			   attr->bp_type & HW_BREAKPOINT_W ? "w" : "", attr->bp_type & HW_BREAKPOINT_X ? "x" : "");
		return true;
	case PERF_TYPE_TRACEPOINT:
		put_format(out, "tracepoint:%" PRIu64, attr->config);
		return false;
	default:
		put_format(out, "unknown attr type: %u", attr->type);
		return false;
	}
}

static void put_unless(struct buffer *out, const struct perfsift_attr *attr, enum attr_flag excluded, char letter)
{
	if (!attr_has(attr, excluded))
		put_char(out, letter);
}

static void put_modifiers(struct buffer *out, const struct perfsift_attr *attr)
{
	put_char(out, ':');
	size_t start = out->size;
	bool has_levels = bit_field(attr->flags, ATTR_EXCLUDE_USER, 3);
	if (has_levels) {
		put_unless(out, attr, ATTR_EXCLUDE_KERNEL, 'k');
		put_unless(out, attr, ATTR_EXCLUDE_USER, 'u');
		put_unless(out, attr, ATTR_EXCLUDE_HV, 'h');
	}
	int precision = (int)bit_field(attr->flags, ATTR_PRECISE_IP, 2);
	put_repeated(out, 'p', precision);
	/* perf's spelling of the default for guests depends on whether there is another modifier. */
	if (attr_has(attr, ATTR_EXCLUDE_HOST) || attr_has(attr, ATTR_EXCLUDE_GUEST) == (has_levels || precision)) {
		put_unless(out, attr, ATTR_EXCLUDE_HOST, 'H');
		put_unless(out, attr, ATTR_EXCLUDE_GUEST, 'G');
	}
	if (out->size == start)
		out->size--;
}

const char *attr_default_name(const struct perfsift_attr *attr, struct arena *arena)
{
	AUTO(buffer_free) struct buffer name = { 0 };
	if (put_base_name(&name, attr))
		put_modifiers(&name, attr);
	return arena_copy(arena, name.bytes, name.size);
}
