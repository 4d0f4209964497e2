/* A target's counts by source line, in trees of inlined calls, as compilers want them. */
#pragma once

#include "analysis/pgo/outline.h"

enum compiler { FOR_LLVM, FOR_GCC };

struct source_place {
	u32 line; /* from the function's first */
	u32 discriminator;
};

/* The three kinds of thing in the tree. */
struct source_node {
	enum { NODE_LINE, NODE_FUNCTION, NODE_CALLEE } kind;
	struct source_place place; /* in its parent, for a line or an inlined function */
	const char *name;
	u64 count; /* for a function, of all the instructions in it */
	u64 entries; /* into a function that is not inlined */
	VECTOR(struct source_node *) children; /* lines and then functions, by place; or a line's callees, by count */
};

/* Starts zeroed but for the first. */
struct source_profile {
	enum compiler compiler;
	struct source_node root;
	u64 counted, counted_without_line;
	struct interner names, keys;
	VECTOR(struct source_node *) nodes; /* in the order of `keys` */
	struct arena arena;
};

struct error *build_source_profile(struct outline *outline, bool are_plain_samples, struct source_profile *profile);
void source_profile_free(struct source_profile *profile);
