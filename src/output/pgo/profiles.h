/* The files that BOLT, Clang and GCC take their profiles from. */
#pragma once

#include "analysis/pgo/collect.h"
#include "analysis/pgo/edges.h"
#include "analysis/pgo/source_profile.h"

void put_fdata(struct buffer *out, const struct collection *collection, const struct outline *outline,
	       const struct edges *edges);
/* The counts by address, for llvm-bolt --pa. */
void put_preaggregated(struct buffer *out, const struct collection *collection, const struct target *target);
void put_llvm_profile(struct buffer *out, const struct source_profile *profile);
void put_gcc_profile(struct buffer *out, const struct source_profile *profile);
