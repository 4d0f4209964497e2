/* Walks one file's records as they are stored, compressed ones too, and queues them as spans. */
#pragma once

#include "base/error.h"
#include "format/queue.h"
#include "format/recording.h"

struct scan_counts {
	u64 samples;
	u64 unknown_records;
	/* Samples that the kernel could not store. perf may count them again in LOST_SAMPLES records of its own. */
	u64 overflowed, recounted;
	u64 dropped; /* by the hardware */
	u64 throttles; /* times that the kernel stopped an event for a while */
	u64 trace_bytes;
};

/* What the files of one recording share. */
struct scan {
	struct recording *recording;
	struct queue queue;
	struct block_pool blocks;
	struct decoder decoder;
	struct scan_counts counts;
	bool keeps_file_order;
	bool is_past_prologue; /* the records that describe the recording are over */
	bool is_shared; /* other threads may be reading the metadata */
	VECTOR(perfsift_bytes) postponed; /* records that would change the metadata under them */
};

/* One layer of one file: its bytes as stored, or those inside its compressed records. */
struct layer {
	struct source source;
	bool is_out_of_step; /* after damage, until sound records are found */
	const char *fault;
	u64 fault_offset, fault_start;
};

struct input {
	struct layer stored, inflated;
	bool is_inflating, has_inflate_failed;
	u64 compressed_offset; /* of the record that is being inflated */
	u64 missing; /* bytes that the header promises and the file lacks */
	u64 latest_time;
	bool is_finished;
};

/* Scans up to `size` bytes, and stops early at the end of a round or where a pipe would block. */
struct error *scan_input(struct scan *scan, struct input *input, size_t size);
/* Applies what was postponed, once no other thread is reading. */
void scan_finish(struct scan *scan);
void scan_free(struct scan *scan);
