/* Tracepoints: the formats that a recording copied from tracefs, and the values of a sample's fields. */
#pragma once

#include "base/buffer.h"
#include "format/recording.h"

/* Gives each tracepoint event its format, its fields, and its name if it has none. */
void read_tracing_data(struct recording *recording);
/* Empty if the field is not all within `raw`. A string comes without its NUL. */
perfsift_bytes trace_field_bytes(const struct perfsift_field *field, perfsift_bytes raw);
/* Element `index`, with its sign extended if it has one; 0 if there is none. */
u64 trace_field_integer(const struct perfsift_field *field, perfsift_bytes raw, size_t index);
/* NULL if the event has none of that name. */
const struct perfsift_field *trace_field_named(const struct perfsift_event *event, const char *name);
/* The value as text: a pointer in hexadecimal, and an array with commas. */
void put_trace_field(struct buffer *out, const struct perfsift_field *field, perfsift_bytes raw);
