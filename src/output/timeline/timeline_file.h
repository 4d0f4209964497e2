/* A timeline as a file for Perfetto: in the Fuchsia trace format, or in Chrome's JSON. */
#pragma once

#include "analysis/timeline/timeline.h"
#include "base/compressor.h"

struct timeline_format {
	size_t state_size;
	void (*begin)(void *state, struct buffer *out);
	void (*add_slices)(void *state, struct buffer *out, const struct timeline *timeline, const struct slice *slices,
			   size_t count);
	void (*add_mark)(void *state, struct buffer *out, const struct timeline *timeline, const struct mark *mark);
	/* Names the threads, which only their last record may do. */
	void (*end)(void *state, struct buffer *out, const struct timeline *timeline);
	void (*free)(void *state);
};

extern const struct timeline_format fxt_format, json_format;

struct timeline_file {
	const struct timeline_format *format;
	void *state;
	struct compressor compressor;
};

/* The format follows from the sink's name. The file must then stay where it is. */
struct timeline_writer timeline_file_open(struct timeline_file *file, struct sink *sink, unsigned threads);
void timeline_file_finish(struct timeline_file *file, const struct timeline *timeline);
void timeline_file_close(struct timeline_file *file);
/* A few lines for a person: what it holds, where the time went, and how to open it. */
void put_timeline_summary(struct buffer *out, const struct timeline *timeline, const char *path);

/* By the bits of `enum slice_flag`. */
static const char *const slice_flag_names[] = { "inferred_start_time", "inferred_end_time", "inferred_across_gap" };
