/* The kernel's names: from a vmlinux or a kallsyms of the build that was recorded, wherever KASLR had put it. */
#pragma once

#include "binary/image.h"
#include "binary/kallsyms.h"

struct kernel {
	struct image *vmlinux; /* or else: */
	struct kallsyms kallsyms;
	u64 slide; /* from the addresses in those to the recorded ones */
	bool is_running;
	bool has_recorded_modules; /* `kallsyms` is from the time of the recording */
	char *path; /* of `kallsyms` */
	/* What is loaded now, for when `kallsyms` is a copy from another time. */
	struct once has_live;
	struct kallsyms live;
};

/* The recorded kernel's tables, or NULL. */
struct kernel *kernel_of(const struct catalog *catalog);
/* As it was while recording; 0 if it is not known. */
u64 kernel_address_of(const struct catalog *catalog, const char *name);
bool is_from_running_kernel(const struct catalog *catalog);
/* NULL unless the recorded kernel is running and shows its addresses. */
const struct kallsyms *live_kallsyms(struct catalog *catalog);
/* The code of any part of the kernel, from the copy that `perf record --kcore` made. */
perfsift_bytes kcore_code_at(struct binary *binary, u64 offset);
/* The symbol whose recorded address is the binary's `anchor`. */
const char *kernel_anchor_name(const struct binary *binary);
