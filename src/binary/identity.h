/* The one test of whether a file is the binary that was recorded. Nothing is read from a file that fails it. */
#pragma once

#include "binary/catalog.h"
#include "binary/elf_file.h"

/* How a file was come by, which decides what its inode and its times can tell. */
enum provenance {
	FOUND_IN_PLACE, /* at the recorded path */
	FOUND_BY_ID,
	GIVEN_BY_USER,
};

/* If not, the binary's problem says why. */
bool is_recorded_file(struct binary *binary, const struct elf_file *file, enum provenance provenance);
/* Whether it is the very file that was mapped, and unchanged: the best proof there is. */
bool is_mapped_file(const struct binary *binary, const struct elf_file *file);
/* For a file that goes on being written after it is mapped. */
bool is_mapped_inode(const struct binary *binary, const char *path);
bool same_build_id(const struct perfsift_build_id *a, const struct perfsift_build_id *b);

struct build_id_text {
	char text[2 * sizeof(((struct perfsift_build_id *)0)->bytes) + 1];
};

struct build_id_text build_id_text(const struct perfsift_build_id *id);
/* Whether the recording names another host and another kernel than this machine's. */
bool is_from_elsewhere(const struct recording *recording);
