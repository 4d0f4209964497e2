/* Frames in more detail: with their source lines, and with the functions that were inlined at their addresses. */
#pragma once

#include "binary/debug_info.h"
#include "stack/resolver.h"

/* One worker's. Starts zeroed but for `resolver`. */
struct sources {
	struct resolver *resolver;
	MAP(u32) frames; /* by place_key(), kind of call and details */
	struct source_chain found;
	VECTOR(struct promise {
		u64 key; /* in `frames` */
		struct image *image;
		u64 address;
		u32 function;
		unsigned details;
		u32 frame; /* once it is kept */
	}) promises;
	size_t kept_promises;
};

/* The innermost frame at the call, from which `caller` leads outward. `details` has some `enum source_detail`. */
u32 detailed_frame_of(struct sources *sources, const struct view *view, struct call call, unsigned details);
/*
 * Likewise, but while another thread reads the binary's DWARF, which can take as long as all else, it gives a number
 * with this bit, and does not wait.
 */
#define PROMISED (UINT32_C(1) << 31)
u32 frame_or_promise(struct sources *sources, const struct view *view, struct call call, unsigned details);
/* Finds the promised frames: all of them, or those that need no waiting. */
void keep_promises(struct sources *sources, bool waits);
void sources_free(struct sources *sources);

/* For what frame_or_promise() gave, once all promises are kept. */
static inline u32 final_frame(const struct sources *sources, u32 id)
{
	return unlikely(id & PROMISED) ? sources->promises.items[id & ~PROMISED].frame : id;
}

static inline u64 source_key(const struct window *window, struct call call, unsigned details)
{
	return (place_key(window, call.address) << 2 | details) << 1 | (call.kind == CALL_RETURN);
}

/* A hint, which does no harm if the view is another thread's. */
ALWAYS_INLINE void prefetch_frame(struct sources *sources, const struct view *view, struct call call, unsigned details)
{
	const struct window *window = window_slot(sources->resolver, space_of(view, call), call.address);
	if (call.address - window->start >= window->size)
		return;
	__builtin_prefetch(piece_at(sources->resolver, window, call.address));
	if (details && !window->directory->has_no_source)
		map_prefetch(&sources->frames, source_key(window, call, details));
}
