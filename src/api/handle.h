/* The public reader: a session with one worker, which the caller drives. */
#pragma once

#include "analysis/findings.h"
#include "stack/worker.h"

#include <perfsift/perfsift.h>

struct perfsift_reader {
	struct session *session;
	struct worker *worker;
	bool is_started, is_finished;
	struct error *error;
	u64 lost_samples;
	struct findings findings;
	struct arena arena;
	const struct sampled_stack *stack; /* of the last record, once it was asked for */
	struct perfsift_frame frame;
	struct call call; /* of that frame */
	struct perfsift_source source;
};
