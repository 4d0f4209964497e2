/* A command's recordings: one, several, or folders of them. */
#pragma once

#include "cli/command.h"

/* Closes the session, and opens another with the same options. */
struct error *open_next_recording(struct invocation *invocation, const char *path);
/* Replaces each folder among the inputs with the recordings under it. With no input, there is perf.data. */
struct error *list_inputs(struct invocation *invocation);
/* Opens each input, and calls `use`. Of several, one that fails is reported as damage, and the rest count. */
struct error *use_recordings(struct invocation *invocation,
			     struct error *(*use)(struct invocation *invocation, void *context), void *context);
/* The profile of all the inputs, which may be folded stacks too. It starts zeroed but for `labels`. */
struct error *read_profile(struct invocation *invocation, unsigned details, struct profile *profile);
void close_inputs(struct invocation *invocation);
