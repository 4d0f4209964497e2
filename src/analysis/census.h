/* How many records of each type and event a recording has, and what time they span. */
#pragma once

#include "base/sort.h"
#include "stack/worker.h"

/* Starts zeroed. */
struct census {
	VECTOR(struct keyed) records; /* each type, in order, and its count */
	weight_vector events; /* of the SAMPLE records, by event */
	u64 first_time, last_time; /* of a sample; 0 if none has a time */
};

/* Runs the session to its end. */
struct error *take_census(struct session *session, struct census *census);
void census_free(struct census *census);
