/* What a recording is: its format, its content in numbers, its events and its machine. */
#pragma once

#include "analysis/census.h"

/* For a session that has run to its end. Without `is_full`, the text leaves out the longer tables; JSON never does. */
void put_info(struct buffer *out, struct session *session, const struct census *census, bool is_json, bool is_full);
