/* perf_event_attr: how an event was set up. */
#pragma once

#include "format/schema.h"

enum { SMALLEST_ATTR_SIZE = PERF_ATTR_SIZE_VER0 };

extern const struct schema attr_schema;

/* Decodes an attr that is stored in `size` bytes, whether that is fewer or more than we know. */
struct perfsift_attr take_attr(struct cursor *in, size_t size);
/* The name that perf gives an event whose recording has none. */
const char *attr_default_name(const struct perfsift_attr *attr, struct arena *arena);

static inline bool attr_is_dummy(const struct perfsift_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_DUMMY;
}
