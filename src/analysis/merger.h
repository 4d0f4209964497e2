/* One profile out of many. It has its own copy of all that it needs, so that each part can be closed once it is added.
 */
#pragma once

#include "analysis/tally.h"

struct merger {
	struct tally tally;
	struct interner binary_keys, event_names;
	VECTOR(struct binary *) binaries; /* in the order of their keys */
	struct arena arena;
};

/* `profile` starts zeroed but for `labels`, and is whole after merger_finish(). */
void merger_start(struct merger *merger, struct profile *profile, unsigned details);
/* Events are matched by name, and functions by their name and their binary's build id, or failing that its path. */
void merger_add(struct merger *merger, const struct profile *part);
void merger_finish(struct merger *merger);

/* The profile's own copies of these. */
struct event_total *merged_event(struct merger *merger, const struct perfsift_event *event);
const struct binary *merged_binary(struct merger *merger, const struct binary *binary);
