/* A frame's registers while a stack is unwound, and the copy of the stack that they point into. */
#pragma once

#include "base/cursor.h"
#include "binary/cfi.h"

struct registers {
	u64 values[MOST_REGISTERS]; /* by DWARF's numbers */
	u64 known; /* a bit for each */
};

struct stack_copy {
	u64 start;
	perfsift_bytes bytes;
	bool was_overrun; /* something past its end was asked for */
};

static inline bool read_register(const struct registers *registers, u64 number, u64 *value)
{
	if (number >= MOST_REGISTERS || !(registers->known & BIT(number)))
		return false;
	*value = registers->values[number];
	return true;
}

static inline void set_register(struct registers *registers, unsigned number, u64 value, bool is_known)
{
	registers->values[number] = value;
	registers->known = (registers->known & ~BIT(number)) | (u64)is_known << number;
}

static inline bool read_stack(struct stack_copy *stack, u64 address, u64 *value)
{
	u64 offset = address - stack->start;
	if (offset >= stack->bytes.count || stack->bytes.count - offset < sizeof(u64)) {
		stack->was_overrun |= address >= stack->start;
		return false;
	}
	*value = load_u64(stack->bytes.items + offset, false);
	return true;
}
