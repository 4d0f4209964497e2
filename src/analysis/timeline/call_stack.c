#include "analysis/timeline/call_stack.h"

/* Past this, a stack is given up at its next gap, so that memory does not grow with the trace. */
enum { MOST_UNDECIDED = 1 << 20, COST_OF_A_STRETCH = 16 };

static size_t cost_of(const struct stretch_of_calls *stretch)
{
	return COST_OF_A_STRETCH + stretch->frames.count + stretch->exits.count;
}

static void end_stretch(struct call_stack *stack, u64 time, bool ends_in_gap)
{
	if (!stack->now.frames.count)
		return;
	size_t count = stack->now.frames.count;
	while (count > 1 && (stack->now.frames.items[count - 1].role == ROLE_INLINED ||
			     stack->now.frames.items[count - 1].role >= ROLE_INTERRUPTED))
		count--;
	stack_pop_to(stack, time, count);
	stack->now.end = stack->time;
	stack->now.ends_in_gap = ends_in_gap;
	stack->canvas->undecided += cost_of(&stack->now);
	vector_push(&stack->past, stack->now);
	stack->now = (struct stretch_of_calls){ 0 };
}

static void forget_past(struct call_stack *stack)
{
	FOR_EACH (stretch, &stack->past) {
		stack->canvas->undecided -= cost_of(stretch);
		vector_free(&stretch->frames);
		vector_free(&stretch->exits);
	}
	vector_free(&stack->past);
}

static void end_gap(struct call_stack *stack, u64 time)
{
	u64 start = stack->time;
	stack->time = MAX(start + (stack->gap != 0), time);
	if (stack->gap)
		vector_push(&stack->canvas->slices, (struct slice){ start, stack->time, stack->gap, stack->track });
	stack->gap = 0;
}

void stack_break(struct call_stack *stack, u64 time, u32 gap)
{
	if (!stack->now.frames.count && !stack->gap)
		stack->time = MAX(stack->time, time);
	end_stretch(stack, time, gap);
	stack->gap = stack->gap ? stack->gap : gap;
	if (stack->canvas->undecided > MOST_UNDECIDED) {
		reconcile(stack);
		forget_past(stack);
	}
}

void stack_begin(struct call_stack *stack, u64 time, u32 function)
{
	end_gap(stack, time);
	stack->now.start = stack->counted_until = stack->time++;
	vector_push(&stack->now.frames, (struct open_frame){ stack->now.start, .function = function });
}

void stack_exit(struct call_stack *stack, u64 time, u64 return_address, u32 function)
{
	stack_pop_to(stack, time, 1);
	struct open_frame *first = stack->now.frames.items;
	if (first->function)
		vector_push(&stack->now.exits,
			    (struct open_frame){ stack->time, return_address, .function = first->function });
	*first = (struct open_frame){ stack->now.start, .function = function };
	/* Returns that no call matches, as of coroutines, would pile up. */
	if (stack->now.exits.count > MOST_UNDECIDED) {
		stack_settle(stack, time);
		stack_begin(stack, time, function);
	}
}

void stack_settle(struct call_stack *stack, u64 time)
{
	end_stretch(stack, time, false);
	end_gap(stack, time);
	reconcile(stack);
	forget_past(stack);
}

void stack_free(struct call_stack *stack)
{
	forget_past(stack);
	vector_free(&stack->now.frames);
	vector_free(&stack->now.exits);
}
