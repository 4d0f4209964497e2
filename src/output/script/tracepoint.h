/* The trace field: a tracepoint's sample in the words of its own format, by way of libtraceevent. */
#pragma once

#include "stack/worker.h"

/* One worker's. A handle of libtraceevent cannot be shared. */
struct trace_printer;

/* For the worker's current sample. Makes `*handle` if that is NULL. */
void put_tracepoint(struct buffer *out, struct trace_printer **handle, struct worker *worker);
void trace_printer_free(struct trace_printer *printer);
