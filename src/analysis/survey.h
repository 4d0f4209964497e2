/* Looks up all that any command could ask of each sample, so that every file it leads to has been searched for. */
#pragma once

#include "stack/session.h"

/* Numbers of samples. */
struct usage {
	const struct binary *binary;
	u64 own; /* taken in the binary */
	u64 unnamed, without_line; /* of those */
	u64 in_stack; /* that have it anywhere in their stack, or were taken in it */
	u64 broken_stacks; /* of those, whose frame pointers lead nowhere from it */
};

/* Starts zeroed. */
struct survey {
	u64 samples;
	VECTOR(struct usage)
	binaries; /* those that were hit, the most first; `binary` is NULL for unmapped addresses */
};

/* Runs the session to its end. */
struct error *take_survey(struct session *session, struct survey *survey);
void survey_free(struct survey *survey);
