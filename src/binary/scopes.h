/* The functions of one unit of DWARF, and what was inlined in them. Each is indexed when it is first hit. */
#pragma once

#include "base/map.h"
#include "binary/ranges.h"

#include <elfutils/libdw.h>

/* A function, or an inlined copy of one. */
struct scope {
	Dwarf_Die die;
	u32 caller; /* the scope that it was inlined into */
};

#define NO_SCOPE UINT32_MAX

/*
 * Most of a unit describes types, so functions are looked for in steps. GCC puts nearly all at the top, and LLVM in
 * their namespaces; those of local classes can be anywhere.
 */
enum reach { REACH_TOP, REACH_NAMESPACES, REACH_ALL, REACHES };

/* Starts zeroed but for the first two. */
struct scopes {
	Dwarf_Die root;
	u64 split_base; /* what the ranges of a split unit are relative to, which only its skeleton says */
	enum reach searched; /* how many of `places` are made */
	struct ranges places[REACHES]; /* of the functions */
	VECTOR(struct indexed_function {
		u32 scope;
		bool is_indexed;
		struct ranges inlined; /* of scopes */
	}) functions;
	VECTOR(struct scope) all;
	MAP(bool) codeless; /* abbreviations */
};

/* False if the entry has no code. */
bool add_code_ranges(struct ranges *ranges, Dwarf_Die *die, u64 split_base, u32 source);
/* The innermost, or NULL. It lasts until the next call. */
struct scope *scope_at(struct scopes *scopes, struct probe *probe);
void scopes_free(struct scopes *scopes);
