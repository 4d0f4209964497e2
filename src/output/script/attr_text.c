#include "output/script/attr_text.h"

#include "base/text.h"
#include "output/escape.h"

/* Names are kept in strings of words here, in the order of their numbers or bits. */
static bool put_word(struct buffer *out, const char *prefix, const char *words, u64 index)
{
	for (; index && words; index--)
		words = strchr(words, ' ') ? strchr(words, ' ') + 1 : NULL;
	if (words)
		put_format(out, "%s%.*s", prefix, (int)strcspn(words, " "), words);
	return words;
}

static void put_bit_names(struct buffer *out, const char *name, u64 bits, const char *words, const u8 *order,
			  size_t count)
{
	if (!bits)
		return;
	put_format(out, ", %s = ", name);
	size_t start = out->size;
	for (size_t i = 0; i < count; i++)
		if (bits >> (order ? order[i] : i) & 1)
			put_word(out, out->size > start ? "|" : "", words, i);
}

static void put_sample_type(struct buffer *out, u64 type)
{
	/* perf lists them in an order of its own. */
	static const u8 order[] = {
		0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 16, 18, 15, 14, 19, 20, 21, 22, 23, 24
	};
	put_bit_names(
		out, "sample_type", type,
		"IP TID TIME ADDR READ CALLCHAIN ID CPU PERIOD STREAM_ID RAW BRANCH_STACK REGS_USER STACK_USER "
		"IDENTIFIER REGS_INTR DATA_SRC WEIGHT PHYS_ADDR AUX CGROUP DATA_PAGE_SIZE CODE_PAGE_SIZE WEIGHT_STRUCT",
		order, COUNT_OF(order));
}

static void put_flags(struct buffer *out, u64 flags)
{
	static const char names[] =
		"disabled inherit pinned exclusive exclude_user exclude_kernel exclude_hv exclude_idle mmap comm freq "
		"inherit_stat enable_on_exec task watermark precise_ip - mmap_data sample_id_all exclude_host "
		"exclude_guest "
		"exclude_callchain_kernel exclude_callchain_user mmap2 comm_exec use_clockid context_switch "
		"write_backward "
		"namespaces ksymbol bpf_event aux_output cgroup text_poke build_id inherit_thread remove_on_exec "
		"sigtrap "
		"defer_callchain defer_output";
	for (unsigned bit = 0, width; bit < 64; bit += width) {
		width = bit == ATTR_PRECISE_IP ? 2 : 1;
		if (bit_field(flags, bit, width) && put_word(out, ", ", names, bit))
			put_format(out, " = %" PRIu64, bit_field(flags, bit, width));
	}
}

static void put_type(struct buffer *out, const struct recording *recording, u32 type)
{
	put_format(out, ", type = %u", type);
	FOR_EACH (pmu, &recording->metadata.pmus) {
		if (pmu->type == type) {
			put_string(out, " (");
			put_printable(out, pmu->name);
			put_char(out, ')');
			return;
		}
	}
	if (put_word(out, " (PERF_TYPE_", "HARDWARE SOFTWARE TRACEPOINT HW_CACHE RAW BREAKPOINT", type))
		put_char(out, ')');
}

static bool put_config_name(struct buffer *out, const struct perfsift_event *event)
{
	u64 config = event->attr.config;
	switch (event->attr.type) {
	case PERF_TYPE_HARDWARE:
		return put_word(
			out, "PERF_COUNT_HW_",
			"CPU_CYCLES INSTRUCTIONS CACHE_REFERENCES CACHE_MISSES BRANCH_INSTRUCTIONS BRANCH_MISSES "
			"BUS_CYCLES STALLED_CYCLES_FRONTEND STALLED_CYCLES_BACKEND REF_CPU_CYCLES",
			config);
	case PERF_TYPE_SOFTWARE:
		return put_word(out, "PERF_COUNT_SW_",
				"CPU_CLOCK TASK_CLOCK PAGE_FAULTS CONTEXT_SWITCHES CPU_MIGRATIONS PAGE_FAULTS_MIN "
				"PAGE_FAULTS_MAJ ALIGNMENT_FAULTS EMULATION_FAULTS DUMMY BPF_OUTPUT CGROUP_SWITCHES",
				config);
	case PERF_TYPE_HW_CACHE:
		return put_word(out, "PERF_COUNT_HW_CACHE_RESULT_", "ACCESS MISS", bit_field(config, 16, 8)) &&
		       put_word(out, " | PERF_COUNT_HW_CACHE_OP_", "READ WRITE PREFETCH", bit_field(config, 8, 8)) &&
		       put_word(out, " | PERF_COUNT_HW_CACHE_", "L1D L1I LL DTLB ITLB BPU NODE",
				bit_field(config, 0, 8));
	case PERF_TYPE_TRACEPOINT:
		put_printable(out, event->name);
		return true;
	default:
		return false;
	}
}

static void put_config(struct buffer *out, const struct perfsift_event *event)
{
	put_format(out, ", config = %#" PRIx64, event->attr.config);
	size_t start = out->size;
	put_string(out, " (");
	if (put_config_name(out, event))
		put_char(out, ')');
	else
		out->size = start;
}

static void put_number(struct buffer *out, const char *name, u64 value)
{
	if (value)
		put_format(out, ", %s = %" PRIu64, name, value);
}

static void put_mask(struct buffer *out, const char *name, u64 value)
{
	if (value)
		put_format(out, ", %s = %#" PRIx64, name, value);
}

void put_attr(struct buffer *out, const struct recording *recording, const struct perfsift_event *event)
{
	const struct perfsift_attr *attr = &event->attr;
	put_type(out, recording, attr->type);
	put_number(out, "size", attr->size);
	put_config(out, event);
	put_number(out, "{ sample_period, sample_freq }", attr->sample_period);
	put_sample_type(out, attr->sample_type);
	put_bit_names(out, "read_format", attr->read_format, "TOTAL_TIME_ENABLED TOTAL_TIME_RUNNING ID GROUP LOST",
		      NULL, 64);
	put_flags(out, attr->flags);
	put_number(out, "{ wakeup_events, wakeup_watermark }", attr->wakeup_events);
	put_number(out, "bp_type", attr->bp_type);
	put_mask(out, "{ bp_addr, config1 }", attr->config1);
	put_mask(out, "{ bp_len, config2 }", attr->config2);
	put_bit_names(
		out, "branch_sample_type", attr->branch_sample_type,
		"USER KERNEL HV ANY ANY_CALL ANY_RETURN IND_CALL ABORT_TX IN_TX NO_TX COND CALL_STACK IND_JUMP CALL "
		"NO_FLAGS NO_CYCLES TYPE_SAVE HW_INDEX PRIV_SAVE COUNTERS",
		NULL, 64);
	put_mask(out, "sample_regs_user", attr->sample_regs_user);
	put_number(out, "sample_stack_user", attr->sample_stack_user);
	if (attr->clockid)
		put_format(out, ", clockid = %d", attr->clockid);
	put_mask(out, "sample_regs_intr", attr->sample_regs_intr);
	put_number(out, "aux_watermark", attr->aux_watermark);
	put_number(out, "sample_max_stack", attr->sample_max_stack);
	put_number(out, "aux_sample_size", attr->aux_sample_size);
	put_number(out, "sig_data", attr->sig_data);
}
