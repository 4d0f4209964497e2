/* What each step of a thread does to its stack. */
#pragma once

#include "analysis/timeline/call_stack.h"

enum move {
	MOVE_CALL,
	MOVE_RETURN,
	MOVE_JUMP,
	MOVE_INDIRECT_JUMP,
	MOVE_ENTER_KERNEL,
	MOVE_LEAVE_KERNEL,
	MOVE_STOP, /* tracing stops at an interrupt or a system call; the function stands for the cause */
	MOVE_CALL_OUT, /* these two leave the range that is traced */
	MOVE_RETURN_OUT,
	MOVE_RESUME,
	MOVE_GAP, /* the function names it */
	MOVE_EXEC,
	MOVE_INLINED, /* the thread is now in that function, or in none that is inlined */
	MOVE_PUSH_TRAP,
	MOVE_POP_TRAP,
	MOVE_ENTER_TRAP,
	MOVE_BEGIN_TRANSACTION,
	MOVE_COMMIT,
	MOVE_ABORT,
};

struct step {
	u64 time;
	u64 to;
	union {
		u64 next; /* for what comes back: where to */
		u64 bias; /* for returns and jumps: `to` less its offset in the binary */
	};
	u32 function; /* of `to` */
	u8 move;
	bool is_at_start, is_in_kernel; /* of `to` */
};

/* Transactions are not for this. */
void apply_step(struct call_stack *stack, const struct step *step, u64 time);
/* For a sample: makes the stack that one, which is outermost first. */
void apply_sample(struct call_stack *stack, u64 time, const struct open_frame *frames, size_t count);
/* The thread gave no sample from `time` until one with those frames. Neither that nor the last has an empty stack. */
void apply_absence(struct call_stack *stack, u64 time, const struct open_frame *frames, size_t count);
