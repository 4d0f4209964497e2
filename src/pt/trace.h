/*
 * A recording's Intel PT data, and what else a decoder needs from its records. It is gathered in one pass and does not
 * change after that. The packets stay in the file.
 */
#pragma once

#include "base/spool.h"
#include "format/batch.h"
#include "process/machine.h"

struct extent {
	u64 position; /* in its lane */
	u64 offset, size; /* in the file */
	u64 aux_offset, reference; /* as its record has them */
};

/* Packets with nothing missing between them. */
struct stretch {
	u64 start, end; /* positions */
	u64 reference;
	u64 lost_at; /* the time at which the buffer overflowed, if that is what ended it */
};

struct thread_change {
	u64 time;
	struct perfsift_thread_id id;
	u32 thread; /* an index into the trace's threads */
};

struct loss {
	u64 aux_offset, time;
};

/* The trace of one CPU, or of one thread. */
struct lane_of_trace {
	i32 cpu, tid;
	VECTOR(struct extent) extents;
	VECTOR(struct stretch) stretches;
	VECTOR(struct thread_change) changes; /* by time; the first holds from the beginning */
	VECTOR(struct loss) losses;
};

struct poke {
	u64 address, time;
	perfsift_bytes old_bytes, new_bytes;
};

/* Starts zeroed but for the first three. */
struct trace {
	const struct pt_settings *settings;
	struct machine *machine;
	int fd; /* that has the packets; or -1, to keep them in `spool` */
	struct spool spool;
	bool is_bare; /* it is all one address space, with no kernel */
	VECTOR(struct lane_of_trace) lanes;
	MAP(u32) lane_numbers; /* by CPU or thread, from 1 */
	VECTOR(struct perfsift_thread_id) threads;
	MAP(i32) pids; /* by thread */
	VECTOR(struct poke) pokes; /* by address */
	size_t longest_poke;
	u64 switch_address; /* of the kernel's __switch_to, if that was traced */
	u64 size;
	struct arena arena;
};

/* Takes the records in time order. */
void trace_note(struct trace *trace, const struct perfsift_record *record, const struct stored *stored);
/* In place of records: one thread's packets, which are all of the file or the spool. */
void trace_add_bare(struct trace *trace, u64 size);
void trace_finish(struct trace *trace);
void trace_free(struct trace *trace);

/* What cannot be read comes as zeros, which are padding. */
void lane_read(const struct trace *trace, const struct lane_of_trace *lane, u64 position, u8 *bytes, size_t size);
/* The position of the first PSB from `start` on, or `end`. */
u64 lane_find_psb(const struct trace *trace, const struct lane_of_trace *lane, u64 start, u64 end);
/* Likewise the last before `end`, or `end`. */
u64 lane_find_last_psb(const struct trace *trace, const struct lane_of_trace *lane, u64 start, u64 end);
/* Orders the extents into stretches, without what snapshots have twice. */
void lane_join(const struct trace *trace, struct lane_of_trace *lane);

static inline bool is_kernel_address(const struct trace *trace, u64 address)
{
	return address >> 63 && !trace->is_bare;
}

/* Without times, all that is known is what a process had mapped in the end. */
static inline struct moment moment_of_trace(const struct pt_settings *settings, u64 time)
{
	return (struct moment){ settings->is_timed ? MIN(time, UINT64_MAX - 1) : UINT64_MAX - 1, UINT64_MAX };
}
