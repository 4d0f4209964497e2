/* Machine instructions, as far as they steer the flow of control. */
#pragma once

#include "base/common.h"

/* In this order: the code alone says where the first three lead. */
enum step_kind {
	STEP_PLAIN,
	STEP_JUMP,
	STEP_CALL,
	STEP_CONDITIONAL,
	STEP_RETURN,
	STEP_INDIRECT_CALL,
	STEP_INDIRECT_JUMP,
	STEP_FAR, /* into or out of the kernel or another segment */
	STEP_INVALID,
};

struct instruction {
	u8 size;
	u8 kind;
	u16 flags; /* perfsift_branch_flag bits, for when it is taken */
	i32 distance; /* of a direct branch's target from the instruction's end */

	enum { NO_TABLE, TABLE_OF_DISTANCES, TABLE_OF_ADDRESSES } table; /* that it may be referring to, for a switch */
	i32 table_place; /* from the instruction's end; or for addresses, from 0 */
};

enum { LONGEST_X86_INSTRUCTION = 15 };

/* `bits` is 16, 32 or 64. */
struct instruction decode_x86(const u8 *code, size_t size, unsigned bits);
struct instruction decode_arm64(const u8 *code, size_t size);
/* Whether the code before `end` may be a call. These read back up to 8 bytes. */
bool ends_with_x86_call(const u8 *end);
bool ends_with_arm64_call(const u8 *end);
