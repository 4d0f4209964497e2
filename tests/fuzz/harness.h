#pragma once

#include "base/sink.h"
#include "stack/session.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

#define PUT(out, type, ...) put_bytes(out, &(type){ __VA_ARGS__ }, sizeof(type))

/* The start of a piped recording that has one event. */
void put_pipe_start(struct buffer *out, struct perf_event_attr attr);
/* A path at which the bytes can be opened, until the next call. */
const char *as_file(const u8 *data, size_t size);
/* Opens the recording at `path`, and if that works, runs `command` on it. The output is thrown away. */
void run_on(const char *path, enum record_order order,
	    struct error *(*command)(struct sink *sink, struct session *session));
/* Prints every field that the recording has. */
struct error *run_script(struct sink *sink, struct session *session);
