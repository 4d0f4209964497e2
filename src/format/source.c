#include "format/source.h"

#include "base/decompress.h"

#include <errno.h>
#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

#define WINDOW_SIZE MIB(4)
#define BUFFER_SIZE KIB(512)
/* Past this backlog a window gives its pages back once it is scanned, and takes them again when it is used. */
#define MOST_RESIDENT MIB(32)
/* The window of perf's highest compression level. */
enum { LARGEST_WINDOW_LOG = 27 };

static struct block *block_new(const struct source *source, u8 *bytes, size_t capacity, bool is_mapped)
{
	struct block *block = NEW(struct block);
	*block = (struct block){ .pool = source->pool, .bytes = bytes, .capacity = capacity, .is_mapped = is_mapped };
	return block;
}

static void block_free(struct block *block)
{
	if (block->is_mapped)
		munmap(block->bytes, block->capacity);
	else
		free(block->bytes);
	free(block);
}

void block_release(struct block *block)
{
	if (!block || --block->users)
		return;
	struct block_pool *pool = block->pool;
	*(block->is_mapped ? &pool->mapped : &pool->held) -= block->capacity;
	if (block->is_mapped || block->capacity != BUFFER_SIZE) {
		block_free(block);
		return;
	}
	block->next_free = pool->free;
	pool->free = block;
}

void block_pool_free(struct block_pool *pool)
{
	for (struct block *block = pool->free, *next; block; block = next) {
		next = block->next_free;
		block_free(block);
	}
}

static void move_to_block(struct source *source, struct block *block, size_t start, size_t end)
{
	*(block->is_mapped ? &block->pool->mapped : &block->pool->held) += block->capacity;
	block->file = source->file;
	block_release(source->block);
	source->block = block_share(block);
	source->next = block->bytes + start;
	source->end = block->bytes + end;
}

static void map_window(struct source *source, u64 size)
{
	u64 offset = source_offset(source);
	u64 start = offset & ~((u64)getpagesize() - 1);
	u64 end = MIN(range_end(offset, MAX(size, WINDOW_SIZE)), source->limit);
	u8 *bytes = mmap(NULL, end - start, PROT_READ, MAP_PRIVATE, source->fd, (off_t)start);
	if (bytes == MAP_FAILED) {
		source->failure = strerrordesc_np(errno);
		return;
	}
	if (source->block && source->pool->mapped > MOST_RESIDENT)
		madvise(source->block->bytes, source->block->capacity, MADV_DONTNEED);
	move_to_block(source, block_new(source, bytes, end - start, true), offset - start, end - start);
	source->end_offset = end;
}

/* The room after the bytes at hand. A buffer grows only as bytes really arrive, whatever size a record claims. */
static size_t make_room(struct source *source)
{
	if (!source->block || source->end == source->block->bytes + source->block->capacity) {
		size_t left = source_left(source), capacity = MAX(BUFFER_SIZE, left * 2);
		struct block *block = capacity == BUFFER_SIZE ? source->pool->free : NULL;
		if (block)
			source->pool->free = block->next_free;
		else
			block = block_new(source, reallocate(NULL, capacity, 1), capacity, false);
		if (left)
			memcpy(block->bytes, source->next, left);
		move_to_block(source, block, 0, left);
	}
	return source->block->bytes + source->block->capacity - source->end;
}

static size_t read_more(struct source *source, size_t room)
{
	ssize_t got;
	while ((got = read(source->fd, (u8 *)source->end, room)) < 0) {
		if (errno == EAGAIN) {
			poll(&(struct pollfd){ .fd = source->fd, .events = POLLIN }, 1, -1);
		} else if (errno != EINTR) {
			source->failure = strerrordesc_np(errno);
			return 0;
		}
	}
	return got;
}

static size_t decompress_more(struct source *source, size_t room)
{
	if (is_bomb(source->fed, source->end_offset)) {
		source->failure = BOMB_MESSAGE;
		return 0;
	}
	ZSTD_outBuffer output = { .dst = (u8 *)source->end, .size = room };
	do {
		size_t result = ZSTD_decompressStream(source->zstd, &output, &source->input);
		if (ZSTD_isError(result))
			source->failure = ZSTD_getErrorName(result);
	} while (!source->failure && !output.pos && source->input.pos < source->input.size);
	return output.pos;
}

bool source_fill(struct source *source, u64 size)
{
	if (source->kind == SOURCE_FILE) {
		if (source->end_offset < source->limit && !source->failure)
			map_window(source, size);
		return source_left(source) >= size;
	}
	while (source_left(source) < size) {
		if (source->failure || source->end_offset == source->limit)
			return false;
		size_t room = make_room(source);
		size_t got = source->kind == SOURCE_PIPE ? read_more(source, room) : decompress_more(source, room);
		source->end += got;
		source->end_offset += got;
		if (!got)
			source->limit = source->end_offset;
	}
	return true;
}

void source_feed(struct source *source, const u8 *bytes, size_t size)
{
	if (!source->zstd) {
		source->zstd = ZSTD_createDCtx();
		ZSTD_DCtx_setParameter(source->zstd, ZSTD_d_windowLogMax, LARGEST_WINDOW_LOG);
	}
	source->input = (ZSTD_inBuffer){ .src = bytes, .size = size };
	source->fed += size;
	source->limit = UINT64_MAX;
}

bool source_is_idle(const struct source *source)
{
	return source->kind == SOURCE_PIPE && !source_left(source) &&
	       poll(&(struct pollfd){ .fd = source->fd, .events = POLLIN }, 1, 0) == 0;
}

struct source source_of_file(struct block_pool *pool, const char *file, int fd, u64 start, u64 limit)
{
	return (struct source){ SOURCE_FILE, pool, file, .fd = fd, .end_offset = MIN(start, limit), .limit = limit };
}

struct source source_of_pipe(struct block_pool *pool, const char *file, int fd, u64 start)
{
	return (struct source){ SOURCE_PIPE, pool, file, .fd = fd, .end_offset = start, .limit = UINT64_MAX };
}

struct source source_of_zstd(struct block_pool *pool, const char *file)
{
	return (struct source){ SOURCE_ZSTD, pool, file, .fd = -1 };
}

void source_free(struct source *source)
{
	block_release(source->block);
	ZSTD_freeDCtx(source->zstd);
}
