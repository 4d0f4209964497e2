#include "format/reader.h"

#include "base/decompress.h"
#include "base/text.h"
#include "format/features.h"
#include "format/header.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>

#include <sys/stat.h>

/* How much may wait for a round to end. A file needs no memory for that; a pipe and zstd do. */
#define MOST_HELD_BYTES MIB(512)
enum { MOST_HELD_SPANS = 2 << 20 };

static void add_input(struct reader *reader, struct source source, u64 missing)
{
	struct input input = { .stored.source = source, .missing = missing };
	input.inflated.source = source_of_zstd(source.pool, source.file);
	vector_push(&reader->inputs, input);
}

/* A recording that was not made for a pipe has to be read from its end too, so one in a pipe is stored first. */
static struct error *spool(const char *name, const u8 *preamble, int *fd)
{
	AUTO_CLOSE int pipe = *fd;
	*fd = open_temporary_file();
	u8 bytes[KIB(64)];
	memcpy(bytes, preamble, PREAMBLE_SIZE);
	for (ssize_t size = PREAMBLE_SIZE; size; size = read_fully(pipe, bytes, sizeof(bytes)))
		if (*fd < 0 || size < 0 || !write_all(*fd, bytes, size))
			return error_new("%s: cannot make a temporary copy: %m", name);
	return NULL;
}

/* On success the input owns `fd`. */
static struct error *open_main_input(struct reader *reader, const char *name, int *fd)
{
	struct recording *recording = &reader->recording;
	struct stat status;
	u8 preamble[PREAMBLE_SIZE];
	ssize_t size = fstat(*fd, &status) == 0 ? read_fully(*fd, preamble, sizeof(preamble)) : -1;
	if (size < 0)
		return error_from_errno(name);
	struct pack *pack = &recording->pack;
	if (!pack->parts.count) {
		pack->modified = status.st_mtim;
		recording->is_live = !S_ISREG(status.st_mode);
	}
	if (!pack->parts.count && looks_compressed(preamble, size)) {
		TRY(pack_open(pack, name, *fd, (perfsift_bytes){ preamble, size }, &recording->damage));
		close(*fd);
		*fd = fcntl(pack->parts.items[0], F_DUPFD_CLOEXEC, 0);
		return open_main_input(reader, name, fd);
	}
	TRY(read_preamble(recording, preamble, size));
	recording->modified = pack->modified;
	bool is_stream = !S_ISREG(status.st_mode);
	if (recording->is_piped) {
		add_input(reader,
			  is_stream ? source_of_pipe(&reader->scan.blocks, name, *fd, PREAMBLE_SIZE) :
				      source_of_file(&reader->scan.blocks, name, *fd, PREAMBLE_SIZE, status.st_size),
			  0);
		return NULL;
	}
	if (is_stream)
		TRY(spool(name, preamble, fd));
	u64 file_size = lseek(*fd, 0, SEEK_END);
	TRY(read_file_header(recording, *fd, file_size));
	u64 end = recording->is_unfinished ? file_size : range_end(recording->data_offset, recording->data_size);
	add_input(reader, source_of_file(&reader->scan.blocks, name, *fd, recording->data_offset, MIN(end, file_size)),
		  end > file_size ? end - file_size : 0);
	return NULL;
}

static int open_part(const struct recording *recording, const char *name, unsigned number)
{
	if (!recording->pack.parts.count)
		return open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	errno = ENOENT;
	return number + 1 < recording->pack.parts.count ?
		       fcntl(recording->pack.parts.items[number + 1], F_DUPFD_CLOEXEC, 0) :
		       -1;
}

/* `perf record --threads` writes data.0, data.1 and so on beside the file that has the header. */
static struct error *open_siblings(struct reader *reader)
{
	struct recording *recording = &reader->recording;
	for (unsigned number = 0;; number++) {
		const char *name = arena_format(&recording->arena, "%s/data.%u", recording->directory, number);
		int fd = open_part(recording, name, number);
		if (fd < 0 && errno != ENOENT)
			return error_from_errno(name);
		if (fd < 0 && !number && recording->metadata.directory_version)
			damage_note(&recording->damage, name, 0, 0, "the file that holds the samples is missing");
		if (fd < 0)
			return NULL;
		off_t size = lseek(fd, 0, SEEK_END);
		add_input(reader, source_of_file(&reader->scan.blocks, name, fd, 0, MAX(size, 0)), 0);
		recording->metadata.directory_version = 1;
	}
}

static struct error *open_inputs(struct reader *reader, const char *path)
{
	struct recording *recording = &reader->recording;
	bool is_stdin = equal(path, "-");
	const char *name = recording->name = is_stdin ? "standard input" : arena_string(&recording->arena, path);
	struct stat status;
	if (!is_stdin && stat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
		recording->directory = name;
		name = arena_format(&recording->arena, "%s/data", path);
		if (access(name, F_OK) != 0 && errno == ENOENT)
			return error_new("%s: not a perf recording: it is a directory with no file named data", path);
	}
	if (is_stdin && isatty(STDIN_FILENO))
		return error_usage("standard input is a terminal; pipe a recording into it, or name a file");
	AUTO_CLOSE int fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(name, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return error_from_errno(name);
	TRY(open_main_input(reader, name, &fd));
	fd = -1;
	if (recording->pack.parts.count > 1)
		recording->directory = recording->name;
	if (!recording->directory && recording->metadata.directory_version)
		recording->directory = dirname(arena_string(&recording->arena, path));
	return recording->directory ? open_siblings(reader) : NULL;
}

/* The one that is furthest behind in time, so that little has to wait. NULL when all are finished. */
static struct input *next_input(struct reader *reader)
{
	struct input *behind = NULL;
	FOR_EACH (input, &reader->inputs)
		if (!input->is_finished && (!behind || input->latest_time < behind->latest_time))
			behind = input;
	return behind;
}

static bool is_overfull(const struct reader *reader)
{
	return reader->scan.blocks.held > MOST_HELD_BYTES || reader->scan.queue.spans.count > MOST_HELD_SPANS;
}

struct error *reader_open(struct reader *reader, const char *path, enum record_order order)
{
	struct recording *recording = &reader->recording;
	struct scan *scan = &reader->scan;
	scan->recording = recording;
	scan->decoder.events = &recording->events;
	TRY(open_inputs(reader, path));
	struct input *input = reader->inputs.items;
	scan->keeps_file_order = order == ORDER_FILE;
	while (!input->is_finished && !recording->events.count && !is_overfull(reader))
		TRY(scan_input(scan, input, 1));
	if (!recording->events.count)
		return error_new("%s: at offset %" PRIu64 ", the recording ends before it names an event",
				 recording->name, input->stored.source.end_offset);
	if (order == ORDER_CAUSAL && !recording->events.list[0]->trailer_size)
		scan->keeps_file_order = true;
	while (!input->is_finished && !scan->is_past_prologue && !is_overfull(reader))
		TRY(scan_input(scan, input, KIB(4)));
	describe_events(recording);
	scan->is_shared = true;
	return NULL;
}

struct error *reader_next_batch(struct reader *reader, size_t size, struct batch *batch)
{
	struct queue *queue = &reader->scan.queue;
	for (;;) {
		struct input *input = next_input(reader);
		if (!input || reader->scan.keeps_file_order)
			queue_release_all(queue);
		bool force = is_overfull(reader);
		u64 ready = queue_ready_size(queue);
		if (!input || force || ready >= size || (ready && source_is_idle(&input->stored.source)))
			queue_take(queue, &reader->recording.events, size, force, batch);
		reader->was_forced |= force && input;
		if (batch->size)
			batch->number = reader->batch_count++;
		if (batch->size || !input)
			return NULL;
		TRY(scan_input(&reader->scan, input, size));
	}
}

void reader_finish(struct reader *reader)
{
	scan_finish(&reader->scan);
}

u64 reader_total_size(const struct reader *reader)
{
	u64 size = 0;
	FOR_EACH (input, &reader->inputs)
		size += input->stored.source.kind == SOURCE_FILE ? input->stored.source.limit : 0;
	return size;
}

u64 reader_progress(const struct reader *reader)
{
	u64 scanned = 0;
	FOR_EACH (input, &reader->inputs)
		scanned += source_offset(&input->stored.source);
	const struct queue *queue = &reader->scan.queue;
	return queue->added ? (u64)((double)scanned * (double)queue->taken / (double)queue->added) : 0;
}

u64 reader_lost_samples(const struct reader *reader)
{
	const struct scan_counts *counts = &reader->scan.counts;
	return counts->dropped + MAX(counts->overflowed, counts->recounted);
}

void reader_note_malformed(struct reader *reader, u64 offset, size_t size, const char *file)
{
	damage_note(&reader->recording.damage, file, offset, size, "a record is shorter than its fields");
}

void reader_close(struct reader *reader)
{
	scan_free(&reader->scan);
	FOR_EACH (input, &reader->inputs) {
		close(input->stored.source.fd);
		source_free(&input->stored.source);
		source_free(&input->inflated.source);
	}
	vector_free(&reader->inputs);
	block_pool_free(&reader->scan.blocks);
	struct recording *recording = &reader->recording;
	events_free(&recording->events);
	vector_free(&recording->descriptions);
	pack_close(&recording->pack);
	damage_free(&recording->damage);
	arena_free(&recording->arena);
}
