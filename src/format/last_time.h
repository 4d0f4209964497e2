#pragma once

#include "base/common.h"

/* The latest time of any record, for when the header does not say. It reads the whole recording. 0 if it cannot. */
u64 last_time_in(const char *path);
