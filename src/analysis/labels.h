/*
 * Labels keep samples apart by something that is asked for by name: "file", "host", or a tracepoint's field, alone or
 * as in "sched_switch.prev_state".
 */
#pragma once

#include "analysis/profile.h"

/* One thread's. */
struct labeller {
	struct profile *profile;
	const struct recording *recording;
	bool has_fields; /* so each sample has labels of its own */
	MAP(const struct perfsift_field *) fields; /* by event and label */
	struct buffer text;
	struct interner seen;
	string_vector kept; /* the profile's copies of those */
};

struct labeller labeller_for(struct profile *profile, const struct recording *recording);
void labeller_free(struct labeller *labeller);
/* Fails for a label that means nothing in the recording. */
struct error *check_labels(const struct profile *profile, const struct recording *recording);
/* For a context; equal ones are one pointer. `record` may be NULL. */
const char *labels_of(struct labeller *labeller, const struct perfsift_record *record);

static inline const char *label_at(const char *labels, size_t index)
{
	while (index--)
		labels += strlen(labels) + 1;
	return labels;
}
