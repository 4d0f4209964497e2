/* Growable arrays of any type. A zeroed vector is empty. */
#pragma once

#include "base/memory.h"

#define VECTOR(type)                    \
	struct {                        \
		type *items;            \
		size_t count, capacity; \
	}

static inline void *vector_make_room(void *items, size_t *capacity, size_t needed, size_t item_size)
{
	if (likely(items && needed <= *capacity))
		return items;
	*capacity = MAX(needed, *capacity * 2 + 8);
	return reallocate(items, *capacity, item_size);
}

#define vector_reserve(vector, needed) \
	((vector)->items = vector_make_room((vector)->items, &(vector)->capacity, needed, sizeof(*(vector)->items)))

#define vector_push(vector, ...)                                                                        \
	(vector_reserve(vector, (vector)->count + 1), (vector)->items[(vector)->count] = (__VA_ARGS__), \
	 (void)(vector)->count++)

#define vector_append(vector, more)                                              \
	do {                                                                     \
		vector_reserve(vector, (vector)->count + (more)->count);         \
		if ((more)->count)                                               \
			memcpy((vector)->items + (vector)->count, (more)->items, \
			       (more)->count * sizeof(*(vector)->items));        \
		(vector)->count += (more)->count;                                \
	} while (0)

/* Grows the vector with zeroed items until it has at least `wanted`. */
#define vector_extend_to(vector, wanted)                                                \
	do {                                                                            \
		size_t wanted_ = (wanted);                                              \
		if (wanted_ > (vector)->count) {                                        \
			vector_reserve(vector, wanted_);                                \
			memset((vector)->items + (vector)->count, 0,                    \
			       (wanted_ - (vector)->count) * sizeof(*(vector)->items)); \
			(vector)->count = wanted_;                                      \
		}                                                                       \
	} while (0)

#define vector_last(vector) (&(vector)->items[(vector)->count - 1])

#define vector_sort(vector, compare) \
	((vector)->count > 1 ? qsort((vector)->items, (vector)->count, sizeof(*(vector)->items), compare) : (void)0)

#define vector_free(vector) (free((vector)->items), (void)memset(vector, 0, sizeof(*(vector))))

/* `item` points at each item of anything that has `items` and `count`. */
#define FOR_EACH(item, vector)                                                                                       \
	for (__typeof__(&*(vector)->items) item = (vector)->items; item && item < (vector)->items + (vector)->count; \
	     item++)

/* Frees a local vector when it leaves its scope: `items` is its first member. */
#define AUTO_VECTOR(type) AUTO_FREE VECTOR(type)

typedef VECTOR(u32) u32_vector;
typedef VECTOR(u64) u64_vector;
typedef VECTOR(const char *) string_vector;
