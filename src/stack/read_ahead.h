/* For a session that has only one worker: a thread that keeps the next few batches ready for it. */
#pragma once

#include "stack/session.h"

struct read_ahead;

/* NULL if no thread can be had. The input must not be one that blocks, or stopping would have to wait for it. */
struct read_ahead *read_ahead_start(struct session *session);
/* In place of session_next_batch(). */
bool read_ahead_take(struct read_ahead *ahead, struct share *share);
void read_ahead_stop(struct read_ahead *ahead);
