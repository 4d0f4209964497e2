/* What is asked of the decoder, and what it gives. */
#pragma once

#include "base/vector.h"

#include <perfsift/record.h>

enum pt_kind {
	PT_BRANCH,
	PT_INSTRUCTION, /* a sample; `value` is the number of instructions since the last */
	PT_TRANSACTION, /* it begins if the flags have IN_TX */
	PT_WRITE, /* `size` is 1 if the address is that of the PTWRITE */
	PT_RATIO,
	PT_PSB, /* `value` is its position */
	PT_MWAIT,
	PT_POWER_ENTRY,
	PT_EXSTOP, /* `size` as for PT_WRITE */
	PT_POWER_EXIT,
	PT_ERROR, /* `value` is the cause */
	PT_RESUME, /* decoding goes on at `to`, where a PSB says that the thread is */
	PT_BREAK, /* what follows in this lane is from another snapshot, or from after a loss */
	PT_KINDS
};

/* As perf numbers them. */
enum pt_error {
	PT_BAD_PACKET = 3,
	PT_NO_CODE = 5,
	PT_MISMATCH = 6,
	PT_OVERFLOW = 7,
	PT_LOST = 8,
	PT_ENDLESS = 10,
	PT_ERROR_LIMIT
};

/* Flags past perf's. */
enum {
	PT_TO_NO_CODE = 1 << 13, /* the trace begins where it cannot be followed */
	PT_INDIRECT = 1 << 14,
	PT_IN_GUEST = 1 << 15,
	PT_OWN_FLAGS = PT_TO_NO_CODE | PT_INDIRECT | PT_IN_GUEST,
};

struct pt_event {
	u64 time; /* on the recording's clock; 0 if the trace has none */
	u64 from;
	union {
		u64 to, value;
	};
	u32 thread; /* an index into the trace's threads */
	u16 flags; /* perfsift_branch_flag bits, and PT_OWN_FLAGS */
	u8 kind;
	u8 size; /* of the branch instruction */
};

typedef VECTOR(struct pt_event) pt_event_vector;

struct binary;

struct pt_wants {
	u32 kinds; /* a bit for each; errors always come */
	u16 branch_flags; /* the branches that have any of these */
	bool has_leaps; /* and the jumps that may leave their function */
	bool (*needs_every_branch)(struct binary *binary); /* may be NULL */
	u64 period; /* of PT_INSTRUCTION */
	bool is_period_in_ticks;
};

static inline const char *pt_error_text(enum pt_error error)
{
	static const char *const texts[PT_ERROR_LIMIT] = {
		[PT_BAD_PACKET] = "Bad packet",
		[PT_NO_CODE] = "Failed to get instruction",
		[PT_MISMATCH] = "Trace doesn't match instruction",
		[PT_OVERFLOW] = "Overflow packet",
		[PT_LOST] = "Lost trace data",
		[PT_ENDLESS] = "Never-ending loop",
	};
	return texts[error];
}
