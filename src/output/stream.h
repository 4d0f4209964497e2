/* Text that follows the recording record by record: workers each render a batch, and write in turn. */
#pragma once

#include "base/sink.h"
#include "stack/worker.h"

/* Starts zeroed but for `sink`. */
struct stream {
	struct sink *sink;
	struct turns turns;
};

/* Calls `render` for each batch that the worker gets, and writes what that put in `text`. */
void stream_batches(struct stream *stream, struct worker *worker, struct buffer *text, void (*render)(void *context),
		    void *context);
