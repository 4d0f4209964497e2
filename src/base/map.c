#include "base/map.h"

#include "base/memory.h"

static void grow(struct map_slots *table, size_t slot_size)
{
	struct map_slots old = *table;
	table->capacity = old.capacity ? old.capacity * 2 : 16;
	table->slots = allocate_table(table->capacity + 1, slot_size);
	for (size_t i = 0; i < old.capacity; i++) {
		const u64 *slot = (const void *)(old.slots + i * slot_size);
		if (*slot)
			memcpy(map_probe(table, slot_size, *slot), slot, slot_size);
	}
	if (old.slots)
		memcpy(table->slots + table->capacity * slot_size, old.slots + old.capacity * slot_size, slot_size);
	free(old.slots);
}

void *map_add_value(struct map_slots *table, size_t slot_size, u64 key)
{
	if (++table->count * 2 > table->capacity)
		grow(table, slot_size);
	if (!key) {
		table->has_zero = true;
		return table->slots + table->capacity * slot_size + sizeof(key);
	}
	u64 *slot = map_probe(table, slot_size, key);
	*slot = key;
	return slot + 1;
}
