/* All the binaries of a recording, each once. Only the thread that reads adds to it. */
#pragma once

#include "base/intern.h"
#include "binary/binary.h"
#include "binary/store.h"
#include "format/recording.h"

/* Where to look for names. Each may be NULL. */
struct search_options {
	const char *symfs, *kallsyms, *vmlinux, *buildid_dir;
	bool keep_mangled;
	const char *executable, *perf_maps; /* files for any binary of their names; the second is a list */
	bool wants_lines; /* so the kernel's ELF file is worth a search, even if there is a kallsyms */

	bool notes_files; /* for a pack */
	size_t memory_limit; /* for DWARF; 0 for a quarter of what there is */
	struct store *store; /* to share with other recordings */
};

/* Starts zeroed but for the first two. */
struct catalog {
	const struct recording *recording;
	struct search_options options;
	VECTOR(struct binary *) binaries; /* in the order of `keys` */
	struct interner keys;
	struct interner id_paths;
	VECTOR(struct filed_id {
		struct perfsift_build_id id;
		bool has_rivals; /* files of several containers have that path */
	}) ids; /* in the order of `id_paths` */
	const char *vmlinux_path; /* under which the recording files the kernel's build id */
	_Atomic(struct binary *) kernel;
	struct once has_looked_for_kcore;
	struct elf_file *kcore;
	struct once has_last_time;
	u64 last_time; /* of any record */
	struct arena arena;

	struct store own_store;
	/* Under the lock of the store that is used. */
	bool has_added_images;
	VECTOR(struct elf_file *) spare_files; /* those that turned out to be copies */

	pthread_mutex_t mutex; /* for what follows, which the workers add to */

	struct interner member_names;
	VECTOR(perfsift_bytes) members;
};

static inline struct store *store_of(struct catalog *catalog)
{
	/* A pack is read with nothing but what it holds. */
	return catalog->options.store && !catalog->recording->pack.has_files ? catalog->options.store :
									       &catalog->own_store;
}

/* Notes a build id that the recording gives by path. */
void catalog_add_build_id(struct catalog *catalog, const struct perfsift_file_id *file);
/* The binary that an MMAP or MMAP2 record maps. */
struct binary *catalog_user_binary(struct catalog *catalog, const struct perfsift_record *record);
struct binary *catalog_kernel_binary(struct catalog *catalog, const struct perfsift_record *record);
struct binary *catalog_kernel_stub(struct catalog *catalog, const char *name, u64 start);
/* A file that the user names, rather than the recording. */
struct binary *catalog_given_file(struct catalog *catalog, const char *path, const struct binary_kind *kind);
void catalog_free(struct catalog *catalog);

/* A module is one object, whether it is called [scsi_mod], scsi-mod.ko or scsi_mod.ko.xz. NULL if it is no module. */
const char *module_name(const char *path, struct arena *arena);

#define KERNEL_NAME "[kernel.kallsyms]"
