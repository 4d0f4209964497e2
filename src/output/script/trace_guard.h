/*
 * libtraceevent trusts formats and samples: it divides by what they say, and reads as far as they say. These checks
 * let through only what it can print from a padded copy of the sample without harm.
 */
#pragma once

#include "base/vector.h"

#include <event-parse.h>

/* The size of that copy. */
#define GUARDED_SIZE MIB(1)
enum { DEEPEST_EXPRESSION = 200 };

/* Starts zeroed. */
struct trace_guard {
	VECTOR(struct tep_format_field *) lengths; /* the fields that say how much to print */
	bool uses_common_fields;
};

bool guard_format(const struct tep_event *event, struct trace_guard *guard);
bool guard_sample(const struct trace_guard *guard, const void *padded);
