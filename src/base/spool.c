#include "base/spool.h"

#include "base/file.h"

#include <errno.h>

void spool_add(struct spool *spool, const void *bytes, size_t size)
{
	put_bytes(&spool->tail, bytes, size);
	if (spool->tail.size < MIB(1))
		return;
	if (!spool->stored)
		spool->fd = open_temporary_file();
	if (!spool->failure && (spool->fd < 0 || !write_all(spool->fd, spool->tail.bytes, spool->tail.size)))
		spool->failure = errno;
	spool->stored += spool->tail.size;
	spool->tail.size = 0;
}

bool spool_read(const struct spool *spool, u64 offset, void *bytes, size_t size)
{
	size_t from_file = offset < spool->stored ? MIN(size, spool->stored - offset) : 0;
	if (from_file < size)
		memcpy((u8 *)bytes + from_file, spool->tail.bytes + (offset + from_file - spool->stored),
		       size - from_file);
	return !from_file || pread(spool->fd, bytes, from_file, (off_t)offset) == (ssize_t)from_file;
}

void spool_free(struct spool *spool)
{
	if (spool->stored)
		close_descriptor(&spool->fd);
	buffer_free(&spool->tail);
}
