/*
 * A profile of time that passed, rather than of events. Time off a CPU goes to the stack at which the thread left,
 * under a frame that says why. Time on a CPU is shared out among the samples that were taken in it.
 */
#pragma once

#include "analysis/profile.h"

/* Runs the session to its end. `details` has OF_OFF_CPU_TIME or OF_WALL_TIME. */
struct error *count_wall_time(struct session *session, unsigned details, struct profile *profile,
			      struct findings *findings);
