/*
 * Reads a pack: a compressed tar file with a recording and what its names came from. Any other tar file with a
 * perf.data in it, and a recording that was merely compressed, are read the same way.
 *
 * Members go to unnamed temporary files, and their names are only ever keys. So no name can lead anywhere.
 */
#pragma once

#include "base/error.h"
#include "base/file.h"
#include "base/intern.h"
#include "format/damage.h"

#include <perfsift/metadata.h>

#define PACK_RECORDING "perf.data"
#define PACK_NOTE "README"
#define PACK_FILES "files/"

struct pack_member {
	u64 offset, size;
};

/* Starts zeroed. */
struct pack {
	VECTOR(int) parts; /* open files: the recording, then data.0 and on if it is a directory */
	struct timespec modified;
	bool has_files; /* it was made by `perfsift pack`, so it has every file that there is to be had */
	struct interner names;
	VECTOR(struct pack_member) members; /* in the order of `names` */
	struct file_content content;
};

/* `start` has the bytes that were read from `fd` already. */
struct error *pack_open(struct pack *pack, const char *name, int fd, perfsift_bytes start, struct damage *damage);
/* A member under PACK_FILES. Empty if there is none. */
perfsift_bytes pack_member(const struct pack *pack, const char *name);
void pack_close(struct pack *pack);
