#include "base/compressor.h"

#include "base/text.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <zstd.h>

/* Each is a zstd frame of its own. Perfetto reads only the first member of a gzip file, so there they are one. */
#define BLOCK_SIZE KIB(512)
enum { FASTEST_LEVEL = 1 };

struct compressing {
	struct compressor *compressor;
	pthread_t thread;
	struct buffer in, out;
	size_t number;
	struct turns given, done;
	u8 *deflate_memory;
	ZSTD_CCtx *zstd;
};

/* It ends at a whole byte, and does not end the stream. */
static size_t deflate_block(struct compressing *job, u8 *to, size_t room)
{
	AUTO_FREE struct isal_zstream *stream = NEW(struct isal_zstream);
	isal_deflate_stateless_init(stream);
	stream->level = FASTEST_LEVEL;
	stream->level_buf_size = ISAL_DEF_LVL1_DEFAULT;
	stream->level_buf = job->deflate_memory =
		job->deflate_memory ? job->deflate_memory : allocate(stream->level_buf_size, 1);
	stream->flush = FULL_FLUSH;
	stream->next_in = (u8 *)job->in.bytes;
	stream->avail_in = job->in.size;
	stream->next_out = to;
	stream->avail_out = room;
	isal_deflate_stateless(stream);
	return stream->total_out;
}

static const struct buffer *compress(struct compressing *job, enum compression kind)
{
	if (kind == COMPRESS_NONE)
		return &job->in;
	size_t room = job->in.size + job->in.size / 16 + KIB(1);
	job->out.size = 0;
	char *to = buffer_room(&job->out, room);
	if (kind == COMPRESS_GZIP) {
		job->out.size = deflate_block(job, (u8 *)to, room);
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
	if (compressor->kind == COMPRESS_GZIP) {
		if (!job->number)
			put_bytes(&compressor->sink->buffer, "\x1f\x8b\x08\0\0\0\0\0\x04\x03", 10);
		compressor->checksum = crc32_gzip_refl(compressor->checksum, (u8 *)job->in.bytes, job->in.size);
		compressor->size += job->in.size;
	}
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

enum compression compression_by_name(const char *name)
{
	return ends_with(name, ".gz") ? COMPRESS_GZIP : ends_with(name, ".zst") ? COMPRESS_ZSTD : COMPRESS_NONE;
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
		free(job->deflate_memory);
		ZSTD_freeCCtx(job->zstd);
	}
	if (compressor->helpers && compressor->kind == COMPRESS_GZIP) {
		/* A last block that is empty. */
		put_bytes(&compressor->sink->buffer, "\x03", 2);
		put_bytes(&compressor->sink->buffer, (u32[]){ compressor->checksum, compressor->size },
			  2 * sizeof(u32));
	}
	free(MOVE(compressor->helpers));
	buffer_free(&compressor->block);
}
