/* Feature sections: what perf notes about the machine and the events, after the data or in records before it. */
#pragma once

#include "format/recording.h"

struct feature {
	const char *name;
	const struct schema *schema; /* of its members of perfsift_metadata, if it has any */
	void (*decode)(struct cursor *in, struct recording *recording);
	u8 version_size; /* of a leading number, which must be 1 */
};

/* NULL for a feature that we do not know. */
const struct feature *feature_of(u64 id);
/* Takes in the section that lies at `offset` in the file. A malformed one is noted as damage. */
void read_feature(struct recording *recording, u64 id, perfsift_bytes section, u64 offset);
/* Gives the events their names and tracepoint formats. In a pipe those may come before the events do. */
void describe_events(struct recording *recording);
