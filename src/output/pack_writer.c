#include "output/pack_writer.h"

#include "base/text.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

static const char note[] = "A pack made by perfsift, whose commands read it as it is.\n"
			   "perf.data is the recording, and files/ has what its names come from.\n";

struct packer {
	struct archive *archive;
	const struct session *session;
};

/* The sink keeps its first failure, and reports it when it is committed. */
static la_ssize_t write_output(struct archive *archive, void *sink, const void *bytes, size_t size)
{
	sink_write(sink, bytes, size);
	return (la_ssize_t)size;
}

static struct error *archive_failure(const struct packer *packer)
{
	return error_new("cannot make the pack: %s", archive_error_string(packer->archive));
}

static struct error *add_member(const struct packer *packer, const char *name, perfsift_bytes bytes, bool is_mapped)
{
	struct timespec modified = packer->session->recording->modified;
	struct archive_entry *entry = archive_entry_new();
	archive_entry_set_pathname(entry, name);
	archive_entry_set_mode(entry, AE_IFREG | 0600);
	archive_entry_set_size(entry, (la_int64_t)bytes.count);
	archive_entry_set_mtime(entry, modified.tv_sec, modified.tv_nsec);
	int status = archive_write_header(packer->archive, entry);
	archive_entry_free(entry);
	for (size_t done = 0; status == ARCHIVE_OK && done < bytes.count; done += MIB(1)) {
		size_t size = MIN(bytes.count - done, MIB(1));
		if (archive_write_data(packer->archive, bytes.items + done, size) < 0)
			status = ARCHIVE_FATAL;
		if (is_mapped)
			madvise((void *)(bytes.items + done), size, MADV_DONTNEED);
	}
	return status == ARCHIVE_OK ? NULL : archive_failure(packer);
}

/* Part 0 has the header; the others are data.0 and on. -1 past the last. */
static int open_part(const struct session *session, size_t number, const char *leaf)
{
	const struct recording *recording = session->recording;
	if (recording->pack.parts.count)
		return number < recording->pack.parts.count ? dup(recording->pack.parts.items[number]) : -1;
	if (!recording->directory && number)
		return -1;
	AUTO_FREE char *path = recording->directory ? format_string("%s/%s", recording->directory, leaf) : NULL;
	return !path && equal(session->options.path, "-") ?
		       dup(STDIN_FILENO) :
		       open(path ? path : session->options.path, O_RDONLY | O_CLOEXEC);
}

static struct error *add_recording(const struct packer *packer)
{
	const struct recording *recording = packer->session->recording;
	bool has_parts = recording->directory || recording->pack.parts.count > 1;
	for (size_t number = 0;; number++) {
		AUTO_FREE char *name = number ? format_string(PACK_RECORDING "/data.%zu", number - 1) :
						format_string(PACK_RECORDING "%s", has_parts ? "/data" : "");
		AUTO_CLOSE int fd = open_part(packer->session, number, base_name(name));
		AUTO(file_unload) struct file_content content = { 0 };
		if (fd < 0 && number)
			return NULL;
		if (!file_load_descriptor(fd, &content))
			return error_from_errno(recording->name);
		TRY(add_member(packer, name, (perfsift_bytes){ content.bytes, content.size },
			       content.owner == CONTENT_MAPPED));
	}
}

static int compare_names(const void *left, const void *right, void *names)
{
	return strcmp(interned_bytes(names, *(const u32 *)left), interned_bytes(names, *(const u32 *)right));
}

static struct error *add_members(const struct packer *packer)
{
	const struct catalog *catalog = &packer->session->catalog;
	TRY(add_member(packer, PACK_FILES PACK_NOTE, (perfsift_bytes){ (const u8 *)note, strlen(note) }, false));
	TRY(add_recording(packer));
	/* The workers noted them in any order. */
	AUTO_FREE u32 *order = NEW_ARRAY(u32, catalog->members.count + 1);
	for (u32 i = 0; i < catalog->members.count; i++)
		order[i] = i;
	qsort_r(order, catalog->members.count, sizeof(*order), compare_names, (void *)&catalog->member_names);
	for (u32 i = 0; i < catalog->members.count; i++) {
		AUTO_FREE char *name =
			format_string(PACK_FILES "%s", (const char *)interned_bytes(&catalog->member_names, order[i]));
		TRY(add_member(packer, name, catalog->members.items[order[i]], false));
	}
	return archive_write_close(packer->archive) == ARCHIVE_OK ? NULL : archive_failure(packer);
}

struct error *write_pack(struct sink *sink, const struct session *session)
{
	struct packer packer = { archive_write_new(), session };
	archive_write_set_format_pax(packer.archive);
	archive_write_add_filter_zstd(packer.archive);
	AUTO_FREE char *threads = format_string("%u", thread_count_of(&session->options));
	archive_write_set_filter_option(packer.archive, "zstd", "threads", threads);
	archive_write_set_bytes_in_last_block(packer.archive, 1);
	struct error *error = archive_write_open(packer.archive, sink, NULL, write_output, NULL) == ARCHIVE_OK ?
				      add_members(&packer) :
				      archive_failure(&packer);
	archive_write_free(packer.archive);
	return error;
}
