/* Where BOLT would cut one function into blocks. */
#pragma once

#include "analysis/pgo/outline.h"

/* What is known of each byte of the function. */
enum code_mark {
	MARK_INSTRUCTION = 1,
	MARK_BLOCK = 2,
	MARK_ENTRY = 4, /* it is reached from outside, or by an exception */
	MARK_CALL = 8,
	MARK_LEAVES = 16, /* it never goes on to the next instruction */

};

typedef VECTOR(u8) mark_vector;

/* Replaces `marks`. Where the code cannot be followed, no instruction is marked. */
void mark_blocks(struct outline *outline, const struct outlined *function, mark_vector *marks);
