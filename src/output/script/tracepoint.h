/* The trace field: a tracepoint's sample in the words of its own format, by way of libtraceevent. */
#pragma once

#include "stack/worker.h"

/* One worker's. A handle of libtraceevent cannot be shared. */
struct trace_printer;

/* `safe_formats` is from find_safe_formats(). */
struct trace_printer *trace_printer_new(struct worker *worker, const bool *safe_formats);
/* For the worker's current sample. */
void put_tracepoint(struct buffer *out, struct trace_printer *printer);
void trace_printer_free(struct trace_printer *printer);
