#include "base/file.h"

#include "base/buffer.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

struct inode inode_of(int fd)
{
	struct inode inode = { 0 };
	long generation = 0;
	fstat(fd, &inode.status);
	ioctl(fd, FS_IOC_GETVERSION, &generation);
	inode.generation = generation;
	return inode;
}

int open_regular(const char *path)
{
	struct stat status;
	if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
		return -1;
	return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

static bool read_to_end(int fd, struct file_content *content)
{
	struct buffer text = { 0 };
	ssize_t got;
	while ((got = read(fd, buffer_room(&text, KIB(64)), KIB(64))) > 0)
		text.size += got;
	if (got < 0)
		buffer_free(&text);
	*content = (struct file_content){ .bytes = (u8 *)text.bytes, .size = text.size };
	return got == 0;
}

bool file_map(int fd, struct file_content *content)
{
	struct stat status;
	void *bytes = fstat(fd, &status) == 0 ? mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0) : MAP_FAILED;
	if (bytes != MAP_FAILED)
		*content = (struct file_content){ bytes, status.st_size, CONTENT_MAPPED };
	return bytes != MAP_FAILED;
}

bool file_load_descriptor(int fd, struct file_content *content)
{
	return file_map(fd, content) || read_to_end(fd, content);
}

bool file_load(const char *path, struct file_content *content)
{
	AUTO_CLOSE int fd = open_regular(path);
	return fd >= 0 && file_load_descriptor(fd, content);
}

void file_unload(struct file_content *content)
{
	if (content->owner == CONTENT_MAPPED)
		munmap((void *)content->bytes, content->size);
	else if (content->owner == CONTENT_ALLOCATED)
		free((void *)content->bytes);
	*content = (struct file_content){ 0 };
}

char *file_text(const char *path)
{
	AUTO(file_unload) struct file_content content = { 0 };
	if (!file_load(path, &content))
		return NULL;
	return memcpy(allocate(content.size + 1, 1), content.bytes, content.size);
}

int open_temporary_file(void)
{
	AUTO_FREE char *path = format_string("%s/perfsift-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
	int fd = mkostemp(path, O_CLOEXEC);
	if (fd >= 0)
		unlink(path);
	return fd;
}

ssize_t read_fully(int fd, void *bytes, size_t size)
{
	size_t done = 0;
	for (ssize_t got; done < size && (got = read(fd, (char *)bytes + done, size - done)); done += MAX(got, 0))
		if (got < 0 && errno != EINTR)
			return -1;
	return (ssize_t)done;
}

bool write_all(int fd, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written = write(fd, (const char *)bytes + done, size - done);
		if (written < 0 && errno != EINTR)
			return false;
		done += MAX(written, 0);
	}
	return true;
}
