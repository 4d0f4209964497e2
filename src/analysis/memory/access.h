/* One sampled load, store or page fault, and its names. */
#pragma once

#include "analysis/breakdown.h"

enum memory_key {
	MEMORY_OPERATION = SITE_KEYS,
	MEMORY_LEVEL,
	MEMORY_SNOOP,
	MEMORY_TLB,
	MEMORY_LOCKED,
	MEMORY_LOCALITY,
	MEMORY_NODE,
	MEMORY_LATENCY,
	MEMORY_VARIABLE,
	MEMORY_OBJECT,
	MEMORY_ADDRESS,
	MEMORY_PAGE,
	MEMORY_CACHE_LINE,
	MEMORY_KEYS
};

extern const struct breakdown_key memory_keys[MEMORY_KEYS];

/* With -d, a sample of any event has room for an address. */
bool is_access(const struct perfsift_record *record);
/* For the worker's sample. Addresses of two processes have two names, even if those read the same. */
u32 name_of_access(struct namer *namer, unsigned key);

static inline bool has_latency(const struct perfsift_event *event)
{
	return event->attr.sample_type & (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT) &&
	       event->attr.type != PERF_TYPE_SOFTWARE;
}

/* What its share goes by. */
static inline u64 cost_of_access(const struct perfsift_record *record)
{
	return has_latency(record->event) ? MAX(record->sample.weight, 1) : record->sample.period;
}
