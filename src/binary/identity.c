#include "binary/identity.h"

#include "base/text.h"
#include "format/last_time.h"

#include <fcntl.h>
#include <sys/sysmacros.h>
#include <sys/utsname.h>

/* File times are those of the last timer tick. */
#define CLOCK_SLACK (NS_PER_SECOND / 100)
#define COPYING_TIME (NS_PER_SECOND / 20)

bool same_build_id(const struct perfsift_build_id *a, const struct perfsift_build_id *b)
{
	/* Older recordings pad short ids with zeros. */
	return a->size && b->size && memcmp(a->bytes, b->bytes, sizeof(a->bytes)) == 0;
}

struct build_id_text build_id_text(const struct perfsift_build_id *id)
{
	AUTO(buffer_free) struct buffer digits = { 0 };
	put_hex_bytes(&digits, id->bytes, id->size);
	struct build_id_text result = { 0 };
	memcpy(result.text, buffer_string(&digits), digits.size);
	return result;
}

static bool names_this_host(const struct recording *recording)
{
	struct utsname here;
	return recording->metadata.hostname && uname(&here) == 0 && equal(recording->metadata.hostname, here.nodename);
}

bool is_from_elsewhere(const struct recording *recording)
{
	const struct perfsift_metadata *metadata = &recording->metadata;
	struct utsname here;
	return metadata->os_release && uname(&here) == 0 && !equal(metadata->os_release, here.release) &&
	       !names_this_host(recording);
}

static u64 nanoseconds(struct timespec time)
{
	return (u64)time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

/* The latest that the wall clock can have shown at `time` of the recording's clock. */
static u64 latest_wall_time(const struct recording *recording, u64 time, u64 last_time)
{
	const struct perfsift_metadata *metadata = &recording->metadata;
	if (recording->is_live)
		return UINT64_MAX;
	if (metadata->wall_clock_ns && time)
		return metadata->wall_clock_ns + (time - metadata->reference_time) + CLOCK_SLACK;
	time = MAX(time, metadata->first_sample_time);
	u64 still_to_run = time && last_time > time ? last_time - time : 0;
	return nanoseconds(recording->modified) - still_to_run + CLOCK_SLACK;
}

static bool is_older_than_recording(const struct recording *recording, u64 written)
{
	struct statx status;
	if (statx(AT_FDCWD, recording->name, 0, STATX_BTIME, &status) != 0)
		return true;
	u64 begun = (u64)status.stx_btime.tv_sec * NS_PER_SECOND + status.stx_btime.tv_nsec;
	return status.stx_mask & STATX_BTIME && written <= begun && begun <= nanoseconds(recording->modified);
}

/* With -z or a pipe the header lacks it, and it takes a second pass, so that waits for a file that is in doubt. */
static u64 last_time_for(struct catalog *catalog, u64 written)
{
	const struct recording *recording = catalog->recording;
	if (recording->metadata.last_sample_time || recording->is_live ||
	    written > nanoseconds(recording->modified) + CLOCK_SLACK || is_older_than_recording(recording, written))
		return recording->metadata.last_sample_time;
	if (once_begin(&catalog->has_last_time)) {
		catalog->last_time = last_time_in(recording->name);
		once_end(&catalog->has_last_time);
	}
	return catalog->last_time;
}

static bool is_same_inode(const struct identity *identity, const struct inode *inode)
{
	/* Not the device, nor the top of the number: on overlayfs and btrfs, stat() and the kernel disagree. */
	return (u32)identity->inode == (u32)inode->status.st_ino &&
	       (!identity->generation || !inode->generation || (u32)identity->generation == inode->generation);
}

static bool was_written_since_mapped(const struct binary *binary, const struct elf_file *file)
{
	u64 written = nanoseconds(file->inode.status.st_mtim);
	return written > latest_wall_time(binary->catalog->recording, binary->identity.first_mapped,
					  last_time_for(binary->catalog, written));
}

bool is_mapped_file(const struct binary *binary, const struct elf_file *file)
{
	const struct identity *identity = &binary->identity;
	return identity->inode && is_same_inode(identity, &file->inode) && !was_written_since_mapped(binary, file) &&
	       file->inode.status.st_dev == makedev(identity->device_major, identity->device_minor) &&
	       (identity->generation || same_build_id(&identity->build_id, &file->build_id)) &&
	       !is_from_elsewhere(binary->catalog->recording) &&
	       (!identity->build_id.size || same_build_id(&identity->build_id, &file->build_id) ||
		names_this_host(binary->catalog->recording));
}

bool is_mapped_inode(const struct binary *binary, const char *path)
{
	AUTO_CLOSE int fd = open_regular(path);
	struct inode inode = inode_of(fd);
	return fd >= 0 && (!binary->identity.inode || is_same_inode(&binary->identity, &inode));
}

/*
 * perf reads build ids from paths, when recording ends. If another file was at the path by then, or the process was in
 * a container, the id is that other file's. On the same host that shows: the file has the id, was already there, and
 * is not what was mapped.
 */
static bool lent_its_id(const struct binary *binary, const struct elf_file *file, enum provenance provenance)
{
	const struct recording *recording = binary->catalog->recording;
	const struct stat *status = &file->inode.status;
	if (!binary->identity.is_id_late || !binary->identity.inode || !names_this_host(recording) ||
	    recording->is_live)
		return false;
	u64 end = nanoseconds(recording->modified), written = nanoseconds(status->st_mtim),
	    changed = nanoseconds(status->st_ctim);
	bool was_written_meanwhile = written <= end && was_written_since_mapped(binary, file);
	/* In the cache, a hard link keeps the time at which it was written. A copy was written as perf ended. */
	if (provenance == FOUND_BY_ID)
		return was_written_meanwhile && changed > written + COPYING_TIME;
	if (provenance != FOUND_IN_PLACE || is_same_inode(&binary->identity, &file->inode))
		return provenance == FOUND_IN_PLACE && was_written_meanwhile;
	return changed <= end || was_written_meanwhile;
}

static bool check_build_id(struct binary *binary, const struct elf_file *file, enum provenance provenance)
{
	const struct perfsift_build_id *recorded = &binary->identity.build_id;
	if (!same_build_id(recorded, &file->build_id)) {
		binary_set_problem(binary, PROBLEM_MISMATCH, "%s has build id %s, but the recording has %s", file->path,
				   file->build_id.size ? build_id_text(&file->build_id).text : "none",
				   build_id_text(recorded).text);
		return false;
	}
	if (!lent_its_id(binary, file, provenance))
		return true;
	binary->identity.is_id_wrong = true;
	binary_set_problem(
		binary, PROBLEM_MISMATCH,
		"the file that was mapped is not the one whose build id perf took: it was replaced while perf was "
		"recording, or was in a container; record with --buildid-mmap, or give the right file with --symfs");
	return false;
}

static const char *mismatch_without_id(const struct binary *binary, const struct elf_file *file)
{
	if (binary->identity.inode && !is_same_inode(&binary->identity, &file->inode))
		return "the file at that path is not the one that was mapped (its inode differs)";
	if (is_from_elsewhere(binary->catalog->recording))
		return "the recording is from another machine";
	return was_written_since_mapped(binary, file) ? "the file changed after it was mapped" : NULL;
}

bool is_recorded_file(struct binary *binary, const struct elf_file *file, enum provenance provenance)
{
	if (binary->identity.is_id_wrong)
		return false;
	if (binary->identity.build_id.size)
		return check_build_id(binary, file, provenance);
	const char *mismatch = provenance == GIVEN_BY_USER ? NULL : mismatch_without_id(binary, file);
	if (mismatch)
		binary_set_problem(binary, PROBLEM_MISMATCH,
				   "%s, and the recording has no build id for it; put the right file under --symfs",
				   mismatch);
	return !mismatch;
}
