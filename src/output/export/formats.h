/* A profile for other tools. Each writes to the compressor's block. */
#pragma once

#include "analysis/sequence.h"
#include "base/compressor.h"

struct export
{
	const struct sequence *sequence;
	struct compressor *compressor;
	const struct perfsift_event *event; /* for a format that has room for only one */
	bool counts_samples; /* rather than their periods */
};

/* This needs WITH_FOLDED_INLINES. */
void write_pprof(const struct export *export);
void write_speedscope(const struct export *export);
void write_stack_rows(const struct export *export);
/* These need WITH_SAMPLES. */
void write_firefox(const struct export *export);
void write_sample_csv(const struct export *export);
void write_sample_jsonl(const struct export *export);

/* Its frames from the outermost, with semicolons between. */
void put_folded_stack(struct buffer *out, const struct sequence *sequence, const struct stack *stack);
