/* What the user should know about a finished pass besides its result: what was lost, and why names are missing. */
#pragma once

#include "stack/session.h"

/* Starts zeroed. */
struct findings {
	string_vector warnings; /* one line each */
	const char *damage; /* NULL if the recording was whole */
	struct arena arena;
};

void gather_findings(struct session *session, struct findings *findings);
/* For a command that shows samples: says so, and why, if the recording has none. */
void explain_missing_samples(const struct session *session, struct findings *findings);
void findings_free(struct findings *findings);

#define add_warning(findings, ...) vector_push(&(findings)->warnings, arena_format(&(findings)->arena, __VA_ARGS__))
