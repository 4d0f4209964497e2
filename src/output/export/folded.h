/* Folded stacks, which flame graph tools read: "comm;outermost;...;leaf WEIGHT", in alphabetical order. */
#pragma once

#include "analysis/profile.h"
#include "base/sink.h"

#define FOLDED_DETAILS (BY_COMM | BY_STACK)

/* The weight is the period, or the number of samples. */
void write_folded(struct sink *sink, const struct profile *profile, size_t event, bool counts_samples);
