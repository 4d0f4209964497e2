/* Gives each distinct run of bytes a small number, counting from 0, and one lasting copy. A zeroed table is empty. */
#pragma once

#include "base/arena.h"
#include "base/vector.h"

struct interned {
	const void *bytes; /* aligned to 8, with a NUL after it */
	u32 size;
	u32 hash;
};

struct interner {
	VECTOR(struct interned) entries;
	struct intern_slot *slots;
	size_t capacity;
	struct arena arena;
};

#define NOT_INTERNED UINT32_MAX

/* The same on every machine and in every version. */
u64 hash_bytes(const void *bytes, size_t size);
u32 intern(struct interner *table, const void *bytes, size_t size);
/* Likewise for many, which is faster. It sets their hashes. */
void intern_all(struct interner *table, struct interned *keys, size_t count, u32 *ids);
u32 intern_find(const struct interner *table, const void *bytes, size_t size);
void interner_free(struct interner *table);

static inline const void *interned_bytes(const struct interner *table, u32 id)
{
	return table->entries.items[id].bytes;
}

/* Equal bytes get the same pointer. */
static inline const char *intern_copy(struct interner *table, const void *bytes, size_t size)
{
	return interned_bytes(table, intern(table, bytes, size));
}

static inline const char *intern_string(struct interner *table, const char *text)
{
	return intern_copy(table, text, strlen(text));
}
