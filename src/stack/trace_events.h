/* The events that the samples made from a hardware trace belong to. */
#pragma once

#include "stack/itrace.h"

/* The type that perf gives the events that exist only in traces. */
#define TYPE_SYNTHETIC (UINT32_C(1) << 31)

/* Fills `made`, by kind. */
struct error *add_trace_events(struct recording *recording, const struct itrace *itrace,
			       const struct event *made[PT_KINDS]);

static inline bool is_branch_event(const struct perfsift_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE && attr->config == PERF_COUNT_HW_BRANCH_INSTRUCTIONS &&
	       attr->sample_period == 1 && !attr_has(attr, ATTR_FREQ);
}

/* By the config of a TYPE_SYNTHETIC event, as perf numbers them. */
enum pt_kind kind_of_synthetic(u64 config);
