#include "base/compressor.h"

#include <libdeflate.h>
#include <zstd.h>

/* Each block is a gzip member or a zstd frame of its own, and readers of both take a row of them as one file. */
#define BLOCK_SIZE KIB(512)
enum { FASTEST_LEVEL = 1 };

struct compressing {
	struct compressor *compressor;
	pthread_t thread;
	struct buffer in, out;
	size_t number;
	struct turns given, done;
	struct libdeflate_compressor *gzip;
	ZSTD_CCtx *zstd;
};

static const struct buffer *compress(struct compressing *job, enum compression kind)
{
	if (kind == COMPRESS_NONE)
		return &job->in;
	size_t room = job->in.size + job->in.size / 16 + KIB(1);
	job->out.size = 0;
	char *to = buffer_room(&job->out, room);
	if (kind == COMPRESS_GZIP) {
		job->gzip = job->gzip ? job->gzip : libdeflate_alloc_compressor(FASTEST_LEVEL);
		job->out.size = libdeflate_gzip_compress(job->gzip, job->in.bytes, job->in.size, to, room);
	} else {
		job->zstd = job->zstd ? job->zstd : ZSTD_createCCtx();
		job->out.size = ZSTD_compressCCtx(job->zstd, to, room, job->in.bytes, job->in.size, FASTEST_LEVEL);
	}
	return &job->out;
}

static void write_block(struct compressing *job)
{
	struct compressor *compressor = job->compressor;
	const struct buffer *bytes = compress(job, compressor->kind);
	turn_sleep(&compressor->written, job->number);
	if (!sink_write(compressor->sink, bytes->bytes, bytes->size))
		compressor->has_failed = true;
	turn_end(&compressor->written);
	job->in.size = 0;
}

/* An empty block ends it. */
static void *help(void *context)
{
	struct compressing *job = context;
	for (size_t count = 1; turn_sleep(&job->given, count), job->in.size; count++) {
		write_block(job);
		turn_end(&job->done);
	}
	return NULL;
}

static void start_helpers(struct compressor *compressor, unsigned count)
{
	compressor->helpers = NEW_ARRAY(struct compressing, count + 1);
	for (unsigned i = 0; i <= count; i++)
		compressor->helpers[i].compressor = compressor;
	for (struct compressing *job = compressor->helpers;
	     compressor->helper_count < count && start_helper(&job->thread, help, job); job++)
		compressor->helper_count++;
}

static void hand_on(struct compressor *compressor, bool is_last)
{
	if (!compressor->helpers)
		start_helpers(compressor, is_last || compressor->threads < 2 || compressor->kind == COMPRESS_NONE ?
						  0 :
						  compressor->threads);
	struct compressing *job =
		&compressor->helpers[compressor->helper_count ? compressor->block_count % compressor->helper_count : 0];
	turn_sleep(&job->done, job->given.current);
	SWAP(job->in, compressor->block);
	job->number = compressor->block_count++;
	compressor->helper_count ? turn_end(&job->given) : write_block(job);
}

bool compressor_flush(struct compressor *compressor)
{
	if (compressor->block.size >= BLOCK_SIZE)
		hand_on(compressor, false);
	return !compressor->has_failed;
}

void compressor_finish(struct compressor *compressor)
{
	if (compressor->block.size)
		hand_on(compressor, true);
	for (unsigned i = 0; compressor->helpers && i < MAX(compressor->helper_count, 1); i++) {
		struct compressing *job = &compressor->helpers[i];
		if (compressor->helper_count) {
			turn_sleep(&job->done, job->given.current);
			turn_end(&job->given);
			pthread_join(job->thread, NULL);
		}
		buffer_free(&job->in);
		buffer_free(&job->out);
		libdeflate_free_compressor(job->gzip);
		ZSTD_freeCCtx(job->zstd);
	}
	free(MOVE(compressor->helpers));
	buffer_free(&compressor->block);
}
