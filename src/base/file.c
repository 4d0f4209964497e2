#include "base/file.h"

#include "base/buffer.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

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

bool file_load_descriptor(int fd, struct file_content *content)
{
	struct stat status;
	if (fstat(fd, &status) != 0)
		return false;
	void *bytes = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (bytes == MAP_FAILED)
		return read_to_end(fd, content);
	*content = (struct file_content){ .bytes = bytes, .size = status.st_size, .is_mapped = true };
	return true;
}

bool file_load(const char *path, struct file_content *content)
{
	AUTO_CLOSE int fd = open_regular(path);
	return fd >= 0 && file_load_descriptor(fd, content);
}

void file_unload(struct file_content *content)
{
	if (content->is_mapped)
		munmap((void *)content->bytes, content->size);
	else
		free((void *)content->bytes);
	*content = (struct file_content){ 0 };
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
