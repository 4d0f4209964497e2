/* Every record with every field, a line each. */
#pragma once

#include "base/sink.h"
#include "stack/filter.h"
#include "stack/session.h"

struct dump_options {
	bool is_json;
	bool shows_blobs, shows_packets;
	interval_vector types; /* empty for all */
};

/* Runs the session to its end. */
struct error *write_dump(struct sink *sink, struct session *session, const struct dump_options *options);
/* The type's name, or "UNKNOWN_" and its number. It may be kept in `spare`. */
const char *record_type_label(u32 type, char spare[static 24]);
