/* An open-addressing hash map from u64 to any type. A zeroed map is empty. */
#pragma once

#include "base/common.h"

/* A slot is its key and then its value. Key 0 marks an empty slot, so that key lives apart, after the last slot. */
struct map_slots {
	char *slots;
	size_t capacity;
	size_t count;
	bool has_zero;
};

#define MAP(type)                       \
	union {                         \
		struct map_slots table; \
		struct {                \
			u64 key;        \
			type value;     \
		} * slots;              \
	}

static inline u64 hash_word(u64 word)
{
	word *= GOLDEN_RATIO;
	word ^= word >> 32;
	return (word * UINT64_C(0xd6e8feb86659fd93)) >> 32;
}

ALWAYS_INLINE u64 *map_probe(const struct map_slots *table, size_t slot_size, u64 key)
{
	size_t mask = table->capacity - 1;
	for (size_t i = hash_word(key) & mask;; i = (i + 1) & mask) {
		u64 *slot = (u64 *)(void *)(table->slots + i * slot_size);
		if (*slot == key || !*slot)
			return slot;
	}
}

ALWAYS_INLINE void *map_find_value(const struct map_slots *table, size_t slot_size, u64 key)
{
	if (unlikely(!table->count))
		return NULL;
	if (unlikely(!key))
		return table->has_zero ? table->slots + table->capacity * slot_size + sizeof(key) : NULL;
	u64 *slot = map_probe(table, slot_size, key);
	return *slot ? slot + 1 : NULL;
}

void *map_add_value(struct map_slots *table, size_t slot_size, u64 key) __attribute__((returns_nonnull));

ALWAYS_INLINE void *map_value_at(struct map_slots *table, size_t slot_size, u64 key)
{
	void *value = map_find_value(table, slot_size, key);
	return likely(value) ? value : map_add_value(table, slot_size, key);
}

/* The value of `key`, or NULL. Any pointer to a value lasts until the next key is added. */
#define map_find(map, key) \
	((__typeof__((map)->slots->value) *)map_find_value(&(map)->table, sizeof(*(map)->slots), key))
/* The value of `key`, which starts zeroed. */
#define map_at(map, key) ((__typeof__((map)->slots->value) *)map_value_at(&(map)->table, sizeof(*(map)->slots), key))
#define map_prefetch(map, key) \
	((map)->slots ? __builtin_prefetch(&(map)->slots[hash_word(key) & ((map)->table.capacity - 1)]) : (void)0)
#define map_count(map) ((map)->table.count)
#define map_free(map) (free((map)->table.slots), (void)((map)->table = (struct map_slots){ 0 }))

/* `slot` points at each `key` and `value`, in no useful order. */
#define FOR_EACH_SLOT(slot, map)                                                                  \
	for (__auto_type slot = (map)->slots;                                                     \
	     slot && slot < (map)->slots + (map)->table.capacity + (map)->table.has_zero; slot++) \
		if (slot->key || slot == (map)->slots + (map)->table.capacity)
