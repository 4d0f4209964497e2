#include "base/decompress.h"

#include <archive.h>

bool looks_compressed(const u8 *bytes, size_t size)
{
	static const char *const magics[] = { "\037\213", "\3757zXZ", "\050\265\057\375" };
	for (size_t i = 0; i < COUNT_OF(magics); i++)
		if (size >= strlen(magics[i]) && memcmp(bytes, magics[i], strlen(magics[i])) == 0)
			return true;
	return false;
}

struct archive *new_archive_reader(void)
{
	struct archive *archive = archive_read_new();
	archive_read_support_filter_gzip(archive);
	archive_read_support_filter_xz(archive);
	archive_read_support_filter_zstd(archive);
	archive_read_support_format_tar(archive);
	archive_read_support_format_raw(archive);
	return archive;
}

bool decompress(const u8 *bytes, size_t size, struct buffer *out)
{
	struct archive *archive = new_archive_reader();
	struct archive_entry *entry;
	la_ssize_t got = -1;
	if (archive_read_open_memory(archive, bytes, size) == ARCHIVE_OK &&
	    archive_read_next_header(archive, &entry) == ARCHIVE_OK)
		while (!is_bomb(size, out->size) &&
		       (got = archive_read_data(archive, buffer_room(out, KIB(64)), KIB(64))) > 0)
			out->size += got;
	archive_read_free(archive);
	return got == 0;
}
