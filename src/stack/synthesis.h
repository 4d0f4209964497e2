/*
 * Turns a hardware trace into samples. A trace's packets are stored long after the records that explain them, so all
 * the records are read first. Then they are played again, with the samples of the trace among them.
 */
#pragma once

#include "format/expand.h"
#include "pt/merge.h"
#include "stack/branch_history.h"
#include "stack/trace_events.h"

/* A kind past the decoder's, for a record of the recording. Its `value` is an index into the expansion. */
enum { MADE_RECORD = PT_KINDS };

struct made {
	struct pt_event event;
	i32 cpu;
	u32 words; /* where its call chain and its branches start */
};

/* One batch. Starts zeroed. */
struct synthesis {
	VECTOR(struct made) all;
	u64_vector words;
};

/* Starts zeroed but for the first, and for what a trace starts with. */
struct synthesizer {
	struct itrace itrace;
	struct trace trace;
	struct merge merge;
	const struct event *events[PT_KINDS];
	struct spool records;
	u64 records_read;
	struct expanded next_record; /* if it has a size */
	VECTOR(struct branch_history) histories; /* by thread */
	u64 sample_count;
};

/* For each record of the first pass, in order. */
void synthesizer_note(struct synthesizer *synthesizer, const struct expanded *stored,
		      const struct perfsift_record *record);
struct error *synthesizer_start(struct synthesizer *synthesizer, unsigned threads);
/* They are left empty at the end. */
void synthesize_batch(struct synthesizer *synthesizer, struct synthesis *out, struct expansion *records);
/* For all but MADE_RECORD. Any thread may call it. */
void decode_made(const struct synthesizer *synthesizer, const struct synthesis *batch, const struct made *made,
		 struct decoder *decoder);
void synthesis_free(struct synthesis *synthesis);
void synthesizer_free(struct synthesizer *synthesizer);

static inline unsigned mode_of_event(const struct trace *trace, const struct pt_event *event, u64 address)
{
	if (event->flags & PT_IN_GUEST)
		return address >> 63 ? PERF_RECORD_MISC_GUEST_KERNEL : PERF_RECORD_MISC_GUEST_USER;
	return is_kernel_address(trace, address) ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
}
