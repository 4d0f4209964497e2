#include "capture/writer.h"

#include "base/file.h"
#include "format/record.h"

#include <errno.h>

#define PUT(out, type, ...) put_bytes(out, (type[]){ __VA_ARGS__ }, sizeof((type[]){ __VA_ARGS__ }))

enum { ATTR_SIZE = PERF_ATTR_SIZE_VER5, AUXTRACE_SIZE = 48 };

static void put_padded(struct buffer *out, const char *text)
{
	put_string(out, text);
	put_repeated(out, 0, (ptrdiff_t)(8 - strlen(text) % 8));
}

static void put_sized(struct buffer *out, const char *text)
{
	PUT(out, u32, round_up(strlen(text) + 1, 8));
	put_padded(out, text);
}

void write_bytes(struct writer *writer, const void *bytes, size_t size)
{
	put_bytes(&writer->sink.buffer, bytes, size);
	writer->size += size;
	sink_flush_if_full(&writer->sink);
}

struct error *writer_open(struct writer *writer, const char *path)
{
	TRY(sink_open(&writer->sink, path));
	writer->sink.keeps_old = true;
	struct buffer *out = &writer->sink.buffer;
	put_repeated(out, 0, FILE_HEADER_SIZE);
	for (size_t i = 0; i < writer->events.count; i++)
		PUT(out, u64, id_of_written(i));
	for (size_t i = 0; i < writer->events.count; i++) {
		struct perf_event_attr *attr = &writer->events.items[i].attr;
		attr->size = ATTR_SIZE;
		attr->sample_type |= WRITTEN_FIELDS;
		attr->sample_id_all = attr->exclude_kernel = attr->exclude_hv = 1;
		attr->mmap = attr->mmap2 = attr->comm = attr->task = !i;
		put_bytes(out, attr, ATTR_SIZE);
		PUT(out, u64, FILE_HEADER_SIZE + i * sizeof(u64), sizeof(u64));
	}
	writer->data_start = writer->size = out->size;
	return NULL;
}

void write_record(struct writer *writer, u32 type, u16 misc, const void *body, size_t size, const struct origin *origin)
{
	struct record_header header = { type, misc,
					RECORD_HEADER_SIZE + size + (origin ? sizeof(*origin) + sizeof(u64) : 0) };
	write_bytes(writer, &header, sizeof(header));
	write_bytes(writer, body, size);
	if (origin) {
		write_bytes(writer, origin, sizeof(*origin));
		write_bytes(writer, &(u64){ id_of_written(0) }, sizeof(u64));
	}
}

void write_comm(struct writer *writer, struct origin origin, const char *name, bool is_exec)
{
	AUTO(buffer_free) struct buffer body = { 0 };
	PUT(&body, i32, origin.pid, origin.tid);
	put_padded(&body, name);
	write_record(writer, PERFSIFT_COMM, is_exec ? PERF_RECORD_MISC_COMM_EXEC : 0, body.bytes, body.size, &origin);
}

void write_fork(struct writer *writer, struct origin origin, struct perfsift_thread_id parent)
{
	struct perfsift_task task = { origin.pid, parent.pid, origin.tid, parent.tid, origin.time };
	write_record(writer, PERFSIFT_FORK, 0, &task, sizeof(task), &origin);
}

/* Tools that ask perf for a recording's build ids get only these. */
static void list_build_id(struct writer *writer, const struct perfsift_mmap *mmap)
{
	size_t known = writer->paths.entries.count;
	if (intern(&writer->paths, mmap->path, strlen(mmap->path)) < known)
		return;
	PUT(&writer->build_ids, struct record_header,
	    { 0, PERF_RECORD_MISC_USER | MISC_BUILD_ID_SIZE, 36 + round_up(strlen(mmap->path) + 1, 8) });
	PUT(&writer->build_ids, i32, -1);
	put_bytes(&writer->build_ids, mmap->build_id.bytes, sizeof(mmap->build_id.bytes));
	PUT(&writer->build_ids, u32, mmap->build_id.size);
	put_padded(&writer->build_ids, mmap->path);
}

void write_mmap(struct writer *writer, struct origin origin, const struct perfsift_mmap *mmap)
{
	AUTO(buffer_free) struct buffer body = { 0 };
	PUT(&body, i32, origin.pid, origin.tid);
	PUT(&body, u64, mmap->start, mmap->size, mmap->file_offset);
	if (mmap->build_id.size) {
		PUT(&body, u32, mmap->build_id.size);
		put_bytes(&body, mmap->build_id.bytes, sizeof(mmap->build_id.bytes));
		list_build_id(writer, mmap);
	} else {
		PUT(&body, u32, mmap->device_major, mmap->device_minor);
		PUT(&body, u64, mmap->inode, mmap->generation);
	}
	PUT(&body, u32, mmap->prot, mmap->flags);
	put_padded(&body, mmap->path);
	write_record(writer, PERFSIFT_MMAP2,
		     PERF_RECORD_MISC_USER | (mmap->build_id.size ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0), body.bytes,
		     body.size, &origin);
}

void write_sample(struct writer *writer, size_t event, struct origin origin, u64 address, perfsift_words more)
{
	AUTO(buffer_free) struct buffer body = { 0 };
	PUT(&body, u64, id_of_written(event), address);
	put_bytes(&body, &origin, sizeof(origin));
	put_bytes(&body, more.items, more.count * sizeof(u64));
	write_record(writer, PERFSIFT_SAMPLE, PERF_RECORD_MISC_USER, body.bytes, body.size, NULL);
}

void write_trace(struct writer *writer, struct origin origin, u32 queue, u64 offset, perfsift_bytes packets)
{
	AUTO(buffer_free) struct buffer body = { 0 };
	PUT(&writer->trace_index, u64, writer->size, AUXTRACE_SIZE);
	PUT(&body, u64, round_up(packets.count, 8), offset, origin.time);
	PUT(&body, i32, (i32)queue, origin.tid, -1, 0);
	write_record(writer, PERFSIFT_AUXTRACE, 0, body.bytes, body.size, NULL);
	sink_write(&writer->sink, packets.items, packets.count);
	writer->size += packets.count;
	write_bytes(writer, &(u64){ 0 }, -packets.count % 8);
}

static void put_feature(struct buffer *out, const struct writer *writer, enum feature_id id)
{
	const char *text = id == FEATURE_ARCH	 ? writer->arch :
			   id == FEATURE_CPUDESC ? writer->cpu :
			   id == FEATURE_CPUID	 ? writer->cpu_id :
						   NULL;
	if (text)
		put_sized(out, text);
	if (id == FEATURE_BUILD_ID)
		put_bytes(out, writer->build_ids.bytes, writer->build_ids.size);
	if (id == FEATURE_NRCPUS)
		PUT(out, u32, 1, 1);
	if (id == FEATURE_AUXTRACE && writer->trace_index.size) {
		PUT(out, u64, writer->trace_index.size / (2 * sizeof(u64)));
		put_bytes(out, writer->trace_index.bytes, writer->trace_index.size);
	}
	if (id == FEATURE_EVENT_DESC)
		PUT(out, u32, writer->events.count, ATTR_SIZE);
	for (size_t i = 0; id == FEATURE_EVENT_DESC && i < writer->events.count; i++) {
		put_bytes(out, &writer->events.items[i].attr, ATTR_SIZE);
		PUT(out, u32, 1);
		put_sized(out, writer->events.items[i].name);
		PUT(out, u64, id_of_written(i));
	}
}

/* Returns a bit for each. */
static u64 write_features(struct writer *writer)
{
	AUTO(buffer_free) struct buffer content = { 0 };
	AUTO_VECTOR(u64) table = { 0 };
	u64 present = 0;
	for (enum feature_id id = FEATURE_BUILD_ID; id <= FEATURE_AUXTRACE; id++) {
		size_t start = content.size;
		put_feature(&content, writer, id);
		if (content.size == start &&
		    !(id == FEATURE_BRANCH_STACK && writer->events.items->attr.branch_sample_type))
			continue;
		present |= BIT(id);
		vector_push(&table, start);
		vector_push(&table, content.size - start);
	}
	for (size_t i = 0; i < table.count; i += 2)
		table.items[i] += writer->size + table.count * sizeof(u64);
	write_bytes(writer, table.items, table.count * sizeof(u64));
	write_bytes(writer, content.bytes, content.size);
	return present;
}

struct error *writer_commit(struct writer *writer)
{
	u64 count = writer->events.count, entry_size = ATTR_SIZE + 2 * sizeof(u64),
	    data_size = writer->size - writer->data_start;
	u64 header[FILE_HEADER_SIZE / sizeof(u64)] = { load_u64("PERFILE2", false),
						       FILE_HEADER_SIZE,
						       entry_size,
						       FILE_HEADER_SIZE + count * sizeof(u64),
						       count * entry_size,
						       writer->data_start,
						       data_size,
						       0,
						       0,
						       write_features(writer) };
	if (sink_write(&writer->sink, NULL, 0) && pwrite(writer->sink.fd, header, sizeof(header), 0) != sizeof(header))
		writer->sink.failure = errno;
	return sink_commit(&writer->sink);
}

void writer_close(struct writer *writer)
{
	sink_close(&writer->sink);
	vector_free(&writer->events);
	buffer_free(&writer->build_ids);
	buffer_free(&writer->trace_index);
	interner_free(&writer->paths);
}
