/* One worker's state while it prints a script, and the parts of a line that each file of this folder adds. */
#pragma once

#include "output/script/script.h"
#include "output/script/stat_table.h"
#include "output/script/tracepoint.h"
#include "stack/worker.h"

/* A frame's name and binary, escaped once. */
struct frame_text {
	const char *name, *binary;
	u32 name_size, binary_size;
	u64 start; /* of the symbol */
	bool has_name;
};

/* What was printed for the last sample of a thread, much of which the next one repeats. */
struct recent_text {
	u64 view_serial;
	u64 lead_look; /* what else the lead depends on */
	struct buffer lead; /* the command and the ids */
	u64 stack_fields;
	size_t stack_end; /* in `out`: a view does not outlast its batch */
	u32_vector stack_tails; /* the size of the last N lines */
};

struct printer {
	const struct script_options *options;
	struct worker *worker;
	struct buffer out;
	u64 fields; /* of the current record's event */
	VECTOR(struct frame_text) frames; /* by id */
	struct recent_text recent[VIEW_SLOTS];
	VECTOR(struct buffer) event_names; /* by index, padded */
	size_t widest_event_name;
	const bool *safe_formats;
	struct trace_printer *trace; /* made when it is first needed */
	struct arena arena;
	/* These carry over from line to line, and so need a single worker. */
	struct stat_table stats;
	u64 base_time;
	size_t widest_data_source;
};

static inline bool shows(const struct printer *printer, enum script_field field)
{
	return printer->fields >> field & 1;
}

/* The fields up to the time, which all lines begin with. `view` gives the command. */
void put_line_start(struct printer *printer, const struct perfsift_record *record, const struct view *view);
void put_sample_line(struct printer *printer);
/* For --show-*-events. */
void put_record_line(struct printer *printer);

/* An address and what it resolves to. */
struct place {
	u64 address;
	const struct mapping *mapping;
	const struct frame_text *text;
};

struct place place_of(struct printer *printer, struct call call);
/* For an address that may be the kernel's or the user's, whatever the sample's mode. */
struct place place_of_any(struct printer *printer, u64 address);
void put_symbol(struct printer *printer, const struct place *place, bool with_offset);
/* " (binary)", if that field is shown. */
void put_binary(struct printer *printer, const struct place *place);
/* " symbol+0x10 (binary)", as far as those fields are shown. */
void put_place(struct printer *printer, const struct place *place);

/* The address and its place, for frame `id` and for each that it was inlined in, with their source lines if shown. */
void put_detailed_call(struct printer *printer, char indent, struct call call, u32 id);

void put_branch_flags(struct buffer *out, unsigned flags);
void put_synthetic(struct printer *printer);
void put_trace_error(struct buffer *out, const struct perfsift_auxtrace_error *error);
void put_branch_stack(struct printer *printer);
void put_registers(struct printer *printer, const struct perfsift_registers *registers, u64 mask);

void put_wall_time(struct buffer *out, u64 nanoseconds, bool with_nanoseconds);
/* As in "4K". */
void put_size(struct buffer *out, u64 size);
