#include "format/last_time.h"

#include "format/reader.h"

u64 last_time_in(const char *path)
{
	AUTO(reader_close) struct reader reader = { 0 };
	AUTO(batch_free) struct batch batch = { 0 };
	u64 last = 0;
	struct error *error = reader_open(&reader, path, ORDER_CAUSAL);
	while (!error && !(error = reader_next_batch(&reader, MIB(1), &batch)) && batch.size) {
		u64 latest = latest_time_in(&batch, &reader.recording.events);
		last = MAX(last, latest);
		batch_clear(&batch);
	}
	error_free(error);
	return last;
}
