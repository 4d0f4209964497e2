/* Bytes that are needed again later, kept in a temporary file once there are many. A zeroed spool is empty. */
#pragma once

#include "base/buffer.h"

struct spool {
	struct buffer tail; /* what follows the bytes in the file */
	u64 stored;
	int fd;
	int failure; /* errno of the first failed write */
};

static inline u64 spool_size(const struct spool *spool)
{
	return spool->stored + spool->tail.size;
}

void spool_add(struct spool *spool, const void *bytes, size_t size);
/* Any thread may read once none adds. False on failure. */
bool spool_read(const struct spool *spool, u64 offset, void *bytes, size_t size);
void spool_free(struct spool *spool);
