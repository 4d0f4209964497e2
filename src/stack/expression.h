/* The DWARF expressions that unwind rules use: those of PLTs, signal frames and realigned stacks. */
#pragma once

#include "stack/registers.h"

/* False if it needs something that was not recorded, or an operation that is not supported. */
bool evaluate(struct expression expression, const struct registers *registers, struct stack_copy *stack,
	      u64 frame_address, u64 *result);
/* Whether it gives the value itself, and not the address at which that is kept. */
bool gives_value(struct expression expression);
