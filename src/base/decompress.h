/* gzip, xz and zstd, told apart by their first bytes. */
#pragma once

#include "base/buffer.h"

struct archive;

/* Nothing real shrinks more than this; stack dumps that are nearly all alike come to about half of it. */
static inline bool is_bomb(u64 compressed, u64 expanded)
{
	return expanded > MIB(64) + 4096 * compressed;
}

#define BOMB_MESSAGE "it expands more than 4096 times"

bool looks_compressed(const u8 *bytes, size_t size);
/* Appends what the bytes expand to. False if they are not sound. */
bool decompress(const u8 *bytes, size_t size, struct buffer *out);
/* A libarchive reader for those three. It takes what is not a tar file for one member. */
struct archive *new_archive_reader(void);
