/* Which samples a command looks at. A zeroed filter passes all; so does each part of it that is empty. */
#pragma once

#include "base/error.h"
#include "base/vector.h"
#include "format/recording.h"
#include "stack/frames.h"

/* Both ends are included. */
struct interval {
	u64 first, last;
};

typedef VECTOR(struct interval) interval_vector;

struct filter {
	string_vector events, comms, dsos, symbols;
	interval_vector pids, tids, cpus, times;
	interval_vector shares; /* more times, in millionths of the recording */
};

struct filter filter_copy(const struct filter *filter);
void filter_free(struct filter *filter);
/* Checks the filter against the recording, turns `shares` into `times`, and leaves those in order and apart. */
struct error *filter_prepare(struct filter *filter, const struct recording *recording);
bool filter_is_empty(const struct filter *filter);

bool filter_passes_thread(const struct filter *filter, i32 pid, i32 tid, const char *name);
bool filter_passes_event(const struct filter *filter, const struct perfsift_event *event);
bool filter_passes_frame(const struct filter *filter, const struct frame *frame);
bool passes_intervals(const interval_vector *intervals, u64 value);
