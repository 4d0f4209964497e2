/* One function's annotation, in the terminal. */
#pragma once

#include "analysis/report.h"

/* Returns when the user has left it; false at once if the row has no samples of its own in a function. */
bool browse_annotation(const struct report *report, const struct table *table, const struct row *row);
