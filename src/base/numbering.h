/* Renumbers small integers from 0, in the order in which they are met. Starts zeroed. */
#pragma once

#include "base/vector.h"

struct numbering {
	u32_vector ids; /* by number */
	u32_vector numbers; /* by id, plus 1 */
};

static inline u32 number_for(struct numbering *numbering, u32 id)
{
	vector_extend_to(&numbering->numbers, (size_t)id + 1);
	if (unlikely(!numbering->numbers.items[id])) {
		vector_push(&numbering->ids, id);
		numbering->numbers.items[id] = numbering->ids.count;
	}
	return numbering->numbers.items[id] - 1;
}

static inline void numbering_clear(struct numbering *numbering)
{
	FOR_EACH (id, &numbering->ids)
		numbering->numbers.items[*id] = 0;
	numbering->ids.count = 0;
}

static inline void numbering_free(struct numbering *numbering)
{
	vector_free(&numbering->ids);
	vector_free(&numbering->numbers);
}
