#include "process/space.h"

#include "base/map.h"

static struct mapping *copy_of(const struct mapping *mapping, struct arena *arena)
{
	struct mapping *copy = ARENA_NEW(arena, struct mapping);
	*copy = *mapping;
	return copy;
}

/* The part of `space` below `address`. The nodes along its upper edge are new. */
static struct mapping *part_below(const struct mapping *space, u64 address, struct arena *arena)
{
	struct mapping *part = NULL, **link = &part;
	while (space) {
		if (space->start >= address) {
			space = space->below;
			continue;
		}
		*link = copy_of(space, arena);
		(*link)->end = MIN(space->end, address);
		link = &(*link)->above;
		space = space->above;
	}
	*link = NULL;
	return part;
}

/* The part of `space` from `address` up. The nodes along its lower edge are new. */
static struct mapping *part_above(const struct mapping *space, u64 address, struct arena *arena)
{
	struct mapping *part = NULL, **link = &part;
	while (space) {
		if (space->end <= address) {
			space = space->above;
			continue;
		}
		*link = copy_of(space, arena);
		(*link)->start = MAX(space->start, address);
		link = &(*link)->below;
		space = space->below;
	}
	*link = NULL;
	return part;
}

/* Changes only the edges that face each other, which are new. */
static struct mapping *join(struct mapping *low, struct mapping *high)
{
	struct mapping *joined, **link = &joined;
	while (low && high) {
		if (low->priority >= high->priority) {
			*link = low;
			link = &low->above;
			low = low->above;
		} else {
			*link = high;
			link = &high->below;
			high = high->below;
		}
	}
	*link = low ? low : high;
	return joined;
}

/* A mapping that is split in two leaves nodes of equal priority; many of those would make the tree a list. */
static struct mapping *remainder_above(const struct mapping *space, u64 address, struct arena *arena)
{
	const struct mapping *split = space;
	while (split && (address <= split->start || address >= split->end))
		split = address <= split->start ? split->below : split->above;
	if (!split)
		return part_above(space, address, arena);
	struct mapping *rest = copy_of(split, arena);
	rest->start = address;
	rest->below = rest->above = NULL;
	rest->priority = (u32)hash_word(address);
	return join(rest, part_above(space, split->end, arena));
}

const struct mapping *space_map(const struct mapping *space, struct mapping mapping, struct arena *arena)
{
	if (mapping.start >= mapping.end)
		return space;
	mapping.below = mapping.above = NULL;
	mapping.priority = (u32)hash_word(mapping.start);

	struct mapping *low = join(part_below(space, mapping.start, arena), copy_of(&mapping, arena));
	return join(low, remainder_above(space, mapping.end, arena));
}

const struct mapping *space_neighbour(const struct mapping *space, u64 address, bool is_after)
{
	const struct mapping *nearest = NULL;
	for (; space; space = address < space->start ? space->below : space->above)
		nearest = (address < space->start) == is_after ? space : nearest;
	return nearest;
}
