/* What the commands that end in a timeline share. */
#pragma once

#include "analysis/timeline/timeline.h"
#include "cli/command.h"

/* Their settings start with this. */
struct trace_settings {
	struct timeline_options timeline;
	const char *directory; /* all the recordings in it are read, in place of FILE */
};

#define DEFAULT_TIMELINE "trace.fxt.gz"

extern const struct flag_group timeline_flags;

void set_timeline_defaults(struct invocation *invocation);
/* Call once the recordings exist. */
struct error *prepare_timeline(struct invocation *invocation);
struct error *write_timeline(struct invocation *invocation);
