/* Every sample as text, in the form that `perf script` 6.12 gives it. */
#pragma once

#include "base/sink.h"
#include "output/script/fields.h"
#include "stack/session.h"

struct script_options {
	struct script_fields fields;
	bool has_full_paths; /* of source files */
	bool hides_stacks;
	bool shows_nanoseconds;
	enum { TIME_AS_RECORDED, TIME_SINCE_FIRST, TIME_SINCE_PREVIOUS } time_base;
	bool shown_records[PERFSIFT_FINISHED_ROUND + 1]; /* by type */
};

/* Runs the session to its end. */
struct error *write_script(struct sink *sink, struct session *session, const struct script_options *options);
/* The comment that --header adds. `is_full` includes the topology. */
void put_script_header(struct buffer *out, const struct recording *recording, bool is_full);
