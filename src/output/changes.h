/* The table of a comparison whose changes are ranked. */
#pragma once

#include "analysis/comparison.h"

/* Functions whose share changed by less than `least_points` are left out. */
void put_changes_text(struct buffer *out, const struct comparison *comparison, double least_points);
void put_changes_csv(struct buffer *out, const struct comparison *comparison);
