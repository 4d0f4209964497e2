#include "base/arena.h"

#include "base/memory.h"

struct arena_chunk {
	struct arena_chunk *older;
	char bytes[];
};

static void add_chunk(struct arena *arena, size_t needed)
{
	size_t size = MAX(needed, arena->total < MIB(8) ? MIN(arena->total + KIB(1), MIB(1)) : MIB(8));
	struct arena_chunk *chunk = allocate(1, sizeof(*chunk) + size);
	chunk->older = arena->chunks;
	*arena = (struct arena){ .chunks = chunk, .next = chunk->bytes, .left = size, .total = arena->total + size };
}

void *arena_allocate(struct arena *arena, size_t size)
{
	size = round_up(size, 8);
	if (size >= arena->left)
		add_chunk(arena, size);
	char *memory = arena->next;
	arena->next += size;
	arena->left -= size;
	return memory;
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
	void *copy = arena_allocate(arena, size + 1);
	return size ? memcpy(copy, bytes, size) : copy;
}

char *arena_format(struct arena *arena, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *text = format_string_v(format, arguments);
	va_end(arguments);
	return arena_string(arena, text);
}

void arena_free(struct arena *arena)
{
	for (struct arena_chunk *chunk = arena->chunks, *older; chunk; chunk = older) {
		older = chunk->older;
		free(chunk);
	}
	*arena = (struct arena){ 0 };
}
