/* The counts of `perf stat record`: a line for each event, thread and CPU, at the end of each interval. */
#pragma once

#include "base/buffer.h"
#include "base/vector.h"
#include "format/events.h"

/* Starts zeroed. */
struct stat_table {
	bool is_wanted, has_heading;
	VECTOR(i32) cpus;
	VECTOR(i64) threads;
	VECTOR(struct perfsift_stat) counts, previous; /* of this interval so far, and of the last */
};

/* Takes every record, in the order of the file. */
void put_stat_lines(struct buffer *out, struct stat_table *table, const struct events *events,
		    const struct perfsift_record *record);
void stat_table_free(struct stat_table *table);
