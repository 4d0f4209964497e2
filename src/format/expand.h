/*
 * Two kinds of sample mean something only together with other records, and are completed here, in time order.
 *
 * One that carries counters stands for a sample of each counter's event, weighted by what it counted since last time.
 * One whose user frames were deferred waits for the record that has them, and so comes out late.
 */
#pragma once

#include "base/intern.h"
#include "base/map.h"
#include "format/batch.h"

/* A stored record, and what to change in it once it is decoded. */
struct expanded {
	struct stored stored;
	const struct event *event; /* if not NULL, the sample is this event's, with this id and period */
	u64 id, period;
	perfsift_words callchain; /* if not empty */
};

typedef VECTOR(struct expanded) expanded_vector;

/* One batch, expanded. Starts zeroed. */
struct expansion {
	expanded_vector records;
	struct arena arena;
};

/* What is carried from batch to batch. Starts zeroed. */
struct expander {
	struct decoder decoder;
	struct walk walk;
	struct interner counters; /* by id and thread */
	u64_vector last_values;
	MAP(expanded_vector) waiting; /* by thread; each owns a copy of its bytes */
};

bool needs_expanding(const struct events *events);
/* An empty batch ends the recording, and brings out the samples that still wait. */
void expand_batch(struct expander *expander, const struct events *events, const struct batch *batch,
		  struct expansion *out);
void apply_expansion(const struct expanded *expanded, struct decoder *decoder);
void expansion_free(struct expansion *expansion);
void expander_free(struct expander *expander);
