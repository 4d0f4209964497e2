#include "format/pack.h"

#include "base/decompress.h"
#include "base/text.h"

#include <archive.h>
#include <archive_entry.h>

enum { MOST_MEMBERS = 1 << 20, MOST_PARTS = 4096 };

struct unpacker {
	struct pack *pack;
	const char *name;
	int fd;
	perfsift_bytes start;
	struct archive *archive;
	int spool; /* the members that are not the recording, one after another */
	const char *failure;
	u8 bytes[KIB(64)];
};

static la_ssize_t read_input(struct archive *archive, void *context, const void **bytes)
{
	struct unpacker *unpacker = context;
	size_t size = unpacker->start.count;
	memcpy(unpacker->bytes, unpacker->start.items, size);
	unpacker->start.count = 0;
	*bytes = unpacker->bytes;
	ssize_t got = read_fully(unpacker->fd, unpacker->bytes + size, sizeof(unpacker->bytes) - size);
	return got < 0 ? -1 : (la_ssize_t)size + got;
}

static bool has_failed(struct unpacker *unpacker, int status)
{
	struct archive *archive = unpacker->archive;
	if (is_bomb(archive_filter_bytes(archive, -1), archive_filter_bytes(archive, 0)))
		unpacker->failure = BOMB_MESSAGE;
	else if (status < ARCHIVE_WARN)
		unpacker->failure = archive_error_string(archive) ? archive_error_string(archive) : "it is malformed";
	return unpacker->failure;
}

/* `fd` is -1 to pass over the member. */
static struct error *copy_member(struct unpacker *unpacker, int fd)
{
	const void *bytes;
	size_t size;
	la_int64_t offset;
	for (int status; (status = archive_read_data_block(unpacker->archive, &bytes, &size, &offset)) != ARCHIVE_EOF &&
			 !has_failed(unpacker, status);)
		if (fd >= 0 && !write_all(fd, bytes, size))
			return error_new("%s: cannot make a temporary copy: %m", unpacker->name);
	return NULL;
}

/* Which part of the recording a member is, or -1. */
static long part_number(const struct unpacker *unpacker, const char *name)
{
	if (archive_format(unpacker->archive) == ARCHIVE_FORMAT_RAW || equal(base_name(name), PACK_RECORDING) ||
	    ends_with(name, PACK_RECORDING "/data"))
		return 0;
	const char *number = strstr(name, PACK_RECORDING "/data.");
	long part = number ? strtol(number + strlen(PACK_RECORDING "/data."), NULL, 10) : -1;
	return part >= 0 && part < MOST_PARTS ? part + 1 : -1;
}

static struct error *unpack_part(struct unpacker *unpacker, struct archive_entry *entry, size_t number)
{
	struct pack *pack = unpacker->pack;
	while (pack->parts.count <= number) {
		vector_push(&pack->parts, open_temporary_file());
		if (*vector_last(&pack->parts) < 0)
			return error_new("%s: cannot make a temporary copy: %m", unpacker->name);
	}
	if (lseek(pack->parts.items[number], 0, SEEK_CUR) != 0)
		return error_new("%s: there is more than one recording in it", unpacker->name);
	if (!number && archive_entry_mtime_is_set(entry))
		pack->modified = (struct timespec){ archive_entry_mtime(entry), archive_entry_mtime_nsec(entry) };
	return copy_member(unpacker, pack->parts.items[number]);
}

static struct error *unpack_member(struct unpacker *unpacker, struct archive_entry *entry)
{
	struct pack *pack = unpacker->pack;
	const char *name = archive_entry_pathname(entry) ? archive_entry_pathname(entry) : "";
	name += starts_with(name, "./") ? strlen("./") : 0;
	pack->has_files |= starts_with(name, PACK_FILES);
	if (archive_entry_filetype(entry) != AE_IFREG)
		return NULL;
	if (part_number(unpacker, name) >= 0)
		return unpack_part(unpacker, entry, part_number(unpacker, name));
	if (!starts_with(name, PACK_FILES) || pack->members.count == MOST_MEMBERS)
		return copy_member(unpacker, -1);
	/* libelf wants its structures aligned. */
	u64 offset = lseek(unpacker->spool, (off_t)round_up(lseek(unpacker->spool, 0, SEEK_CUR), 64), SEEK_SET);
	TRY(copy_member(unpacker, unpacker->spool));
	name += strlen(PACK_FILES);
	if (!unpacker->failure && intern(&pack->names, name, strlen(name)) == pack->members.count)
		vector_push(&pack->members,
			    (struct pack_member){ offset, lseek(unpacker->spool, 0, SEEK_CUR) - offset });
	return NULL;
}

static struct error *unpack(struct unpacker *unpacker, struct damage *damage)
{
	struct archive_entry *entry;
	has_failed(unpacker, archive_read_open(unpacker->archive, unpacker, NULL, read_input, NULL));
	for (int status; !unpacker->failure &&
			 (status = archive_read_next_header(unpacker->archive, &entry)) != ARCHIVE_EOF &&
			 !has_failed(unpacker, status);)
		TRY(unpack_member(unpacker, entry));
	if (!unpacker->pack->parts.count)
		return error_new("%s: not a perf recording: %s", unpacker->name,
				 unpacker->failure ? unpacker->failure :
						     "it is an archive with no " PACK_RECORDING " in it");
	if (unpacker->failure)
		damage_note(damage, unpacker->name, archive_filter_bytes(unpacker->archive, -1), 0,
			    "the archive cannot be read any further: %s", unpacker->failure);
	FOR_EACH (part, &unpacker->pack->parts)
		lseek(*part, 0, SEEK_SET);
	return file_load_descriptor(unpacker->spool, &unpacker->pack->content) ? NULL :
										 error_from_errno(unpacker->name);
}

struct error *pack_open(struct pack *pack, const char *name, int fd, perfsift_bytes start, struct damage *damage)
{
	AUTO_CLOSE int spool = open_temporary_file();
	if (spool < 0)
		return error_new("%s: cannot make a temporary copy: %m", name);
	struct unpacker unpacker = { pack, name, fd, start, new_archive_reader(), spool };
	struct error *error = unpack(&unpacker, damage);
	archive_read_free(unpacker.archive);
	return error;
}

perfsift_bytes pack_member(const struct pack *pack, const char *name)
{
	u32 index = intern_find(&pack->names, name, strlen(name));
	if (index == NOT_INTERNED || !pack->members.items[index].size)
		return (perfsift_bytes){ 0 };
	return (perfsift_bytes){ pack->content.bytes + pack->members.items[index].offset,
				 pack->members.items[index].size };
}

void pack_close(struct pack *pack)
{
	FOR_EACH (part, &pack->parts)
		close_descriptor(part);
	vector_free(&pack->parts);
	interner_free(&pack->names);
	vector_free(&pack->members);
	file_unload(&pack->content);
}
