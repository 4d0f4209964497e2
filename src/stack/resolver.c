#include "stack/resolver.h"

#define WINDOW_SIZE BIT(WINDOW_BITS)
#define PIECE_SIZE ((i16)BIT(PIECE_BITS))

void resolver_init(struct resolver *resolver, struct frames *frames)
{
	resolver->frames = frames;
	vector_extend_to(&resolver->pieces, 1);
}

void resolver_free(struct resolver *resolver)
{
	vector_free(&resolver->pieces);
	interner_free(&resolver->directory_keys);
	vector_free(&resolver->directories);
	map_free(&resolver->whole_pieces);
	map_free(&resolver->leftovers);
	arena_free(&resolver->arena);
}

static struct directory *directory_of(struct resolver *resolver, const struct binary *binary, u64 offset)
{
	u32 id = intern(&resolver->directory_keys, (u64[]){ binary->id, offset >> WINDOW_BITS }, 2 * sizeof(u64));
	if (id == resolver->directories.count) {
		vector_push(&resolver->directories, ARENA_NEW(&resolver->arena, struct directory));
		resolver->directories.items[id]->id = id;
	}
	return resolver->directories.items[id];
}

const struct window *resolver_open_window(struct resolver *resolver, const struct view *view, struct call call)
{
	const struct mapping *space = space_of(view, call), *mapping = space_find(space, call.address);
	if (!mapping && call.kind == CALL_ENTRY)
		mapping = space_find(space = view->before_exec, call.address);
	if (!mapping)
		return NULL;
	u64 offset = call.address - mapping->bias, into = offset % WINDOW_SIZE;
	u64 back = MIN(into, call.address - mapping->start),
	    ahead = MIN(WINDOW_SIZE - into, mapping->end - call.address);
	struct window *window = window_slot(resolver, space, call.address);
	*window = (struct window){ .space = space,
				   .start = call.address - back,
				   .size = back + ahead,
				   .skipped = into - back,
				   .directory = directory_of(resolver, mapping->binary, offset),
				   .mapping = mapping };
	return window;
}

static u32 new_piece(struct resolver *resolver)
{
	vector_extend_to(&resolver->pieces, resolver->pieces.count + 1);
	return resolver->pieces.count - 1;
}

/* Lists `frame` in the piece that `slot` leads to, for as far around `at` as the probe says. False if it is full. */
static bool list_in_piece(struct resolver *resolver, u32 *slot, i16 at, const struct probe *probe, u32 frame)
{
	/* -1 says that the function began before the piece did. */
	i16 first = (i16)(at - (i16)MIN(probe->back, (u64)at + 1));
	i16 end = (i16)(at + 1 + (i16)MIN(probe->ahead, (u64)(PIECE_SIZE - at - 1)));
	if (!*slot && first < 0 && end == PIECE_SIZE) {
		u32 *shared = map_at(&resolver->whole_pieces, frame);
		*slot = *shared = *shared ? *shared : new_piece(resolver);
	} else if (!*slot) {
		*slot = new_piece(resolver);
	}
	struct piece *piece = &resolver->pieces.items[*slot];
	for (int way = 0; way < PIECE_WAYS; way++) {
		if (!piece->end[way]) {
			piece->first[way] = first;
			piece->end[way] = end;
			piece->frames[way] = frame;
			return true;
		}
		/* No two may hold the same offset. */
		if (MAX(first, 0) < piece->end[way] && MAX(piece->first[way], 0) < end)
			return piece->first[way] == first && piece->end[way] == end;
	}
	return false;
}

u32 resolver_look_up(struct resolver *resolver, const struct window *window, struct call call)
{
	struct binary *binary = window->mapping->binary;
	u64 offset = call.address - window->mapping->bias;
	bool is_return = call.kind == CALL_RETURN;
	u64 key = place_key(window, call.address) << 1 | is_return;
	const u32 *known = map_find(&resolver->leftovers, key);
	if (known)
		return *known;
	struct probe probe = probe_at(offset);
	struct symbol symbol = binary_find(binary, &probe);
	bool is_on_edge = is_return && !probe.back;
	u32 frame = frame_id_of(resolver->frames, binary, is_on_edge ? binary_find_caller(binary, offset) : symbol);
	u32 *slot = &window->directory->pieces[offset % WINDOW_SIZE >> PIECE_BITS];
	if (is_on_edge || !list_in_piece(resolver, slot, (i16)(offset % PIECE_SIZE), &probe, frame))
		*map_at(&resolver->leftovers, key) = frame;
	return frame;
}
