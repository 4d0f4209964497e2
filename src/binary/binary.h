/*
 * Something that was mapped: a file, the kernel, a module, JIT code. Its tables are read when the first address in it
 * is looked up, and do not change after that. Any thread may call these functions.
 */
#pragma once

#include "base/buffer.h"
#include "base/threads.h"
#include "binary/probe.h"

#include <perfsift/metadata.h>

/* What the recording says about which file it was. Any part may be missing. */
struct identity {
	struct perfsift_build_id build_id;
	bool is_id_late; /* perf read it from the path when recording ended, rather than the kernel from the file */
	bool is_id_wrong; /* and the file had been replaced by then */
	u32 device_major, device_minor;
	u64 inode, generation;
	u64 first_mapped; /* on the recording's clock */
};

/* Why a binary has no names. */
enum problem {
	PROBLEM_NONE,
	PROBLEM_MISSING,
	PROBLEM_MISMATCH, /* something was found, but it is not what was recorded */
};

/* What a lookup finds. */
struct symbol {
	enum { SYMBOL_NONE, SYMBOL_DISPUTED, SYMBOL_UNNAMED, SYMBOL_STUB, SYMBOL_NAMED } kind;
	u32 index; /* the binary's own */
	u64 start; /* as an offset like the one that was looked up */
};

struct binary;

/* What differs between the kinds of binary. Only `name` and `find` are required, and `put_name` if it finds any. */
struct binary_kind {
	const char *name;
	/* Sets `tables`, or the problem. */
	void (*load)(struct binary *binary);
	void (*unload)(void *tables);
	struct symbol (*find)(struct binary *binary, struct probe *probe);
	void (*put_name)(struct buffer *out, struct binary *binary, struct symbol symbol);
	/* Turns the probe's offset into an address in the binary's image. False if it has none. */
	bool (*locate)(const struct binary *binary, struct probe *probe);
	/* The bytes from an offset on, or none. */
	perfsift_bytes (*code)(struct binary *binary, u64 offset);
	bool is_kernel;
	bool is_file;
	bool is_jit;
};

extern const struct binary_kind program_kind, vdso_kind, jit_kind, jitdump_kind, kernel_kind, module_kind,
	kernel_stub_kind, memory_kind, image_kind, given_program_kind;

struct binary {
	const struct binary_kind *kind;
	struct catalog *catalog;
	u32 id; /* from 1 */
	u64 hash; /* of all that tells it from others, and the same on any machine */
	const char *path; /* as recorded */
	const char *long_name, *name; /* as perf shows it in script and in report */
	struct identity identity;
	i32 pid; /* of the first process to map it */
	u64 start, size; /* of that mapping */
	u64 anchor; /* for the kernel: where the symbol that follows its path was */
	struct once loaded;
	void *tables;
	struct image *image; /* if its names come from an ELF file */
	const char *origin; /* where its names were found */
	enum problem problem;
	char *explanation; /* of the problem, with the cure if there is one */
	atomic_bool has_disputes;
};

void binary_load(struct binary *binary);
void binary_set_problem(struct binary *binary, enum problem problem, const char *format, ...) PRINTF(3);
void binary_free(struct binary *binary);
/* That of its file, if one was found, and else what the recording says. */
const struct perfsift_build_id *binary_build_id(const struct binary *binary);

/* The probe is at an offset: in the file for files; from the start for modules; and otherwise an address. */
struct symbol binary_find(struct binary *binary, struct probe *probe);
/* The image that has the probe's offset, which becomes an address in it; or NULL. */
struct image *binary_image_at(struct binary *binary, struct probe *probe);
/* For a return address: the function that made the call, which may have been its last instruction. */
struct symbol binary_find_caller(struct binary *binary, u64 offset);
/* The machine code from an offset on. Empty if it is not to be had. */
perfsift_bytes binary_code_at(struct binary *binary, u64 offset);
/* Likewise, but only as its image has it. */
perfsift_bytes image_code_at(struct binary *binary, u64 offset);
/* For a symbol that is SYMBOL_UNNAMED or better. */
void put_symbol_name(struct buffer *out, struct binary *binary, struct symbol symbol);
