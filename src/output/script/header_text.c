/* The comment that --header puts before a script or a report: each feature section in perf's words. */
#include "base/text.h"
#include "format/features.h"
#include "output/escape.h"
#include "output/script/attr_text.h"
#include "output/script/printer.h"

/* One line of the comment. What the recording put in it cannot end it early. */
static PRINTF(2) void put_line(struct buffer *out, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *text = format_string_v(format, arguments);
	va_end(arguments);
	put_string(out, "# ");
	put_printable(out, text);
	put_char(out, '\n');
}

static void put_text(struct buffer *out, const char *label, const char *text)
{
	put_line(out, "%s : %s", label, text ? text : "");
}

static void put_command_line(struct buffer *out, perfsift_strings words)
{
	AUTO(buffer_free) struct buffer line = { 0 };
	FOR_EACH (word, &words) {
		for (const char *c = *word; *c; c++)
			put_format(&line, "%s%c", *c == '\'' ? "\\" : "", *c);
		put_char(&line, ' ');
	}
	put_text(out, "cmdline", buffer_string(&line));
}

static void put_events(struct buffer *out, const struct recording *recording)
{
	for (size_t i = 0; i < recording->events.count; i++) {
		const struct perfsift_event *event = &recording->events.list[i]->info;
		AUTO(buffer_free) struct buffer line = { 0 };
		FOR_EACH (id, &event->ids)
			put_format(&line, "%s %" PRIu64, id == event->ids.items ? ", id = {" : ",", *id);
		put_string(&line, event->ids.count ? " }" : "");
		put_attr(&line, recording, event);
		put_line(out, "event : name = %s, %s", event->name, buffer_string(&line));
	}
}

static void put_topology(struct buffer *out, const struct perfsift_topology *topology)
{
	FOR_EACH (cpus, &topology->sockets)
		put_text(out, "sibling sockets", *cpus);
	FOR_EACH (cpus, &topology->dies)
		put_text(out, "sibling dies   ", *cpus);
	FOR_EACH (cpus, &topology->cores)
		put_text(out, "sibling threads", *cpus);
	for (size_t i = 0; i < topology->cpus.count; i++) {
		const struct perfsift_cpu *cpu = &topology->cpus.items[i];
		if (topology->dies.count)
			put_line(out, "CPU %zu: Core ID %d, Die ID %d, Socket ID %d", i, cpu->core, cpu->die,
				 cpu->socket);
		else
			put_line(out, "CPU %zu: Core ID %d, Socket ID %d", i, cpu->core, cpu->socket);
	}
	if (!topology->cpus.count)
		put_line(out, "Core ID and Socket ID information is not available");
}

static void put_numa_nodes(struct buffer *out, const struct perfsift_metadata *metadata)
{
	FOR_EACH (node, &metadata->numa_nodes) {
		put_line(out, "node%u meminfo  : total = %" PRIu64 " kB, free = %" PRIu64 " kB", node->node,
			 node->total_kb, node->free_kb);
		put_line(out, "node%u cpu list : %s", node->node, node->cpus);
	}
}

static void put_pmus(struct buffer *out, const struct perfsift_metadata *metadata)
{
	AUTO(buffer_free) struct buffer list = { 0 };
	FOR_EACH (pmu, &metadata->pmus)
		put_format(&list, "%s%s = %u", list.size ? ", " : "", pmu->name, pmu->type);
	put_line(out, "pmu mappings: %s", list.size ? buffer_string(&list) : "not available");
}

static void put_groups(struct buffer *out, const struct recording *recording)
{
	FOR_EACH (group, &recording->metadata.groups) {
		AUTO(buffer_free) struct buffer list = { 0 };
		for (u64 i = group->leader; i < MIN((u64)group->leader + group->members, recording->events.count); i++)
			put_format(&list, "%s%s", list.size ? "," : "", recording->events.list[i]->info.name);
		put_line(out, "group: %s{%s}", equal(group->name, "{anon_group}") ? "" : group->name,
			 buffer_string(&list));
	}
}

static void put_caches(struct buffer *out, const struct perfsift_metadata *metadata)
{
	put_line(out, "CPU cache info:");
	FOR_EACH (cache, &metadata->caches)
		put_line(out, " L%u %-15s %8s [%s]", cache->level, cache->type, cache->size, cache->cpus);
}

static void put_sample_times(struct buffer *out, const struct perfsift_metadata *metadata)
{
	put_string(out, "# time of first sample : ");
	put_seconds(out, metadata->first_sample_time, 0, false);
	put_string(out, "\n# time of last sample : ");
	put_seconds(out, metadata->last_sample_time, 0, false);
	put_format(out, "\n# sample duration : %10.3f ms\n",
		   (double)(metadata->last_sample_time - metadata->first_sample_time) / 1e6);
}

static bool has_bit(perfsift_words bitmap, size_t bit)
{
	return bit / 64 < bitmap.count && bitmap.items[bit / 64] >> (bit % 64) & 1;
}

static void put_memory_node(struct buffer *out, const struct perfsift_memory_node *node, u64 block_size)
{
	AUTO(buffer_free) struct buffer list = { 0 };
	u64 blocks = 0;
	for (size_t bit = 0; bit < node->blocks.count * 64; bit++) {
		if (!has_bit(node->blocks, bit))
			continue;
		if (!bit || !has_bit(node->blocks, bit - 1))
			put_format(&list, "%s%zu", blocks ? "," : "", bit);
		else if (!has_bit(node->blocks, bit + 1))
			put_format(&list, "-%zu", bit);
		blocks++;
	}
	put_format(out, "#  %3" PRIu64 " [", node->node);
	put_size(out, blocks * block_size);
	put_format(out, "]: %s\n", buffer_string(&list));
}

static void put_memory_nodes(struct buffer *out, const struct perfsift_metadata *metadata)
{
	put_line(out, "memory nodes (nr %zu, block size 0x%" PRIx64 "):", metadata->memory_nodes.count,
		 metadata->memory_block_size);
	FOR_EACH (node, &metadata->memory_nodes)
		put_memory_node(out, node, metadata->memory_block_size);
}

static void put_bpf_programs(struct buffer *out, const struct perfsift_metadata *metadata)
{
	FOR_EACH (program, &metadata->bpf_programs) {
		AUTO(buffer_free) struct buffer tag = { 0 };
		put_hex_bytes(&tag, program->tag.items, program->tag.count);
		FOR_EACH (function, &program->functions)
			put_line(out, "bpf_prog_info %u: bpf_prog_%s%s%s addr 0x%" PRIx64 " size %u", program->id,
				 buffer_string(&tag), *program->name ? "_" : "", program->name, function->address,
				 function->size);
	}
}

static void put_capabilities(struct buffer *out, const char *pmu, perfsift_pairs capabilities)
{
	AUTO(buffer_free) struct buffer list = { 0 };
	FOR_EACH (pair, &capabilities)
		put_format(&list, "%s%s=%s", list.size ? ", " : "", pair->name, pair->value);
	put_line(out, "%s pmu capabilities: %s", pmu, list.size ? buffer_string(&list) : "not available");
}

static void put_clock(struct buffer *out, const struct perfsift_metadata *metadata)
{
	static const char *const names[] = { [CLOCK_REALTIME] = "realtime",
					     [CLOCK_MONOTONIC] = "monotonic",
					     [CLOCK_MONOTONIC_RAW] = "monotonic_raw",
					     [CLOCK_BOOTTIME] = "boottime",
					     [CLOCK_TAI] = "tai" };
	const char *name = NAME_AT(names, metadata->clock_id);
	name = name ? name : "(not found)";
	put_format(out, "# clockid: %s (%u)\n# reference time: ", name, metadata->clock_id);
	put_wall_time(out, metadata->wall_clock_ns, false);
	put_string(out, " = ");
	put_seconds(out, metadata->wall_clock_ns, 0, false);
	put_string(out, " (TOD) = ");
	put_seconds(out, metadata->reference_time, 0, true);
	put_format(out, " (%s)\n", name);
}

static void put_machine_feature(struct buffer *out, const struct perfsift_metadata *metadata, enum feature_id id)
{
	switch (id) {
	case FEATURE_HOSTNAME:
		put_text(out, "hostname", metadata->hostname);
		break;
	case FEATURE_OSRELEASE:
		put_text(out, "os release", metadata->os_release);
		break;
	case FEATURE_ARCH:
		put_text(out, "arch", metadata->arch);
		break;
	case FEATURE_NRCPUS:
		put_format(out, "# nrcpus online : %u\n# nrcpus avail : %u\n", metadata->cpus_online,
			   metadata->cpus_available);
		break;
	case FEATURE_CPUDESC:
		put_text(out, "cpudesc", metadata->cpu_description);
		break;
	case FEATURE_CPUID:
		put_text(out, "cpuid", metadata->cpu_id);
		break;
	case FEATURE_TOTAL_MEM:
		put_line(out, "total memory : %" PRIu64 " kB", metadata->memory_kb);
		break;
	case FEATURE_CPU_TOPOLOGY:
		put_topology(out, &metadata->topology);
		break;
	case FEATURE_NUMA_TOPOLOGY:
		put_numa_nodes(out, metadata);
		break;
	case FEATURE_PMU_MAPPINGS:
		put_pmus(out, metadata);
		break;
	case FEATURE_CACHE:
		put_caches(out, metadata);
		break;
	case FEATURE_MEM_TOPOLOGY:
		put_memory_nodes(out, metadata);
		break;
	case FEATURE_CPU_PMU_CAPS:
		put_capabilities(out, "cpu", metadata->cpu_capabilities);
		break;
	case FEATURE_PMU_CAPS:
		FOR_EACH (pmu, &metadata->pmu_capabilities)
			put_capabilities(out, pmu->pmu, pmu->capabilities);
		break;
	case FEATURE_HYBRID_TOPOLOGY:
		put_line(out, "hybrid cpu system:");
		FOR_EACH (pmu, &metadata->hybrid_pmus)
			put_line(out, "%s cpu list : %s", pmu->name, pmu->cpus);
		break;
	default:
		break;
	}
}

static void put_feature(struct buffer *out, const struct recording *recording, enum feature_id id)
{
	const struct perfsift_metadata *metadata = &recording->metadata;
	switch (id) {
	case FEATURE_VERSION:
		put_text(out, "perf version", metadata->perf_version);
		break;
	case FEATURE_CMDLINE:
		put_command_line(out, metadata->command_line);
		break;
	case FEATURE_EVENT_DESC:
		put_events(out, recording);
		break;
	case FEATURE_BRANCH_STACK:
		put_line(out, "contains samples with branch stack");
		break;
	case FEATURE_GROUP_DESC:
		put_groups(out, recording);
		break;
	case FEATURE_AUXTRACE:
		put_line(out, "contains AUX area data (e.g. instruction trace)");
		break;
	case FEATURE_STAT:
		put_line(out, "contains stat data");
		break;
	case FEATURE_SAMPLE_TIME:
		put_sample_times(out, metadata);
		break;
	case FEATURE_CLOCKID:
		put_line(out, "clockid frequency: %" PRIu64 " MHz", metadata->clock_resolution_ns * 1000);
		break;
	case FEATURE_DIR_FORMAT:
		put_line(out, "directory data version : %" PRIu64, metadata->directory_version);
		break;
	case FEATURE_BPF_PROG_INFO:
		put_bpf_programs(out, metadata);
		break;
	case FEATURE_COMPRESSED:
		put_line(out, "compressed : %s, level = %u, ratio = %u",
			 metadata->compression_type == 1 ? "Zstd" : "Unknown", metadata->compression_level,
			 metadata->compression_ratio);
		break;
	case FEATURE_CLOCK_DATA:
		put_clock(out, metadata);
		break;
	default:
		put_machine_feature(out, metadata, id);
		break;
	}
}

static bool is_lengthy(enum feature_id id)
{
	return id == FEATURE_CPU_TOPOLOGY || id == FEATURE_NUMA_TOPOLOGY || id == FEATURE_CACHE ||
	       id == FEATURE_MEM_TOPOLOGY || id == FEATURE_HYBRID_TOPOLOGY;
}

void put_script_header(struct buffer *out, const struct recording *recording, bool is_full)
{
	char date[32];
	AUTO(buffer_free) struct buffer missing = { 0 };
	put_format(out, "# ========\n# captured on    : %s", ctime_r(&recording->modified.tv_sec, date) ? date : "\n");
	put_line(out, "header version : %d", !recording->is_old_format);
	put_line(out, "data offset    : %" PRIu64, recording->data_offset);
	put_line(out, "data size      : %" PRIu64, recording->data_size);
	put_line(out, "feat offset    : %" PRIu64, recording->data_offset + recording->data_size);
	/* In a pipe, perf meets the features only after it has closed the frame. */
	if (recording->is_piped)
		put_string(out, "# ========\n#\n");
	for (enum feature_id id = FEATURE_TRACING_DATA; id <= FEATURE_PMU_CAPS; id++) {
		if (!has_feature(&recording->metadata, id))
			put_format(&missing, "%s ", feature_of(id)->name);
		else if (is_lengthy(id) && !is_full)
			put_line(out, "%s info available, use -I to display", feature_of(id)->name);
		else
			put_feature(out, recording, id);
	}
	if (!recording->is_piped)
		put_format(out, "# missing features: %s\n# ========\n#\n", buffer_string(&missing));
}
