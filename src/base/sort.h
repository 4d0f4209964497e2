/* A stable radix sort, for the large tables where qsort would dominate the run. */
#pragma once

#include "base/common.h"

struct keyed {
	u64 key;
	u64 value;
};

void sort_keyed(struct keyed *items, size_t count);
/* How many of the sorted items have a key of at most `key`. */
size_t count_keys_up_to(const struct keyed *items, size_t count, u64 key);
