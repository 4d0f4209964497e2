/*
 * The records of a recording, decoded. Members mean what they do in perf_event_open(2), and are in the host's byte
 * order. Later versions may add record types, and members at the end of structures that are not list items.
 */
#ifndef PERFSIFT_RECORD_H
#define PERFSIFT_RECORD_H

#include <perfsift/metadata.h>

enum perfsift_record_type {
	PERFSIFT_MMAP = 1,
	PERFSIFT_LOST = 2,
	PERFSIFT_COMM = 3,
	PERFSIFT_EXIT = 4,
	PERFSIFT_THROTTLE = 5,
	PERFSIFT_UNTHROTTLE = 6,
	PERFSIFT_FORK = 7,
	PERFSIFT_READ = 8,
	PERFSIFT_SAMPLE = 9,
	PERFSIFT_MMAP2 = 10,
	PERFSIFT_AUX = 11,
	PERFSIFT_ITRACE_START = 12,
	PERFSIFT_LOST_SAMPLES = 13,
	PERFSIFT_SWITCH = 14,
	PERFSIFT_SWITCH_CPU_WIDE = 15,
	PERFSIFT_NAMESPACES = 16,
	PERFSIFT_KSYMBOL = 17,
	PERFSIFT_BPF_EVENT = 18,
	PERFSIFT_CGROUP = 19,
	PERFSIFT_TEXT_POKE = 20,
	PERFSIFT_AUX_OUTPUT_HW_ID = 21,
	PERFSIFT_CALLCHAIN_DEFERRED = 22,
	/* Written by perf rather than by the kernel. */
	PERFSIFT_ATTR = 64,
	PERFSIFT_EVENT_TYPE = 65,
	PERFSIFT_TRACING_DATA = 66,
	PERFSIFT_BUILD_ID = 67,
	PERFSIFT_FINISHED_ROUND = 68,
	PERFSIFT_ID_INDEX = 69,
	PERFSIFT_AUXTRACE_INFO = 70,
	PERFSIFT_AUXTRACE = 71,
	PERFSIFT_AUXTRACE_ERROR = 72,
	PERFSIFT_THREAD_MAP = 73,
	PERFSIFT_CPU_MAP = 74,
	PERFSIFT_STAT_CONFIG = 75,
	PERFSIFT_STAT = 76,
	PERFSIFT_STAT_ROUND = 77,
	PERFSIFT_EVENT_UPDATE = 78,
	PERFSIFT_TIME_CONV = 79,
	PERFSIFT_FEATURE = 80,
	PERFSIFT_COMPRESSED = 81,
	PERFSIFT_FINISHED_INIT = 82,
	PERFSIFT_COMPRESSED2 = 83,
	PERFSIFT_BPF_METADATA = 84,
	PERFSIFT_SCHEDSTAT_CPU = 85,
	PERFSIFT_SCHEDSTAT_DOMAIN = 86,
};

struct perfsift_counter {
	uint64_t value, id, lost;
};

struct perfsift_counters {
	uint64_t time_enabled, time_running;
	PERFSIFT_LIST(struct perfsift_counter) values;
};

struct perfsift_branch {
	uint64_t from, to;
	uint64_t flags; /* the bit fields of struct perf_branch_entry, with `mispred` in bit 0 */
};

struct perfsift_registers {
	uint64_t abi; /* 0 when there are none */
	perfsift_words values; /* one for each bit of the attr's mask, from the lowest */
	uint64_t vector_words, predicate_words; /* of each SIMD register */
	perfsift_words vectors, predicates;
};

/* What kind of branch a sample from a hardware trace is at. The bits are those of perf's `flags` field. */
enum perfsift_branch_flag {
	PERFSIFT_BRANCH = 1 << 0,
	PERFSIFT_CALL = 1 << 1,
	PERFSIFT_RETURN = 1 << 2,
	PERFSIFT_CONDITIONAL = 1 << 3,
	PERFSIFT_SYSCALL = 1 << 4,
	PERFSIFT_ASYNC = 1 << 5,
	PERFSIFT_INTERRUPT = 1 << 6,
	PERFSIFT_TX_ABORT = 1 << 7,
	PERFSIFT_TRACE_BEGIN = 1 << 8,
	PERFSIFT_TRACE_END = 1 << 9,
	PERFSIFT_IN_TX = 1 << 10,
	PERFSIFT_VM_ENTRY = 1 << 11,
	PERFSIFT_VM_EXIT = 1 << 12,
};

/* Members that the event's sample_type lacks are 0, except `period`, which is then the attr's. */
struct perfsift_sample {
	uint64_t ip, addr, period;
	perfsift_words callchain; /* with its PERF_CONTEXT_ markers */
	struct perfsift_counters counters;
	perfsift_bytes raw;
	uint64_t branch_index;
	PERFSIFT_LIST(struct perfsift_branch) branches;
	perfsift_words branch_counters;
	struct perfsift_registers user_registers, intr_registers;
	perfsift_bytes user_stack; /* only the part that holds data */
	uint64_t user_stack_capacity;
	uint64_t weight;
	uint16_t weight2, weight3;
	uint64_t data_src, transaction, phys_addr, cgroup, data_page_size, code_page_size;
	perfsift_bytes aux;
	uint32_t flags; /* perfsift_branch_flag bits */
};

/* MMAP and MMAP2. The file is known by its build id or by its inode; MMAP has neither. */
struct perfsift_mmap {
	int32_t pid, tid;
	uint64_t start, size, file_offset;
	uint32_t device_major, device_minor;
	uint64_t inode, generation;
	struct perfsift_build_id build_id;
	uint32_t prot, flags;
	const char *path;
};

/* LOST and LOST_SAMPLES. */
struct perfsift_lost {
	uint64_t id, count;
};

struct perfsift_comm {
	int32_t pid, tid;
	const char *name;
};

/* FORK and EXIT. */
struct perfsift_task {
	int32_t pid, parent_pid, tid, parent_tid;
	uint64_t time;
};

/* THROTTLE and UNTHROTTLE. */
struct perfsift_throttle {
	uint64_t time, id, stream_id;
};

struct perfsift_read {
	int32_t pid, tid;
	struct perfsift_counters counters;
};

struct perfsift_aux {
	uint64_t offset, size, flags;
};

/* ITRACE_START, and the other side of a SWITCH_CPU_WIDE. */
struct perfsift_thread_id {
	int32_t pid, tid;
};

struct perfsift_namespace {
	uint64_t device, inode;
};

struct perfsift_namespaces {
	int32_t pid, tid;
	PERFSIFT_LIST(struct perfsift_namespace) links; /* net, uts, ipc, pid, user, mnt, cgroup */
};

struct perfsift_ksymbol {
	uint64_t address;
	uint32_t size;
	uint16_t type, flags;
	const char *name;
};

struct perfsift_bpf_event {
	uint16_t type, flags;
	uint32_t id;
	perfsift_bytes tag;
};

struct perfsift_cgroup {
	uint64_t id;
	const char *path;
};

struct perfsift_text_poke {
	uint64_t address;
	perfsift_bytes old_bytes, new_bytes;
};

struct perfsift_deferred {
	uint64_t cookie;
	perfsift_words callchain;
};

struct perfsift_attr_record {
	struct perfsift_attr attr;
	perfsift_words ids;
};

struct perfsift_event_type {
	uint64_t config;
	const char *name;
};

struct perfsift_id_entry {
	uint64_t id, index;
	int64_t cpu, tid, guest_pid, vcpu;
};

struct perfsift_auxtrace_info {
	uint32_t type;
	perfsift_words values;
};

struct perfsift_auxtrace {
	uint64_t size, offset, reference;
	uint32_t index;
	int32_t tid, cpu;
	perfsift_bytes data;
};

struct perfsift_auxtrace_error {
	uint32_t type, code;
	int32_t cpu, pid, tid;
	uint64_t ip, time;
	const char *message;
	int32_t guest_pid, vcpu;
};

struct perfsift_named_thread {
	int64_t tid;
	const char *name;
};

struct perfsift_stat_setting {
	uint64_t tag, value;
};

struct perfsift_stat {
	uint64_t id;
	uint32_t cpu_index, thread_index; /* into the CPU_MAP and THREAD_MAP records */
	uint64_t value, time_enabled, time_running;
};

struct perfsift_stat_round {
	uint64_t type, time;
};

enum perfsift_update_kind { PERFSIFT_UPDATE_UNIT, PERFSIFT_UPDATE_SCALE, PERFSIFT_UPDATE_NAME, PERFSIFT_UPDATE_CPUS };

/* Only the member that `kind` names is set. */
struct perfsift_event_update {
	uint64_t kind, id;
	const char *unit;
	double scale;
	const char *name;
	perfsift_ints cpus;
};

struct perfsift_time_conv {
	uint64_t shift, multiplier, zero, cycles, mask;
	uint8_t has_zero, is_short;
};

struct perfsift_feature {
	uint64_t id;
	perfsift_bytes data;
};

struct perfsift_bpf_metadata {
	const char *program;
	perfsift_pairs entries;
};

struct perfsift_schedstat_cpu {
	uint64_t time;
	uint32_t cpu;
	uint16_t version;
	uint32_t yields, schedules, went_idle, wakeups, local_wakeups;
	uint64_t run_time, wait_time, slices;
};

struct perfsift_schedstat_domain {
	uint64_t time;
	uint32_t cpu;
	uint16_t version, domain;
	PERFSIFT_LIST(uint32_t) counters; /* as in /proc/schedstat of that version */
};

struct perfsift_record {
	uint32_t type; /* a perfsift_record_type, or a type that this version does not know */
	uint16_t misc;
	uint64_t offset; /* in the file; inside a compressed record, that record's */
	perfsift_bytes bytes; /* as stored, in the recording's byte order */
	const struct perfsift_event *event; /* NULL for records that perf wrote */
	/* From the sample, or from another record's sample_id. What is absent is -1 in the first three, else 0. */
	int32_t pid, tid, cpu;
	uint64_t time, id, stream_id;
	union {
		struct perfsift_sample sample;
		struct perfsift_mmap mmap;
		struct perfsift_lost lost;
		struct perfsift_comm comm;
		struct perfsift_task task;
		struct perfsift_throttle throttle;
		struct perfsift_read read;
		struct perfsift_aux aux;
		struct perfsift_thread_id thread;
		struct perfsift_namespaces namespaces;
		struct perfsift_ksymbol ksymbol;
		struct perfsift_bpf_event bpf_event;
		struct perfsift_cgroup cgroup;
		struct perfsift_text_poke text_poke;
		uint64_t hardware_id;
		struct perfsift_deferred deferred;
		struct perfsift_attr_record attr;
		struct perfsift_event_type event_type;
		struct perfsift_file_id build_id;
		PERFSIFT_LIST(struct perfsift_id_entry) id_index;
		struct perfsift_auxtrace_info auxtrace_info;
		struct perfsift_auxtrace auxtrace;
		struct perfsift_auxtrace_error auxtrace_error;
		PERFSIFT_LIST(struct perfsift_named_thread) thread_map;
		perfsift_ints cpu_map;
		PERFSIFT_LIST(struct perfsift_stat_setting) stat_config;
		struct perfsift_stat stat;
		struct perfsift_stat_round stat_round;
		struct perfsift_event_update event_update;
		struct perfsift_time_conv time_conv;
		struct perfsift_feature feature;
		struct perfsift_bpf_metadata bpf_metadata;
		struct perfsift_schedstat_cpu schedstat_cpu;
		struct perfsift_schedstat_domain schedstat_domain;
		perfsift_bytes data; /* TRACING_DATA, COMPRESSED, COMPRESSED2 and unknown types */
	};
};

#endif
