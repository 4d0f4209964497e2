/* Reads counts that some other tool has made, in the text that perf2bolt takes with --pa. */
#pragma once

#include "analysis/pgo/collect.h"

/* Says in `collection` whether they were plain samples. */
struct error *read_preaggregated(const char *path, struct collection *collection, struct target *target);
