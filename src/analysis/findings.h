/* What the user should know about a finished pass besides its result: what was lost, and why names are missing. */
#pragma once

#include "stack/session.h"

/* Starts zeroed. */
struct findings {
	string_vector warnings; /* one line each, and none twice */
	const char *damage; /* NULL if the recording was whole */
	string_vector earlier_damage; /* if there were several */
	struct interner texts;
	struct arena arena;
};

void gather_findings(struct session *session, struct findings *findings);
/* For a command that shows samples: says so, and why, if the recording has none. */
void explain_missing_samples(const struct session *session, struct findings *findings);
void findings_free(struct findings *findings);

void add_warning(struct findings *findings, const char *format, ...) PRINTF(2);
/* Says that the result lacks some of the input. */
void add_damage(struct findings *findings, const char *message);
