/* Stacks merged where they begin alike. */
#pragma once

#include "analysis/titles.h"

/* A stack, or the part of one, read in one direction. */
struct path {
	const u32 *frames; /* the first; the others follow it or precede it */
	u32 length;
	u32 stack; /* whose weight it has */
};

typedef VECTOR(struct path) path_vector;

/* Nodes are stored in the order in which a walk from the top meets them, with siblings in order of title. */
struct call_node {
	u32 title; /* a rank */
	u32 depth; /* from 0 */
	u32 end; /* the index after its last descendant */
	bool is_only_way; /* every path through its parent goes on through it */
	struct weight total, own; /* of the paths that pass through it, and of those that end in it */
};

typedef VECTOR(struct call_node) call_tree;

struct tree_options {
	const struct profile *profile;
	const struct titles *titles;
	bool from_callers; /* paths run from the outermost frame inward */
	/* Nodes with less period than this are left out; and those with less than this share of their parent's. */
	u64 least_period;
	double least_share;
};

/* The path of `stack` that starts `skipped` frames in from the end at which the options say to start. */
static inline struct path path_of(const struct tree_options *options, u32 stack, u32 skipped)
{
	const struct stack *whole = &options->profile->stacks.items[stack];
	return (struct path){ whole->frames + (options->from_callers ? whole->depth - 1 - skipped : skipped),
			      whole->depth - skipped, stack };
}

/* Appends the tree of `paths`. */
void build_call_tree(const struct tree_options *options, const struct path *paths, size_t count, call_tree *tree);
