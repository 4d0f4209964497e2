/* A tracepoint sample's fields by name. */
#pragma once

#include "output/document.h"

/* Without `with_common`, the fields that all tracepoints have are left out. */
void add_trace_fields(struct document *document, const struct perfsift_record *record, bool with_common);
