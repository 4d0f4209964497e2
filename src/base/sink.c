#include "base/sink.h"

#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>

static char *temporary_name(const char *target)
{
	return format_string("%s.%d.tmp", target, getpid());
}

/* An unnamed file leaves nothing behind even if the process is killed. */
static void open_temporary(struct sink *sink)
{
	AUTO_FREE char *copy = format_string("%s", sink->target);
	sink->fd = open(dirname(copy), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
	if (sink->fd < 0 && errno == EOPNOTSUPP) {
		sink->temporary = temporary_name(sink->target);
		sink->fd = open(sink->temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
	}
}

struct error *sink_open(struct sink *sink, const char *path)
{
	*sink = (struct sink){ .fd = STDOUT_FILENO, .name = "standard output" };
	if (!path || equal(path, "-") || equal(path, "/dev/stdout"))
		return NULL;
	sink->name = path;
	struct stat status;
	bool exists = stat(path, &status) == 0;
	if (exists && !S_ISREG(status.st_mode)) {
		sink->fd = open(path, O_WRONLY | O_CLOEXEC);
	} else {
		sink->target = realpath(path, NULL);
		if (!sink->target)
			sink->target = format_string("%s", path);
		open_temporary(sink);
		if (exists && sink->fd >= 0)
			fchmod(sink->fd, status.st_mode & ACCESSPERMS);
	}
	return sink->fd < 0 ? error_from_errno(path) : NULL;
}

bool sink_write(struct sink *sink, const void *bytes, size_t size)
{
	if (!sink->failure &&
	    !(write_all(sink->fd, sink->buffer.bytes, sink->buffer.size) && write_all(sink->fd, bytes, size)))
		sink->failure = errno;
	sink->buffer.size = 0;
	return !sink->failure;
}

static bool give_name(struct sink *sink)
{
	if (!sink->temporary) {
		AUTO_FREE char *unnamed = format_string("/proc/self/fd/%d", sink->fd);
		sink->temporary = temporary_name(sink->target);
		if (linkat(AT_FDCWD, unnamed, AT_FDCWD, sink->temporary, AT_SYMLINK_FOLLOW) != 0)
			return false;
	}
	/* Network file systems report a full disk only now. */
	int closed = close(sink->fd);
	sink->fd = -1;
	AUTO_FREE char *old = format_string("%s.old", sink->target);
	if (closed == 0 && sink->keeps_old)
		rename(sink->target, old);
	return closed == 0 && rename(sink->temporary, sink->target) == 0;
}

struct error *sink_commit(struct sink *sink)
{
	if (!sink_write(sink, NULL, 0))
		errno = sink->failure;
	else if (!sink->target || give_name(sink))
		return NULL;
	return error_new("cannot write to %s: %m", sink->name);
}

void sink_close(struct sink *sink)
{
	if (sink->fd > STDERR_FILENO)
		close(sink->fd);
	if (sink->temporary)
		unlink(sink->temporary);
	free(sink->temporary);
	free(sink->target);
	buffer_free(&sink->buffer);
	*sink = (struct sink){ 0 };
}
