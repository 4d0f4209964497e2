/*
 * One thread's open frames, and the slices that they become.
 *
 * A trace starts in the middle of things, and again after each gap. So a stretch of it knows only the frames that it
 * called, and those that it was seen to return from or to. When the thread ends, reconcile.c works out which frames on
 * the two sides of each gap are the same.
 */
#pragma once

#include "analysis/timeline/slices.h"

enum frame_role {
	ROLE_CALL,
	ROLE_INLINED,
	ROLE_KERNEL_ENTRY,
	ROLE_SIGNAL_HANDLER,
	ROLE_SIGNAL_RETURN, /* what a handler returns to, which asks the kernel to go back */
	ROLE_INTERRUPTED, /* these two stand for a time in which the thread is not traced */
	ROLE_OUT_OF_RANGE,
};

struct open_frame {
	u64 time; /* of its start; but in a stretch's `exits`, of its end */
	u64 return_address; /* or where the thread is expected to go on; 0 if that is not known */
	u64 jump_address; /* to which its last setjmp() returned */
	u32 function;
	u16 traps; /* how many of OCaml's handlers it has set */
	u8 role;
	u8 flags; /* of its slice */
};

typedef VECTOR(struct open_frame) open_frame_vector;

struct stretch_of_calls {
	u64 start, end;
	/* The first was running already when the stretch began. It is NO_FUNCTION if nothing is known of it. */
	open_frame_vector frames;
	open_frame_vector exits; /* others that were running then, innermost first */
	bool ends_in_gap; /* else the thread went on with another stack */
};

/* Starts zeroed but for the first two. */
struct call_stack {
	struct canvas *canvas;
	u32 track;
	struct stretch_of_calls now; /* it has no frames until it begins */
	VECTOR(struct stretch_of_calls) past;
	u32 gap; /* the function that names the gap that the thread is in, or 0 */
	u64 time; /* nothing that follows is earlier; each slice starts after the one that it is in */
	u64 counted_until;
};

/* Ends the stretch. `gap` is 0 if nothing was lost, and only the stack is another. */
void stack_break(struct call_stack *stack, u64 time, u32 gap);
void stack_begin(struct call_stack *stack, u64 time, u32 function);
/* Ends all frames, and makes slices of those that waited. */
void stack_settle(struct call_stack *stack, u64 time);
/* The first frame ends, and was called by `function`, which may be NO_FUNCTION. */
void stack_exit(struct call_stack *stack, u64 time, u64 return_address, u32 function);
void stack_free(struct call_stack *stack);
/* Adds the slices of all the frames in `past`. */
void reconcile(struct call_stack *stack);

ALWAYS_INLINE struct open_frame *stack_top(const struct call_stack *stack)
{
	return vector_last(&stack->now.frames);
}

ALWAYS_INLINE u64 stack_advance(struct call_stack *stack, u64 time)
{
	stack->time = MAX(stack->time, time);
	stack->canvas->functions.items[stack_top(stack)->function].own_time += stack->time - stack->counted_until;
	return stack->counted_until = stack->time;
}

ALWAYS_INLINE void stack_push(struct call_stack *stack, u64 time, u32 function, u64 return_address,
			      enum frame_role role)
{
	u64 start = stack_advance(stack, time);
	vector_push(&stack->now.frames, (struct open_frame){ start, return_address, 0, function, 0, role });
	stack->time++;
}

/* Ends all but the first `count` frames, which is at least 1. */
ALWAYS_INLINE void stack_pop_to(struct call_stack *stack, u64 time, size_t count)
{
	u64 end = stack_advance(stack, time);
	for (open_frame_vector *frames = &stack->now.frames; frames->count > count; frames->count--)
		vector_push(&stack->canvas->slices,
			    (struct slice){ vector_last(frames)->time, end, vector_last(frames)->function, stack->track,
					    vector_last(frames)->flags });
}
