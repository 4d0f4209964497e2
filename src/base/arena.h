/* Many small allocations with one lifetime. A zeroed arena is empty. */
#pragma once

#include "base/common.h"

struct arena {
	struct arena_chunk *chunks;
	char *next;
	size_t left;
	size_t total;
};

/* Zeroed, and aligned to 8 bytes. */
void *arena_allocate(struct arena *arena, size_t size) __attribute__((returns_nonnull));
/* A NUL follows the copy. */
void *arena_copy(struct arena *arena, const void *bytes, size_t size) __attribute__((returns_nonnull));
char *arena_format(struct arena *arena, const char *format, ...) PRINTF(2) __attribute__((returns_nonnull));
void arena_free(struct arena *arena);

/* For scratch memory: what was allocated is no longer needed, but is freed only once there is a lot of it. */
static inline void arena_recycle(struct arena *arena)
{
	if (unlikely(arena->total > KIB(256)))
		arena_free(arena);
}

static inline char *arena_string(struct arena *arena, const char *text)
{
	return arena_copy(arena, text, strlen(text));
}

#define ARENA_NEW(arena, type) ((type *)arena_allocate(arena, sizeof(type)))
#define ARENA_ARRAY(arena, type, count) ((type *)arena_allocate(arena, (count) * sizeof(type)))
