/*
 * A stream of bytes, in blocks that stay put while any record in them is in use. The bytes come from windows onto a
 * file, from a pipe, or out of zstd. Only the thread that reads touches any of this.
 */
#pragma once

#include "base/common.h"

#include <zstd.h>

struct block {
	struct block_pool *pool;
	struct block *next_free;
	const char *file; /* for messages */
	u8 *bytes;
	size_t capacity;
	size_t users;
	bool is_mapped;
};

/* Starts zeroed. */
struct block_pool {
	struct block *free;
	size_t held; /* bytes of blocks that are in use and not mapped */
	size_t mapped;
};

void block_release(struct block *block);
void block_pool_free(struct block_pool *pool);

static inline struct block *block_share(struct block *block)
{
	block->users++;
	return block;
}

enum source_kind { SOURCE_FILE, SOURCE_PIPE, SOURCE_ZSTD };

struct source {
	enum source_kind kind;
	struct block_pool *pool;
	const char *file;
	struct block *block;
	const u8 *next, *end; /* the bytes at hand */
	u64 end_offset; /* of `end`, in the stream */
	const char *failure; /* why reading stopped early */
	int fd;
	u64 limit; /* a file is read up to here */
	/* For zstd: what it is fed. The stream spans records, so the context is kept. */
	ZSTD_DCtx *zstd;
	ZSTD_inBuffer input;
	u64 fed;
};

struct source source_of_file(struct block_pool *pool, const char *file, int fd, u64 start, u64 limit);
struct source source_of_pipe(struct block_pool *pool, const char *file, int fd, u64 start);
struct source source_of_zstd(struct block_pool *pool, const char *file);
void source_free(struct source *source);
/* Gives a zstd source more input, which must last until source_need() next fails. */
void source_feed(struct source *source, const u8 *bytes, size_t size);
/* Whether reading a pipe would have to wait for its writer. */
bool source_is_idle(const struct source *source);
bool source_fill(struct source *source, u64 size);

static inline size_t source_left(const struct source *source)
{
	return source->end - source->next;
}

static inline u64 source_offset(const struct source *source)
{
	return source->end_offset - source_left(source);
}

/* Puts `size` bytes at `next`, which may move to another block. False if there are fewer; then all are at hand. */
static inline bool source_need(struct source *source, u64 size)
{
	return likely(source_left(source) >= size) || source_fill(source, size);
}
