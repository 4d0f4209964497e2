/* Memory accesses as a page: latencies and a map of addresses over time, both filtered by any key. */
#pragma once

#include "analysis/memory/memory_profile.h"
#include "base/sink.h"

/* The keys that the profile must keep for it. */
extern const struct chosen_keys memory_page_keys;

void write_memory_page(struct sink *sink, const struct memory_profile *profile, const char *title);
