/* Hands slices and marks on to the writer, less what the options leave out. */
#pragma once

#include "analysis/timeline/timeline.h"

/* Takes the canvas's slices. False once writing has failed. */
bool cut_slices(struct timeline *timeline);
void cut_mark(struct timeline *timeline, const struct mark *mark);
struct error *cut_finish(struct timeline *timeline);
