/* Writes a perf.data file. Its first event is the one that its other records belong to. */
#pragma once

#include "base/intern.h"
#include "base/sink.h"
#include "format/abi.h"

/* What each event's samples and other records start or end with. */
#define WRITTEN_FIELDS (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

struct written_event {
	const char *name;
	struct perf_event_attr attr;
};

/* Who a record is about, and when. */
struct origin {
	i32 pid, tid;
	u64 time;
};

/* Starts zeroed but for the last three. */
struct writer {
	struct sink sink;
	VECTOR(struct written_event) events;
	u64 data_start, size;
	struct buffer build_ids, trace_index;
	struct interner paths;
	const char *arch, *cpu, *cpu_id;
};

static inline u64 id_of_written(size_t event)
{
	return event + 1;
}

/* After the events were added. */
struct error *writer_open(struct writer *writer, const char *path);
void write_bytes(struct writer *writer, const void *bytes, size_t size);
/* `origin` is NULL for the records that perf writes, which have none. */
void write_record(struct writer *writer, u32 type, u16 misc, const void *body, size_t size,
		  const struct origin *origin);
void write_comm(struct writer *writer, struct origin origin, const char *name, bool is_exec);
void write_fork(struct writer *writer, struct origin origin, struct perfsift_thread_id parent);
void write_mmap(struct writer *writer, struct origin origin, const struct perfsift_mmap *mmap);
/* `more` is what follows WRITTEN_FIELDS. */
void write_sample(struct writer *writer, size_t event, struct origin origin, u64 address, perfsift_words more);
void write_trace(struct writer *writer, struct origin origin, u32 queue, u64 offset, perfsift_bytes packets);
struct error *writer_commit(struct writer *writer);
void writer_close(struct writer *writer);
