/* A hardware breakpoint in the traced threads. Its hits make a small recording of their own. */
#pragma once

#include "capture/request.h"
#include "capture/trigger.h"
#include "capture/writer.h"

/* Starts zeroed. */
struct breakpoint {
	VECTOR(int) fds;
	VECTOR(struct perf_event_mmap_page *) rings;
	int poll_fd; /* readable after a hit, once there are rings */
	u64 address;
	struct perfsift_mmap place;
	struct writer writer;
	u64 hits;
};

struct error *breakpoint_set(struct breakpoint *breakpoint, const struct request *request, struct trigger *trigger,
			     int pid, const char *path);
/* Takes up to `most` hits into the recording, and says whether there were any. */
bool breakpoint_take_hits(struct breakpoint *breakpoint, u64 most);
void breakpoint_clear(struct breakpoint *breakpoint);
void breakpoint_free(struct breakpoint *breakpoint);
