/* Where on this machine a binary and its debug file may be. */
#pragma once

#include "binary/identity.h"

/* NULL, with the binary's problem set, if there is no file that passes the identity check. */
struct elf_file *find_binary_file(struct binary *binary);
/* Likewise for the kernel, which is found only by its build id. */
struct elf_file *find_vmlinux(struct binary *binary);
/* The file that holds what was stripped from `file`, or NULL. */
struct elf_file *find_debug_file(const struct catalog *catalog, const struct elf_file *file);
/* Tries one path. */
struct elf_file *open_if_recorded(struct binary *binary, const char *path, enum provenance provenance);
/* The directory of perf's build-id cache. The caller frees it. */
char *cache_directory(const struct catalog *catalog);
