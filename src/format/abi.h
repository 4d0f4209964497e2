/* The numbers of the perf.data format that the oldest kernel headers we build with do not name. */
#pragma once

#include "base/common.h"

#include <linux/perf_event.h>
#include <perfsift/record.h>

enum {
	/* The magic number and the size of the header. In a pipe that is the whole header. */
	PREAMBLE_SIZE = 16,
	FILE_HEADER_SIZE = 104,
	RECORD_HEADER_SIZE = 8,
	FIRST_TOOL_RECORD = 64,
	/* simpleperf's records keep the top half of their size in `misc`. */
	FIRST_SIMPLEPERF_RECORD = 32768,
	SIMPLEPERF_TRACING_DATA = 32777,
};

/* Bits of perfsift_attr.flags. */
enum attr_flag {
	ATTR_INHERIT = 1,
	ATTR_EXCLUDE_USER = 4,
	ATTR_EXCLUDE_KERNEL = 5,
	ATTR_EXCLUDE_HV = 6,
	ATTR_FREQ = 10,
	ATTR_PRECISE_IP = 15, /* two bits */
	ATTR_SAMPLE_ID_ALL = 18,
	ATTR_EXCLUDE_HOST = 19,
	ATTR_EXCLUDE_GUEST = 20,
	ATTR_USE_CLOCKID = 25,
	ATTR_CONTEXT_SWITCH = 26,
	ATTR_DEFER_CALLCHAIN = 38,
};

static inline bool attr_has(const struct perfsift_attr *attr, enum attr_flag flag)
{
	return attr->flags >> flag & 1;
}

#define BRANCH_SAMPLE_COUNTERS BIT(19)
#define REGISTERS_HAVE_SIMD 4
#define CONTEXT_USER_DEFERRED ((u64)-640)
#define MISC_BUILD_ID_SIZE BIT(15)
#define MISC_DROPPED_BY_FILTER BIT(15)

enum feature_id {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID,
	FEATURE_HOSTNAME,
	FEATURE_OSRELEASE,
	FEATURE_VERSION,
	FEATURE_ARCH,
	FEATURE_NRCPUS,
	FEATURE_CPUDESC,
	FEATURE_CPUID,
	FEATURE_TOTAL_MEM,
	FEATURE_CMDLINE,
	FEATURE_EVENT_DESC,
	FEATURE_CPU_TOPOLOGY,
	FEATURE_NUMA_TOPOLOGY,
	FEATURE_BRANCH_STACK,
	FEATURE_PMU_MAPPINGS,
	FEATURE_GROUP_DESC,
	FEATURE_AUXTRACE,
	FEATURE_STAT,
	FEATURE_CACHE,
	FEATURE_SAMPLE_TIME,
	FEATURE_MEM_TOPOLOGY,
	FEATURE_CLOCKID,
	FEATURE_DIR_FORMAT,
	FEATURE_BPF_PROG_INFO,
	FEATURE_BPF_BTF,
	FEATURE_COMPRESSED,
	FEATURE_CPU_PMU_CAPS,
	FEATURE_CLOCK_DATA,
	FEATURE_HYBRID_TOPOLOGY,
	FEATURE_PMU_CAPS,
	FEATURE_CPU_DOMAIN_INFO,
	FEATURE_E_MACHINE,
	FEATURE_CLN_SIZE,
	FEATURE_MEMORY_RANGES,
	FEATURE_SIMPLEPERF_META_INFO = 129,
	FEATURE_LIMIT = 256,
};

static inline bool has_feature(const struct perfsift_metadata *metadata, unsigned id)
{
	return metadata->features[id / 64] >> (id % 64) & 1;
}

static inline unsigned cpu_mode_of(u16 misc)
{
	return misc & PERF_RECORD_MISC_CPUMODE_MASK;
}

static inline bool is_guest_mode(unsigned mode)
{
	return mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER;
}
