/* A progress bar on standard error, which appears only when the work turns out to be slow. */
#pragma once

#include "base/common.h"

/* Starts zeroed. */
struct progress {
	u64 next_drawing; /* in nanoseconds */
	bool is_visible;
};

/* A session's `on_progress`, whose context is a struct progress. */
void progress_update(void *context, u64 done, u64 total);
