/* One function's cost, by instruction and by source line. */
#pragma once

#include "analysis/profile.h"

struct annotated {
	u64 address; /* as linked, if the binary has an image */
	const char *assembly; /* NULL if the code is not to be had */
	const char *file; /* NULL if it is not known; equal ones are one pointer */
	u32 line;
	struct weight weight;
};

/* Starts zeroed. */
struct annotation {
	const struct frame *frame;
	struct weight total;
	VECTOR(struct annotated) instructions; /* by address */
	VECTOR(struct annotated) lines; /* that have samples, heaviest first */
	struct interner texts;
};

/* Appends the functions of that label that have samples, heaviest first. The profile needs WITH_PLACES. */
void find_functions_labelled(const struct profile *profile, size_t event, const char *label, u32_vector *frames);
void annotate(const struct profile *profile, size_t event, u32 frame, struct annotation *annotation);
void annotation_free(struct annotation *annotation);
