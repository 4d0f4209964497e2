/* Annotated functions, as text. */
#pragma once

#include "analysis/annotation.h"

/* All that have the label, and if `dso` is not NULL, are in that. False if there is none. */
bool put_annotations(struct buffer *out, const struct profile *profile, size_t event, const char *label,
		     const char *dso);
