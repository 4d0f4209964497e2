/*
 * libperfsift reads the recordings of Linux perf. Open one, take its records or its samples in a loop, and then ask
 * whether the loop ended with an error or covered a damaged recording:
 *
 *	struct perfsift_reader *reader;
 *	struct perfsift_error *error = perfsift_open("perf.data", NULL, &reader);
 *	if (!error) {
 *		while (perfsift_next_sample(reader))
 *			puts(perfsift_sample_frame(reader)->label);
 *		error = perfsift_take_error(reader);
 *		perfsift_close(reader);
 *	}
 *
 * Readers share nothing, so each may be on its own thread. One reader is for one thread at a time.
 */
#ifndef PERFSIFT_H
#define PERFSIFT_H

#include <perfsift/record.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

struct perfsift_reader;
struct perfsift_error;

const char *perfsift_version(void);

/* One line, which names the file, the place and the cause. */
const char *perfsift_error_message(const struct perfsift_error *error);
void perfsift_error_free(struct perfsift_error *error);

enum perfsift_order {
	/* Where only the samples have times, as in hiperf's recordings, this too is the order of the file. */
	PERFSIFT_TIME_ORDER,
	/* In this order nothing can be resolved, since a sample may be stored before the mapping that it is in. */
	PERFSIFT_FILE_ORDER,
};

/* Set `size` to sizeof(struct perfsift_options). Members that are left zero get their defaults. */
struct perfsift_options {
	size_t size;
	enum perfsift_order order;
	bool single_threaded; /* else a thread reads ahead in a large file, and the reader does not survive fork() */
	bool keep_mangled;
	const char *symfs, *kallsyms, *vmlinux, *buildid_dir; /* as the command's options of those names */
	const char *itrace; /* likewise: with it, perfsift_next_sample() gives the samples of an Intel PT trace too */
};

/* `path` is a file, a directory, or "-" for standard input. `options` may be NULL. Returns NULL on success. */
struct perfsift_error *perfsift_open(const char *path, const struct perfsift_options *options,
				     struct perfsift_reader **result);
void perfsift_close(struct perfsift_reader *reader);

/* These last as long as the reader. A pipe may add to them until its last record has been taken. */
const struct perfsift_metadata *perfsift_metadata(const struct perfsift_reader *reader);
size_t perfsift_event_count(const struct perfsift_reader *reader);
/* NULL past the last. */
const struct perfsift_event *perfsift_event(const struct perfsift_reader *reader, size_t index);

/*
 * Each gives a record that lasts until the next call, or NULL at the end. Use only one of the two on a reader.
 * The first gives every record as it is stored. The second gives only samples, completed: one that carries counters
 * becomes a sample for each counter's event, and deferred frames are joined to their call chains.
 */
const struct perfsift_record *perfsift_next_record(struct perfsift_reader *reader);
const struct perfsift_record *perfsift_next_sample(struct perfsift_reader *reader);

/* After the loop. The error that ended it early, which the caller frees, or NULL. */
struct perfsift_error *perfsift_take_error(struct perfsift_reader *reader);
/* After the loop. What was lost and where, or NULL if the recording was whole. Every intact record was given. */
const char *perfsift_damage(const struct perfsift_reader *reader);
/* After the loop. Lines about lost samples and missing names; NULL past the last. */
const char *perfsift_warning(const struct perfsift_reader *reader, size_t index);
/* After the loop. */
uint64_t perfsift_lost_samples(const struct perfsift_reader *reader);

/* "SAMPLE", "MMAP2" and so on; NULL for a type that this version does not know. */
const char *perfsift_record_type_name(uint32_t type);

/* NULL if the event has no field of that name. */
const struct perfsift_field *perfsift_find_field(const struct perfsift_event *event, const char *name);
/* Empty if the sample is too short for the field. A string comes without its NUL. */
perfsift_bytes perfsift_field_bytes(const struct perfsift_record *sample, const struct perfsift_field *field);
/* Element `index` of an array, or with 0 an integer; its sign is extended if it has one. 0 if there is none. */
uint64_t perfsift_field_integer(const struct perfsift_record *sample, const struct perfsift_field *field, size_t index);

/* An address, resolved. The strings last as long as the reader, and are never NULL unless it says so. */
struct perfsift_frame {
	uint64_t address;
	bool is_kernel;
	const char *function; /* NULL if it is not known */
	uint64_t function_offset;
	const char *label; /* the function; else "libfoo.so+0x1a40" where its bounds are known; else "[unknown]" */
	const char *why_unknown; /* NULL if the function is known */
	const char *binary; /* its path as recorded; NULL if nothing was mapped there, and then the rest is 0 */
	uint64_t binary_offset;
	uint64_t mapping_start, mapping_end;
	struct perfsift_build_id build_id;
};

/* These are about the thread of the last record, at that record's time. A frame lasts until the next of these calls. */
const char *perfsift_thread_name(struct perfsift_reader *reader);
const struct perfsift_frame *perfsift_resolve(struct perfsift_reader *reader, uint64_t address);
/* The rest are for when that record is a sample. This is where it was taken. */
const struct perfsift_frame *perfsift_sample_frame(struct perfsift_reader *reader);
/* Frame 0 is the innermost; NULL past the last. A sample without a stack has the one frame. */
size_t perfsift_stack_depth(struct perfsift_reader *reader);
const struct perfsift_frame *perfsift_stack_frame(struct perfsift_reader *reader, size_t index);

struct perfsift_source {
	const char *function; /* as a frame's label */
	bool is_inlined; /* in the function of the next level */
	const char *file; /* NULL if it is not known */
	uint32_t line;
};

/*
 * Where in the source the frame that was last given is, which must be one of the current record. Level 0 is the
 * innermost inlined function, and the last is the frame's own; past that it is NULL. It lasts until the next call.
 */
const struct perfsift_source *perfsift_frame_source(struct perfsift_reader *reader, size_t level);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
