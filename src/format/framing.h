/* Where one record ends and the next begins, also after damage. */
#pragma once

#include "format/record.h"
#include "format/source.h"

/* Trace data may follow a record. More than this at once is a lie. */
#define MAX_RECORD_EXTENT MIB(1024)

/* The size of the record at the source's `next`, with the data that follows some types. Its header is at hand. */
u64 record_extent(struct source *source, bool swap);
/* Why the record at `next` cannot be one, or NULL. Of a record that is not a sample, only the header is judged. */
const char *framing_fault(struct source *source, const struct events *events);
/* Skips to where several sound records follow each other. False if the bytes ran out; then the last few are left. */
bool find_sound_records(struct source *source, const struct events *events);
/* Skips lines of text, such as perf's messages when they went to the same pipe. False if there are none. */
bool skip_text(struct source *source);

/* framing_fault() gives this very string for a record that looks sound but is not all there. */
extern const char RECORD_CUT_SHORT[];
