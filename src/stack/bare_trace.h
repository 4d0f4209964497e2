/* A stream of Intel PT packets with no recording around it, as simulators and fuzzers write them. */
#pragma once

#include "stack/session.h"

/* In place of opening the reader. */
void describe_bare_trace(struct session *session);
/* Gives the session's trace its packets, and maps the images. */
struct error *load_bare_trace(struct session *session);
