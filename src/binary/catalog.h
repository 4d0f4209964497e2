/* All the binaries of a recording, each once. Only the thread that reads adds to it. */
#pragma once

#include "base/intern.h"
#include "binary/binary.h"
#include "format/recording.h"

/* Where to look for names. Each may be NULL. */
struct search_options {
	const char *symfs, *kallsyms, *vmlinux, *buildid_dir;
	bool keep_mangled;
};

/* Starts zeroed but for the first two. */
struct catalog {
	const struct recording *recording;
	struct search_options options;
	VECTOR(struct binary *) binaries; /* in the order of `keys` */
	struct interner keys;
	struct interner id_paths;
	VECTOR(struct perfsift_build_id) ids; /* in the order of `id_paths` */
	const char *vmlinux_path; /* under which the recording files the kernel's build id */
	_Atomic(struct binary *) kernel;
	struct arena arena;
};

/* Notes a build id that the recording gives by path. */
void catalog_add_build_id(struct catalog *catalog, const struct perfsift_file_id *file);
/* The binary that an MMAP or MMAP2 record maps. */
struct binary *catalog_user_binary(struct catalog *catalog, const struct perfsift_record *record);
struct binary *catalog_kernel_binary(struct catalog *catalog, const struct perfsift_record *record);
struct binary *catalog_kernel_stub(struct catalog *catalog, const char *name);
void catalog_free(struct catalog *catalog);

#define KERNEL_NAME "[kernel.kallsyms]"
