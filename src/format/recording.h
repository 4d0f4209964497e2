/* All that is known about a recording apart from its stream of records. */
#pragma once

#include "base/vector.h"
#include "format/damage.h"
#include "format/events.h"
#include "format/pack.h"
#include "format/pt_settings.h"

#include <time.h>

struct event_description {
	const char *name;
	u64 first_id;
};

/* What the recording has from tracefs. */
struct tracing {
	perfsift_bytes data;
	u64 offset;
	bool is_big_endian;
	u8 long_size;
	perfsift_bytes kernel_strings; /* lines that give the text at addresses that tracepoints refer to */
};

struct recording {
	const char *name; /* for messages */
	const char *directory; /* NULL unless the recording is one */
	bool is_piped; /* in the format that perf writes to a pipe, wherever it is now */
	bool is_old_format; /* has the first magic number */
	bool is_unfinished; /* perf did not get to fill in the header */
	bool is_live; /* it is arriving through a pipe */
	struct timespec modified; /* the file's, which is no earlier than the end of recording */
	u64 data_offset, data_size;
	struct events events;
	struct perfsift_metadata metadata;
	VECTOR(struct event_description) descriptions;
	struct tracing tracing;
	struct pt_settings pt;
	u64 unknown_features;
	struct pack pack; /* if it came in one */
	struct damage damage;
	struct arena arena;
};

/* As uname gives it. A recording that does not say is taken to be from a machine like this one. */
static inline const char *recorded_arch(const struct recording *recording)
{
	return recording->metadata.arch ? recording->metadata.arch : HOST_ARCH;
}

/* The CPU of a recording from `run --emulate`. */
#define EMULATED_CPU "QEMU, where an instruction counts as a nanosecond"
