/* Frames in more detail: with their source lines, and with the functions that were inlined at their addresses. */
#pragma once

#include "binary/debug_info.h"
#include "stack/resolver.h"

enum source_detail { WITH_LINES = 1, WITH_INLINES = 2 };

/* One worker's. Starts zeroed but for `resolver`. */
struct sources {
	struct resolver *resolver;
	MAP(u32) frames; /* by place_key(), kind of call and details */
	struct source_chain found;
};

/* The innermost frame at the call, from which `caller` leads outward. `details` has some `enum source_detail`. */
u32 detailed_frame_of(struct sources *sources, const struct view *view, struct call call, unsigned details);
void sources_free(struct sources *sources);
