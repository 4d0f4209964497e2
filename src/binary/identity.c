#include "binary/identity.h"

#include "base/text.h"

#include <sys/sysmacros.h>
#include <sys/utsname.h>

/* File times are those of the last timer tick. */
#define CLOCK_SLACK (NS_PER_SECOND / 100)
/* The longest that perf is taken to spend on build ids after the last sample. */
#define LONGEST_EPILOGUE (60 * NS_PER_SECOND)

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
static u64 latest_wall_time(const struct recording *recording, u64 time)
{
	const struct perfsift_metadata *metadata = &recording->metadata;
	if (recording->is_live)
		return UINT64_MAX;
	if (metadata->wall_clock_ns && time)
		return metadata->wall_clock_ns + (time - metadata->reference_time) + CLOCK_SLACK;
	time = MAX(time, metadata->first_sample_time);
	u64 still_to_run = metadata->last_sample_time > time ? metadata->last_sample_time - time : 0;
	return nanoseconds(recording->modified) - still_to_run + CLOCK_SLACK;
}

static bool is_same_inode(const struct identity *identity, const struct elf_file *file)
{
	/* Not the device: overlayfs and btrfs show stat() another than they show the kernel. */
	return identity->inode == file->status.st_ino &&
	       (!identity->generation || !file->generation || (u32)identity->generation == file->generation);
}

static bool was_written_since_mapped(const struct binary *binary, const struct elf_file *file)
{
	return nanoseconds(file->status.st_mtim) >
	       latest_wall_time(binary->catalog->recording, binary->identity.first_mapped);
}

/*
 * perf reads build ids when recording ends. If the file was replaced before that, the id is the successor's. That
 * shows as a file on the same device of the same host, made or written while perf ran, that is not what was mapped.
 */
static bool got_successors_id(const struct binary *binary, const struct elf_file *file)
{
	const struct recording *recording = binary->catalog->recording;
	const struct identity *identity = &binary->identity;
	if (!identity->is_id_late || !identity->inode || !names_this_host(recording) ||
	    file->status.st_dev != makedev(identity->device_major, identity->device_minor))
		return false;
	u64 end = nanoseconds(recording->modified), written = nanoseconds(file->status.st_mtim);
	if (is_same_inode(identity, file))
		return written <= end && was_written_since_mapped(binary, file);
	/* A file that is moved into place keeps the time at which it was written, but not this one. */
	u64 placed = nanoseconds(file->status.st_ctim);
	u64 start = latest_wall_time(recording, 0) - LONGEST_EPILOGUE;
	return (written >= start && written <= end) || (placed >= start && placed <= end);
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
	if (provenance != FOUND_IN_PLACE || !got_successors_id(binary, file))
		return true;
	binary->identity.is_id_wrong = true;
	binary_set_problem(binary, PROBLEM_MISMATCH,
			   "it was replaced while perf was recording, so the recorded build id is its successor's; "
			   "`perf record --buildid-mmap` prevents that");
	return false;
}

static const char *mismatch_without_id(const struct binary *binary, const struct elf_file *file)
{
	if (binary->identity.inode && !is_same_inode(&binary->identity, file))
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
