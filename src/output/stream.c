#include "output/stream.h"

void stream_batches(struct stream *stream, struct worker *worker, struct buffer *text, void (*render)(void *context),
		    void *context)
{
	while (worker_next_batch(worker)) {
		text->size = 0;
		render(context);
		turn_wait(&stream->turns, worker->share.batch.number);
		bool was_written = sink_write(stream->sink, text->bytes, text->size);
		turn_end(&stream->turns);
		if (!was_written)
			session_stop(worker->session);
	}
}
