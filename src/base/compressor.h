/* Compresses a stream block by block on several threads, and writes the blocks in order. */
#pragma once

#include "base/sink.h"
#include "base/threads.h"
#include "base/vector.h"

enum compression { COMPRESS_NONE, COMPRESS_GZIP, COMPRESS_ZSTD };

/* Starts zeroed but for the first three. */
struct compressor {
	struct sink *sink;
	enum compression kind;
	unsigned threads;
	struct buffer block; /* write here, and call compressor_flush() now and then */
	struct compressing *helpers;
	unsigned helper_count;
	size_t block_count;
	u32 checksum, size; /* as gzip ends with them */
	struct turns written;
	atomic_bool has_failed;
};

enum compression compression_by_name(const char *name);
/* Hands the block on if it is full. False once a write has failed. */
bool compressor_flush(struct compressor *compressor);
/* Writes what is left, and frees all. It may be called twice. */
void compressor_finish(struct compressor *compressor);
