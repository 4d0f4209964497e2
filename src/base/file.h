/* Whole files in memory, for reading. */
#pragma once

#include "base/common.h"

#include <sys/stat.h>
#include <unistd.h>

struct file_content {
	const u8 *bytes;
	size_t size;
	enum { CONTENT_ALLOCATED, CONTENT_MAPPED, CONTENT_BORROWED } owner;
};

struct inode {
	struct stat status;
	u32 generation; /* 0 if the file system does not say */
};

struct inode inode_of(int fd);
/* Opens `path` if it is a regular file; names from a recording may lead to a FIFO or a device. Else -1. */
int open_regular(const char *path);
/* False if the file cannot be read. Works on /proc and /sys, whose files have no size. */
bool file_load(const char *path, struct file_content *content);
bool file_load_descriptor(int fd, struct file_content *content);
/* Only if it can be mapped. */
bool file_map(int fd, struct file_content *content);
void file_unload(struct file_content *content);
/* The content as a string, which the caller frees. NULL if the file cannot be read. */
char *file_text(const char *path);
/* A file with no name, in TMPDIR. */
int open_temporary_file(void);
/* Fewer than `size` only at the end of the file; -1 on failure. */
ssize_t read_fully(int fd, void *bytes, size_t size);
/* False, with errno set, unless all the bytes were written. */
bool write_all(int fd, const void *bytes, size_t size);

static inline void close_descriptor(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}

#define AUTO_CLOSE AUTO(close_descriptor)
