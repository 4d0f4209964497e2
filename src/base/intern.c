#include "base/intern.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

struct intern_slot {
	u32 hash;
	u32 id_plus_one;
};

u64 hash_bytes(const void *bytes, size_t size)
{
	return XXH3_64bits(bytes, size);
}

static struct intern_slot *probe(const struct interner *table, const void *bytes, size_t size, u32 hash)
{
	size_t mask = table->capacity - 1;
	for (size_t i = hash & mask;; i = (i + 1) & mask) {
		struct intern_slot *slot = &table->slots[i];
		if (!slot->id_plus_one)
			return slot;
		if (slot->hash != hash)
			continue;
		const struct interned *entry = &table->entries.items[slot->id_plus_one - 1];
		if (entry->size == size && (!size || memcmp(entry->bytes, bytes, size) == 0))
			return slot;
	}
}

static void grow(struct interner *table)
{
	free(table->slots);
	table->capacity = table->capacity ? table->capacity * 4 : 64;
	table->slots = allocate_table(table->capacity, sizeof(*table->slots));
	size_t mask = table->capacity - 1;
	for (u32 id = 0; id < table->entries.count; id++) {
		u32 hash = table->entries.items[id].hash;
		size_t i = hash & mask;
		while (table->slots[i].id_plus_one)
			i = (i + 1) & mask;
		table->slots[i] = (struct intern_slot){ hash, id + 1 };
	}
}

ALWAYS_INLINE u32 intern_hashed(struct interner *table, const void *bytes, size_t size, u32 hash)
{
	if (unlikely(table->entries.count * 2 >= table->capacity))
		grow(table);
	struct intern_slot *slot = probe(table, bytes, size, hash);
	if (!slot->id_plus_one) {
		vector_push(&table->entries, (struct interned){ arena_copy(&table->arena, bytes, size), size, hash });
		*slot = (struct intern_slot){ hash, table->entries.count };
	}
	return slot->id_plus_one - 1;
}

u32 intern(struct interner *table, const void *bytes, size_t size)
{
	return intern_hashed(table, bytes, size, (u32)hash_bytes(bytes, size));
}

/* What the first slot for that hash leads to, which is nearly always the right entry; or NULL. */
ALWAYS_INLINE const struct interned *likely_entry(const struct interner *table, u32 hash)
{
	const struct intern_slot *slot = &table->slots[hash & (table->capacity - 1)];
	return slot->id_plus_one ? &table->entries.items[slot->id_plus_one - 1] : NULL;
}

/* A lookup is three loads that each wait for the last, so those of later keys are begun early, one step at a time. */
void intern_all(struct interner *table, struct interned *keys, size_t count, u32 *ids)
{
	enum { STEP = 6 };
	for (size_t i = 0; i < count; i++)
		keys[i].hash = (u32)hash_bytes(keys[i].bytes, keys[i].size);
	for (size_t i = 0; i < count; i++) {
		ids[i] = intern_hashed(table, keys[i].bytes, keys[i].size, keys[i].hash);
		if (i + 3 * STEP >= count)
			continue;
		__builtin_prefetch(&table->slots[keys[i + 3 * STEP].hash & (table->capacity - 1)]);
		__builtin_prefetch(likely_entry(table, keys[i + 2 * STEP].hash));
		const struct interned *entry = likely_entry(table, keys[i + STEP].hash);
		__builtin_prefetch(entry ? entry->bytes : NULL);
	}
}

u32 intern_find(const struct interner *table, const void *bytes, size_t size)
{
	if (!table->capacity)
		return NOT_INTERNED;
	return probe(table, bytes, size, (u32)hash_bytes(bytes, size))->id_plus_one - 1;
}

void interner_free(struct interner *table)
{
	vector_free(&table->entries);
	free(table->slots);
	arena_free(&table->arena);
	*table = (struct interner){ 0 };
}
