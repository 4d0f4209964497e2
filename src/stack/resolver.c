#include "stack/resolver.h"

enum { FIRST_CACHE_SIZE = 1 << 10, LAST_CACHE_SIZE = 1 << 16 };

static void resize_cache(struct resolver *resolver, size_t size)
{
	free(resolver->cache);
	resolver->cache = NEW_ARRAY(struct cached_frame, size);
	resolver->cache_mask = size - 1;
	resolver->misses = 0;
}

void resolver_init(struct resolver *resolver, struct frames *frames)
{
	resolver->frames = frames;
	resize_cache(resolver, FIRST_CACHE_SIZE);
}

void resolver_free(struct resolver *resolver)
{
	free(resolver->cache);
	map_free(&resolver->ids);
}

u32 resolver_look_up(struct resolver *resolver, struct binary *binary, u64 offset, bool is_return)
{
	struct symbol symbol = is_return ? binary_find_caller(binary, offset) : binary_find(binary, offset);
	u32 *id = map_at(&resolver->ids, frame_key(binary, symbol));
	if (!*id)
		*id = frame_id_of(resolver->frames, binary, symbol);
	/* A small recording should not pay for touching a large cache. */
	size_t size = resolver->cache_mask + 1;
	if (size < LAST_CACHE_SIZE && ++resolver->misses > size)
		resize_cache(resolver, size * 8);
	*frame_slot(resolver, binary->id, offset, is_return) = (struct cached_frame){ offset, binary->id, *id };
	return *id;
}
