/* Where a result goes: standard output, or a file that appears whole or not at all. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

struct sink {
	struct buffer buffer; /* write here, and call sink_flush_if_full() now and then */
	int fd;
	const char *name;
	char *target; /* the file to create or replace; NULL when writing straight to `fd` */
	char *temporary; /* where it is written meanwhile, on file systems that have no unnamed files */
	bool keeps_old; /* a file that is replaced stays, with .old after its name */
	int failure; /* errno of the first failed write; later writes are dropped */
};

/* `path` is NULL or "-" for standard output. */
struct error *sink_open(struct sink *sink, const char *path);
/* Writes what is buffered, then `size` more bytes. False once any write has failed. */
bool sink_write(struct sink *sink, const void *bytes, size_t size);
/* Flushes, and gives the file its name. */
struct error *sink_commit(struct sink *sink);
/* Discards a file that was not committed. */
void sink_close(struct sink *sink);

static inline bool sink_flush_if_full(struct sink *sink)
{
	return sink->buffer.size < KIB(128) || sink_write(sink, NULL, 0);
}
