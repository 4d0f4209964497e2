#include "format/features.h"

#include "format/record_types.h"
#include "format/tracing.h"

#define THIS perfsift_cpu
static const struct schema cpu_schema = SCHEMA(SIGNED(core), SIGNED(socket), SIGNED(die));
#undef THIS
#define THIS perfsift_topology
static const struct schema topology_schema =
	SCHEMA(LIST(sockets, 4, header_string_schema), LIST(dies, 4, header_string_schema),
	       LIST(cores, 4, header_string_schema), LIST(cpus, 0, cpu_schema));
#undef THIS
#define THIS perfsift_numa_node
static const struct schema numa_schema =
	SCHEMA(UNSIGNED(node), UNSIGNED(total_kb), UNSIGNED(free_kb), HEADER_STRING(cpus));
#undef THIS
#define THIS perfsift_cache
static const struct schema cache_schema = SCHEMA(UNSIGNED(level), UNSIGNED(line_size), UNSIGNED(sets), UNSIGNED(ways),
						 HEADER_STRING(type), HEADER_STRING(size), HEADER_STRING(cpus));
#undef THIS
#define THIS perfsift_pmu
static const struct schema pmu_schema = SCHEMA(UNSIGNED(type), HEADER_STRING(name));
#undef THIS
#define THIS perfsift_hybrid_pmu
static const struct schema hybrid_schema = SCHEMA(HEADER_STRING(name), HEADER_STRING(cpus));
#undef THIS
#define THIS perfsift_pair
static const struct schema pair_schema = SCHEMA(HEADER_STRING(name), HEADER_STRING(value));
#undef THIS
#define THIS perfsift_pmu_capabilities
static const struct schema capabilities_schema = SCHEMA(LIST(capabilities, 4, pair_schema), HEADER_STRING(pmu));
#undef THIS
#define THIS perfsift_group
static const struct schema group_schema = SCHEMA(HEADER_STRING(name), UNSIGNED(leader), UNSIGNED(members));
#undef THIS
#define THIS perfsift_aux_index
static const struct schema aux_index_schema = SCHEMA(UNSIGNED(offset), UNSIGNED(size));
#undef THIS
#define THIS perfsift_memory_node
static const struct schema memory_node_schema = SCHEMA(UNSIGNED(node), LIST(blocks, 0, address_schema));
#undef THIS
#define THIS perfsift_memory_range
static const struct schema memory_range_schema =
	SCHEMA(HEX(base), HEX(size), SIGNED(node), UNSIGNED(local_region), UNSIGNED(remote_region));
#undef THIS
#define THIS perfsift_bpf_function
static const struct schema bpf_function_schema = SCHEMA(HEX(address), UNSIGNED(size));
#undef THIS
#define THIS perfsift_bpf_program
static const struct schema bpf_program_schema =
	SCHEMA(UNSIGNED(type), UNSIGNED(id), BYTES(tag, 8), STRING(name), LIST(functions, 0, bpf_function_schema));
#undef THIS
#define THIS perfsift_btf
static const struct schema btf_schema = SCHEMA(UNSIGNED(id), BLOB(data));
#undef THIS
#define THIS perfsift_sched_domain
static const struct schema unnamed_domain_schema = SCHEMA(UNSIGNED(id), HEADER_STRING(mask), HEADER_STRING(cpus));
static const struct schema domain_schema =
	SCHEMA(UNSIGNED(id), HEADER_STRING(name), HEADER_STRING(mask), HEADER_STRING(cpus));
#undef THIS
#define THIS perfsift_cpu_domains
static const struct schema cpu_domains_schema = SCHEMA(UNSIGNED(cpu), LIST(domains, 4, domain_schema));
#undef THIS

/* Moves a vector's items to the recording, as a PERFSIFT_LIST. */
#define KEEP_LIST(recording, list, vector)                                                                         \
	((list).items = arena_copy(&(recording)->arena, (vector).items, (vector).count * sizeof(*(vector).items)), \
	 (list).count = (vector).count)

static void decode_tracing_data(struct cursor *in, struct recording *recording)
{
	recording->tracing.data = take_byte_list(in, cursor_left(in));
}

static void decode_build_ids(struct cursor *in, struct recording *recording)
{
	AUTO_VECTOR(struct perfsift_file_id) files = { 0 };
	while (cursor_left(in)) {
		take_u32(in);
		u16 misc = take_u16(in);
		struct cursor body = take_cursor(in, (u64)take_u16(in) - RECORD_HEADER_SIZE);
		struct perfsift_file_id file = take_file_id(&body, misc, &recording->arena);
		if (body.overrun)
			cursor_fail(in);
		else
			vector_push(&files, file);
	}
	KEEP_LIST(recording, recording->metadata.build_ids, files);
}

static void decode_command_line(struct cursor *in, struct recording *recording)
{
	perfsift_strings *words = &recording->metadata.command_line;
	struct cursor start = *in;
	take_list(in, &header_string_schema, take_u32(in), words, &recording->arena);
	/* hiperf stores one string. */
	if (in->overrun) {
		*in = start;
		take_list(in, &header_string_schema, 1, words, &recording->arena);
	}
}

static void decode_descriptions(struct cursor *in, struct recording *recording)
{
	u32 count = take_u32(in), attr_size = take_u32(in);
	for (u32 i = 0; i < count && !in->overrun; i++) {
		take_bytes(in, attr_size);
		u64 id_count = take_u32(in);
		const char *name = take_header_string(in, &recording->arena);
		struct cursor ids = take_cursor(in, id_count * sizeof(u64));
		if (!in->overrun)
			vector_push(&recording->descriptions, (struct event_description){ name, take_u64(&ids) });
	}
}

static void name_described_events(struct recording *recording)
{
	struct events *events = &recording->events;
	for (size_t i = 0; i < recording->descriptions.count; i++) {
		const struct event_description *description = &recording->descriptions.items[i];
		struct event *event = description->first_id ? events_find(events, description->first_id) : NULL;
		if (!event && i < events->count)
			event = events->list[i];
		if (event && !event->has_own_name)
			event_rename(events, event, description->name);
	}
}

/* The section grew twice: by each CPU's ids, and by the dies. A few bytes of padding may follow in a pipe. */
static void decode_topology(struct cursor *in, struct recording *recording)
{
	struct perfsift_topology *topology = &recording->metadata.topology;
	struct arena *arena = &recording->arena;
	take_list(in, &header_string_schema, take_u32(in), &topology->sockets, arena);
	take_list(in, &header_string_schema, take_u32(in), &topology->cores, arena);
	size_t count = recording->metadata.cpus_available;
	if (!count || cursor_left(in) / (2 * sizeof(u32)) < count)
		return;
	struct perfsift_cpu *cpus = ARENA_ARRAY(arena, struct perfsift_cpu, count);
	topology->cpus.items = cpus;
	topology->cpus.count = count;
	for (size_t i = 0; i < count; i++) {
		cpus[i].core = (i32)take_u32(in);
		cpus[i].socket = (i32)take_u32(in);
		cpus[i].die = -1;
	}
	if (cursor_left(in) < sizeof(u64))
		return;
	take_list(in, &header_string_schema, take_u32(in), &topology->dies, arena);
	for (size_t i = 0; i < count && topology->dies.count; i++)
		cpus[i].die = (i32)take_u32(in);
}

/* simpleperf leaves out the count. */
static void decode_aux_index(struct cursor *in, struct recording *recording)
{
	size_t entry_size = sizeof(struct perfsift_aux_index);
	u64 count = cursor_left(in) % entry_size ? take_u64(in) : cursor_left(in) / entry_size;
	take_list(in, &aux_index_schema, count, &recording->metadata.aux_index, &recording->arena);
}

static void decode_memory_nodes(struct cursor *in, struct recording *recording)
{
	recording->metadata.memory_block_size = take_u64(in);
	AUTO_VECTOR(struct perfsift_memory_node) nodes = { 0 };
	for (size_t left = checked_count(in, take_u64(in), 3 * sizeof(u64)); left; left--) {
		struct perfsift_memory_node node = { .node = take_u64(in) };
		take_u64(in);
		u64 bits = take_u64(in);
		node.blocks = take_words(in, bits / 64 + (bits % 64 != 0), &recording->arena);
		vector_push(&nodes, node);
	}
	KEEP_LIST(recording, recording->metadata.memory_nodes, nodes);
}

/* `info` is a struct bpf_prog_info, whose pointers have become offsets into `data`. */
static struct perfsift_bpf_program take_bpf_program(struct cursor info, struct cursor data, struct arena *arena)
{
	struct perfsift_bpf_program program = { .type = take_u32(&info) };
	program.id = take_u32(&info);
	program.tag = take_byte_list(&info, 8);
	take_bytes(&info, 48);
	program.name = take_sized_string(&info, 16, arena);
	take_bytes(&info, 24);
	u32 count = take_u32(&info);
	take_u32(&info);
	struct cursor addresses = data, sizes = data;
	take_bytes(&addresses, take_u64(&info));
	take_bytes(&sizes, take_u64(&info));
	program.functions.count = checked_count(&addresses, count, sizeof(u64));
	struct perfsift_bpf_function *functions =
		ARENA_ARRAY(arena, struct perfsift_bpf_function, program.functions.count);
	for (size_t i = 0; i < program.functions.count; i++)
		functions[i] = (struct perfsift_bpf_function){ take_u64(&addresses), take_u32(&sizes) };
	program.functions.items = functions;
	return program;
}

static void decode_bpf_programs(struct cursor *in, struct recording *recording)
{
	AUTO_VECTOR(struct perfsift_bpf_program) programs = { 0 };
	for (size_t left = checked_count(in, take_u32(in), 2 * sizeof(u64)); left; left--) {
		u32 info_size = take_u32(in), data_size = take_u32(in);
		take_u64(in);
		struct cursor info = take_cursor(in, info_size);
		vector_push(&programs, take_bpf_program(info, take_cursor(in, data_size), &recording->arena));
	}
	KEEP_LIST(recording, recording->metadata.bpf_programs, programs);
}

static void decode_btfs(struct cursor *in, struct recording *recording)
{
	AUTO_VECTOR(struct perfsift_btf) btfs = { 0 };
	for (size_t left = checked_count(in, take_u32(in), 2 * sizeof(u32)); left; left--) {
		u32 id = take_u32(in);
		vector_push(&btfs, (struct perfsift_btf){ id, take_byte_list(in, take_u32(in)) });
	}
	KEEP_LIST(recording, recording->metadata.btfs, btfs);
}

/* No count of CPUs is stored, so they run to the end. */
static void decode_cpu_domains(struct cursor *in, struct recording *recording)
{
	u32 version = recording->metadata.schedstat_version = take_u32(in);
	take_u32(in);
	AUTO_VECTOR(struct perfsift_cpu_domains) cpus = { 0 };
	while (cursor_left(in) >= 2 * sizeof(u32)) {
		struct perfsift_cpu_domains cpu = { .cpu = take_u32(in) };
		take_list(in, version >= 17 ? &domain_schema : &unnamed_domain_schema, take_u32(in), &cpu.domains,
			  &recording->arena);
		vector_push(&cpus, cpu);
	}
	KEEP_LIST(recording, recording->metadata.cpu_domains, cpus);
}

static void decode_simpleperf_info(struct cursor *in, struct recording *recording)
{
	AUTO_VECTOR(struct perfsift_pair) pairs = { 0 };
	while (cursor_left(in) && *in->next) {
		const char *name = take_string(in);
		vector_push(&pairs, (struct perfsift_pair){ name, take_string(in) });
	}
	KEEP_LIST(recording, recording->metadata.simpleperf_info, pairs);
}

#define THIS perfsift_metadata
#define MEMBERS(...) &(const struct schema)SCHEMA(__VA_ARGS__)
#define FEATURE(name, ...) [FEATURE_##name] = { #name, __VA_ARGS__ }
static const struct feature features[] = {
	FEATURE(TRACING_DATA, NULL, decode_tracing_data),
	FEATURE(BUILD_ID, MEMBERS(LIST(build_ids, 0, file_id_schema)), decode_build_ids),
	FEATURE(HOSTNAME, MEMBERS(HEADER_STRING(hostname))),
	FEATURE(OSRELEASE, MEMBERS(HEADER_STRING(os_release))),
	FEATURE(VERSION, MEMBERS(HEADER_STRING(perf_version))),
	FEATURE(ARCH, MEMBERS(HEADER_STRING(arch))),
	FEATURE(NRCPUS, MEMBERS(UNSIGNED(cpus_available), UNSIGNED(cpus_online))),
	FEATURE(CPUDESC, MEMBERS(HEADER_STRING(cpu_description))),
	FEATURE(CPUID, MEMBERS(HEADER_STRING(cpu_id))),
	FEATURE(TOTAL_MEM, MEMBERS(UNSIGNED(memory_kb))),
	FEATURE(CMDLINE, MEMBERS(LIST(command_line, 4, header_string_schema)), decode_command_line),
	FEATURE(EVENT_DESC, NULL, decode_descriptions),
	FEATURE(CPU_TOPOLOGY, MEMBERS(STRUCT(topology, topology_schema)), decode_topology),
	FEATURE(NUMA_TOPOLOGY, MEMBERS(LIST(numa_nodes, 4, numa_schema))),
	FEATURE(BRANCH_STACK, NULL),
	FEATURE(PMU_MAPPINGS, MEMBERS(LIST(pmus, 4, pmu_schema))),
	FEATURE(GROUP_DESC, MEMBERS(LIST(groups, 4, group_schema))),
	FEATURE(AUXTRACE, MEMBERS(LIST(aux_index, 8, aux_index_schema)), decode_aux_index),
	FEATURE(STAT, NULL),
	FEATURE(CACHE, MEMBERS(LIST(caches, 4, cache_schema)), .version_size = 4),
	FEATURE(SAMPLE_TIME, MEMBERS(UNSIGNED(first_sample_time), UNSIGNED(last_sample_time))),
	FEATURE(MEM_TOPOLOGY, MEMBERS(UNSIGNED(memory_block_size), LIST(memory_nodes, 8, memory_node_schema)),
		decode_memory_nodes, .version_size = 8),
	FEATURE(CLOCKID, MEMBERS(UNSIGNED(clock_resolution_ns))),
	FEATURE(DIR_FORMAT, MEMBERS(UNSIGNED(directory_version))),
	FEATURE(BPF_PROG_INFO, MEMBERS(LIST(bpf_programs, 4, bpf_program_schema)), decode_bpf_programs),
	FEATURE(BPF_BTF, MEMBERS(LIST(btfs, 4, btf_schema)), decode_btfs),
	FEATURE(COMPRESSED, MEMBERS(PADDING(4), UNSIGNED(compression_type), UNSIGNED(compression_level),
				    UNSIGNED(compression_ratio), UNSIGNED(compression_buffer_size))),
	FEATURE(CPU_PMU_CAPS, MEMBERS(LIST(cpu_capabilities, 4, pair_schema))),
	FEATURE(CLOCK_DATA, MEMBERS(UNSIGNED(clock_id), UNSIGNED(wall_clock_ns), UNSIGNED(reference_time)),
		.version_size = 4),
	FEATURE(HYBRID_TOPOLOGY, MEMBERS(LIST(hybrid_pmus, 4, hybrid_schema))),
	FEATURE(PMU_CAPS, MEMBERS(LIST(pmu_capabilities, 4, capabilities_schema))),
	FEATURE(CPU_DOMAIN_INFO, MEMBERS(UNSIGNED(schedstat_version), LIST(cpu_domains, 0, cpu_domains_schema)),
		decode_cpu_domains),
	FEATURE(E_MACHINE, MEMBERS(UNSIGNED(elf_machine), HEX(elf_flags))),
	FEATURE(CLN_SIZE, MEMBERS(UNSIGNED(cache_line_size))),
	FEATURE(MEMORY_RANGES, MEMBERS(LIST(memory_ranges, 4, memory_range_schema))),
	FEATURE(SIMPLEPERF_META_INFO, MEMBERS(LIST(simpleperf_info, 0, pair_schema)), decode_simpleperf_info),
};

const struct feature *feature_of(u64 id)
{
	return id < COUNT_OF(features) && features[id].name ? &features[id] : NULL;
}

static bool has_known_version(struct cursor *in, const struct feature *feature)
{
	return !feature->version_size || (feature->version_size == sizeof(u64) ? take_u64(in) : take_u32(in)) == 1;
}

void read_feature(struct recording *recording, u64 id, perfsift_bytes section, u64 offset)
{
	const struct feature *feature = feature_of(id);
	struct perfsift_metadata *metadata = &recording->metadata;
	if (id < FEATURE_LIMIT)
		metadata->features[id / 64] |= BIT(id % 64);
	if (feature && !section.count)
		return;
	if (id == FEATURE_TRACING_DATA)
		recording->tracing.offset = offset;
	/* What is decoded may point into the section, so that has to last. */
	struct cursor in = cursor_over(feature ? arena_copy(&recording->arena, section.items, section.count) : NULL,
				       feature ? section.count : 0, recording->events.swap);
	if (!feature || !has_known_version(&in, feature)) {
		recording->unknown_features++;
		return;
	}
	struct perfsift_metadata before = *metadata;
	if (feature->decode)
		feature->decode(&in, recording);
	else if (feature->schema)
		take_struct(&in, feature->schema, metadata, &recording->arena);
	if (!in.overrun)
		return;
	/* Each intact build id still guards a binary. Half of any other section would only mislead. */
	if (id != FEATURE_BUILD_ID)
		*metadata = before;
	damage_note(&recording->damage, recording->name, offset, section.count, "the %s section is malformed",
		    feature->name);
}

void describe_events(struct recording *recording)
{
	name_described_events(recording);
	read_tracing_data(recording);
}
