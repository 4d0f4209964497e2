/*
 * Names, ranked: each distinct one gets its place in alphabetical order. Sorting and merging by rank is as fast as by
 * id, and gives the same result however ids were handed out.
 */
#pragma once

#include "analysis/profile.h"

/* Starts zeroed. */
struct titles {
	string_vector by_rank;
	u32_vector of_frame, of_context; /* ranks */
	struct interner table;
};

/* Appends the place in `table` of each frame's title. */
void intern_frame_titles(const struct profile *profile, struct interner *table, u32_vector *ids);
/* Ranks the title of each frame and the comm of each context. */
void rank_titles(const struct profile *profile, struct titles *titles);
void titles_free(struct titles *titles);
