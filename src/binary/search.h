/* Where on this machine a binary and the files that go with it may be. Each of these gives NULL if it finds none. */
#pragma once

#include "binary/files.h"
#include "binary/identity.h"

/* A file that passes the identity check. If there is none, the binary's problem says why. */
struct elf_file *find_binary_file(struct binary *binary);
/* Likewise for the kernel, which is found only by its build id unless the user names the file. */
struct elf_file *find_vmlinux(struct binary *binary);
/* `file` is the binary's own. This holds what was stripped from it. */
struct elf_file *find_debug_file(const struct binary *binary, const struct elf_file *file);
/* The file in which dwz put what `debug` shares with others. */
struct elf_file *find_shared_debug_file(const struct binary *binary, const struct elf_file *file,
					const struct elf_file *debug);
/* `is_wanted` confirms each file that is found at `name`, which is in `directory` or beside the binary. */
struct elf_file *find_split_file(const struct binary *binary, const struct elf_file *file, const char *name,
				 const char *directory, bool (*is_wanted)(const struct elf_file *found, u64 id),
				 u64 id);
/* The directory of perf's build-id cache. The caller frees it. */
char *cache_directory(const struct catalog *catalog);
/* Where the process that mapped the binary sees `path`, if it is still running. The caller frees it. */
char *path_in_namespace(const struct binary *binary, const char *path);
