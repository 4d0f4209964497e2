/*
 * An address space is a tree of mappings that never changes. Mapping something makes a new tree that shares all but
 * a few nodes with the old one, so a fork costs nothing, and any thread may search the space of any moment.
 * NULL is the empty space.
 */
#pragma once

#include "base/arena.h"
#include "binary/binary.h"

struct mapping {
	u64 start, end;
	u64 bias; /* an address less this is an offset in the binary */
	struct binary *binary; /* NULL where something was unmapped */
	struct mapping *below, *above;
	u32 priority; /* no lower than its children's, which keeps the tree shallow */
	bool is_code;
};

/* `space` with `mapping` in place of whatever was there. Its links and its priority are ignored. */
const struct mapping *space_map(const struct mapping *space, struct mapping mapping, struct arena *arena);

static inline const struct mapping *space_find(const struct mapping *space, u64 address)
{
	while (space && (address < space->start || address >= space->end))
		space = address < space->start ? space->below : space->above;
	return space && space->binary ? space : NULL;
}

/* The last mapping that starts at or before the address, and the first that starts after it; or NULL. */
const struct mapping *space_neighbour(const struct mapping *space, u64 address, bool is_after);
