/* The options of `run` and `attach`, as magic-trace spells them. */
#pragma once

#include "capture/request.h"
#include "cli/trace.h"

struct capture_settings {
	struct trace_settings trace;
	struct request request;
	struct capture capture;
	char *scratch; /* a directory that goes again if all is well */
};

extern const struct flag_group capture_flags, attach_flags, emulation_flags;

/* Refuses what cannot go together. */
struct error *check_request(const struct request *request);
