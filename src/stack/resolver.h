/*
 * From an address to its frame, for one worker. Two small caches make that a few loads: one of mappings, by address
 * space and address; and one of frames, by binary and offset, which serves every process that maps the binary.
 */
#pragma once

#include "process/view.h"
#include "stack/calls.h"
#include "stack/frames.h"

enum { MAPPING_CACHE_BITS = 10 };

struct cached_mapping {
	const struct mapping *space;
	const struct mapping *mapping;
};

struct cached_frame {
	u64 offset;
	u32 binary_id;
	u32 frame;
};

struct resolver {
	struct frames *frames;
	struct cached_mapping mappings[1 << MAPPING_CACHE_BITS];
	struct cached_frame *cache; /* return addresses use the odd slots */
	size_t cache_mask;
	size_t misses;
	MAP(u32) ids; /* spares the lock of `frames` */
};

/* The resolver starts zeroed. */
void resolver_init(struct resolver *resolver, struct frames *frames);
void resolver_free(struct resolver *resolver);
u32 resolver_look_up(struct resolver *resolver, struct binary *binary, u64 offset, bool is_return);

ALWAYS_INLINE const struct mapping *cached_space_find(struct resolver *resolver, const struct mapping *space, u64 address)
{
	u64 hash = ((address >> 16) + (uintptr_t)space) * UINT64_C(0x9e3779b97f4a7c15);
	struct cached_mapping *slot = &resolver->mappings[hash >> (64 - MAPPING_CACHE_BITS)];
	const struct mapping *mapping = slot->mapping;
	if (likely(mapping && slot->space == space && address - mapping->start < mapping->end - mapping->start))
		return mapping;
	mapping = space_find(space, address);
	if (mapping)
		*slot = (struct cached_mapping){ space, mapping };
	return mapping;
}

/* NULL if nothing was mapped there. */
ALWAYS_INLINE const struct mapping *mapping_of(struct resolver *resolver, const struct view *view, struct call call)
{
	const struct mapping *space = call.mode == PERF_RECORD_MISC_USER   ? view->user :
				      call.mode == PERF_RECORD_MISC_KERNEL ? view->kernel :
									     NULL;
	const struct mapping *mapping = cached_space_find(resolver, space, call.address);
	return likely(mapping) || call.kind != CALL_ENTRY ? mapping : space_find(view->before_exec, call.address);
}

ALWAYS_INLINE struct cached_frame *frame_slot(const struct resolver *resolver, u32 binary_id, u64 offset, bool is_return)
{
	u64 hash = (offset + ((u64)binary_id << 28)) * UINT64_C(0x9e3779b97f4a7c15);
	return &resolver->cache[(hash >> 40 << 1 | is_return) & resolver->cache_mask];
}

/* `mapping` is what mapping_of() gave for `call`. */
ALWAYS_INLINE u32 frame_in(struct resolver *resolver, const struct mapping *mapping, struct call call)
{
	if (unlikely(!mapping))
		return unmapped_frame_id(call.mode);
	u64 offset = call.address - mapping->bias;
	const struct cached_frame *slot = frame_slot(resolver, mapping->binary_id, offset, call.kind == CALL_RETURN);
	if (likely(slot->offset == offset && slot->binary_id == mapping->binary_id))
		return slot->frame;
	return resolver_look_up(resolver, mapping->binary, offset, call.kind == CALL_RETURN);
}

ALWAYS_INLINE u32 frame_of(struct resolver *resolver, const struct view *view, struct call call)
{
	return frame_in(resolver, mapping_of(resolver, view, call), call);
}
