/* Annotated functions, as text. */
#pragma once

#include "analysis/annotation.h"

/* Starts zeroed. */
struct annotation_text {
	struct buffer text;
	MAP(double) shares; /* in percent, of each line that has a cost, by where it starts in the text */
};

/* All that have the label, and if `dso` is not NULL, are in that. False if there is none. */
bool put_annotations(struct annotation_text *out, const struct profile *profile, size_t event, const char *label,
		     const char *dso);
void annotation_text_free(struct annotation_text *text);
