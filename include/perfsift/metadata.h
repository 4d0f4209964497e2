/*
 * What a recording says about itself: its events, and the machine that it was made on.
 *
 * The library allocates these structures, and later versions may add members at the end of those that are not list
 * items. Numbers are in the host's byte order. A string that the recording lacks is NULL, and a list that it lacks is
 * empty.
 */
#ifndef PERFSIFT_METADATA_H
#define PERFSIFT_METADATA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PERFSIFT_LIST(type)        \
	struct {                   \
		type const *items; \
		size_t count;      \
	}

typedef PERFSIFT_LIST(uint8_t) perfsift_bytes;
typedef PERFSIFT_LIST(uint64_t) perfsift_words;
typedef PERFSIFT_LIST(int32_t) perfsift_ints;
typedef PERFSIFT_LIST(const char *) perfsift_strings;

struct perfsift_build_id {
	uint8_t bytes[20];
	uint8_t size; /* 0 when there is none */
};

/* The kernel's struct perf_event_attr: see perf_event_open(2). Members that the recording's is too old for are 0. */
struct perfsift_attr {
	uint32_t type;
	uint32_t size;
	uint64_t config;
	uint64_t sample_period; /* or the frequency, with the `freq` flag */
	uint64_t sample_type;
	uint64_t read_format;
	uint64_t flags; /* the bit fields, with `disabled` in bit 0 */
	uint32_t wakeup_events;
	uint32_t bp_type;
	uint64_t config1;
	uint64_t config2;
	uint64_t branch_sample_type;
	uint64_t sample_regs_user;
	uint32_t sample_stack_user;
	int32_t clockid;
	uint64_t sample_regs_intr;
	uint32_t aux_watermark;
	uint16_t sample_max_stack;
	uint32_t aux_sample_size;
	uint32_t aux_action;
	uint64_t sig_data;
	uint64_t config3;
	uint64_t config4;
	uint16_t simd_enabled;
	uint16_t simd_predicate_words;
	uint16_t simd_vector_words;
	uint32_t simd_predicates_intr;
	uint32_t simd_predicates_user;
	uint64_t simd_vectors_intr;
	uint64_t simd_vectors_user;
};

enum perfsift_field_kind { PERFSIFT_FIELD_INTEGER, PERFSIFT_FIELD_STRING, PERFSIFT_FIELD_ARRAY };

/* A field of a tracepoint's samples. perfsift_field_bytes() and perfsift_field_integer() give its value. */
struct perfsift_field {
	const char *name;
	const char *type; /* as the kernel declares it */
	enum perfsift_field_kind kind;
	uint32_t offset, size; /* in the sample's raw data */
	uint32_t element_size; /* of an array's integers, or of the only one */
	bool is_signed;
	bool is_dynamic,
		is_relative; /* it holds the place of the value: from the start of the data, or from its own end */
	bool is_swapped; /* its integers are in the other byte order */
};

struct perfsift_event {
	size_t index; /* in the recording's list of events */
	const char *name; /* never NULL: made from `attr` when the recording has none */
	struct perfsift_attr attr;
	perfsift_words ids;
	const char *unit;
	double scale;
	perfsift_ints cpus; /* empty unless the event is limited to some */
	PERFSIFT_LIST(struct perfsift_field) fields; /* of a tracepoint, if the recording has its format */
};

struct perfsift_file_id {
	int32_t pid; /* -1 for the host, else the guest's */
	struct perfsift_build_id build_id;
	const char *path;
	uint16_t cpu_mode;
};

/* An id is -1 where the CPU is offline or absent, or the recording is too old to say. */
struct perfsift_cpu {
	int32_t core;
	int32_t socket;
	int32_t die;
};

struct perfsift_topology {
	perfsift_strings sockets, dies, cores; /* the CPUs of each, as in "0-3,8" */
	PERFSIFT_LIST(struct perfsift_cpu) cpus; /* by CPU number */
};

struct perfsift_numa_node {
	uint32_t node;
	uint64_t total_kb, free_kb;
	const char *cpus;
};

struct perfsift_cache {
	uint32_t level, line_size, sets, ways;
	const char *type, *size, *cpus;
};

struct perfsift_pmu {
	uint32_t type;
	const char *name;
};

struct perfsift_hybrid_pmu {
	const char *name, *cpus;
};

struct perfsift_pair {
	const char *name, *value;
};

typedef PERFSIFT_LIST(struct perfsift_pair) perfsift_pairs;

struct perfsift_pmu_capabilities {
	perfsift_pairs capabilities;
	const char *pmu;
};

struct perfsift_group {
	const char *name;
	uint32_t leader; /* an event's index; the members follow it */
	uint32_t members;
};

struct perfsift_memory_node {
	uint64_t node;
	perfsift_words blocks; /* a bitmap */
};

struct perfsift_memory_range {
	uint64_t base, size;
	int32_t node;
	uint8_t local_region, remote_region;
};

struct perfsift_aux_index {
	uint64_t offset, size;
};

struct perfsift_bpf_function {
	uint64_t address;
	uint32_t size;
};

struct perfsift_bpf_program {
	uint32_t type, id;
	perfsift_bytes tag;
	const char *name;
	PERFSIFT_LIST(struct perfsift_bpf_function) functions;
};

struct perfsift_btf {
	uint32_t id;
	perfsift_bytes data;
};

struct perfsift_sched_domain {
	uint32_t id;
	const char *name, *mask, *cpus;
};

struct perfsift_cpu_domains {
	uint32_t cpu;
	PERFSIFT_LIST(struct perfsift_sched_domain) domains;
};

struct perfsift_metadata {
	uint64_t features[4]; /* a bit for each feature section that is present */
	const char *hostname, *os_release, *perf_version, *arch, *cpu_description, *cpu_id;
	uint32_t cpus_available, cpus_online;
	uint64_t memory_kb;
	perfsift_strings command_line;
	PERFSIFT_LIST(struct perfsift_file_id) build_ids;
	struct perfsift_topology topology;
	PERFSIFT_LIST(struct perfsift_numa_node) numa_nodes;
	PERFSIFT_LIST(struct perfsift_cache) caches;
	PERFSIFT_LIST(struct perfsift_pmu) pmus;
	PERFSIFT_LIST(struct perfsift_hybrid_pmu) hybrid_pmus;
	perfsift_pairs cpu_capabilities;
	PERFSIFT_LIST(struct perfsift_pmu_capabilities) pmu_capabilities;
	PERFSIFT_LIST(struct perfsift_group) groups;
	PERFSIFT_LIST(struct perfsift_aux_index) aux_index;
	uint64_t first_sample_time, last_sample_time;
	uint64_t memory_block_size;
	PERFSIFT_LIST(struct perfsift_memory_node) memory_nodes;
	PERFSIFT_LIST(struct perfsift_memory_range) memory_ranges;
	uint64_t clock_resolution_ns;
	uint32_t clock_id;
	uint64_t wall_clock_ns, reference_time; /* one instant: since 1970, and on the recording's clock */
	uint64_t directory_version;
	uint32_t compression_type, compression_level, compression_ratio, compression_buffer_size;
	PERFSIFT_LIST(struct perfsift_bpf_program) bpf_programs;
	PERFSIFT_LIST(struct perfsift_btf) btfs;
	uint32_t schedstat_version;
	PERFSIFT_LIST(struct perfsift_cpu_domains) cpu_domains;
	uint32_t elf_machine, elf_flags;
	uint32_t cache_line_size;
	perfsift_pairs simpleperf_info;
};

#endif
