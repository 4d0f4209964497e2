#include "analysis/timeline/rules.h"

#include "binary/handlers.h"

/* Calls that are never seen to return would otherwise pile up. */
enum { DEEPEST_STACK = 1 << 17, SYSCALL_SIZE = 2 };
#define NO_FRAME SIZE_MAX

static struct open_frame *frame_number(const struct call_stack *stack, size_t index)
{
	return &stack->now.frames.items[index];
}

static bool has_trait(const struct call_stack *stack, size_t index, enum trait trait)
{
	return stack->canvas->functions.items[frame_number(stack, index)->function].traits & trait;
}

/* The innermost from `index` outward that is not inlined. */
ALWAYS_INLINE size_t real_frame(const struct call_stack *stack, size_t index)
{
	while (unlikely(frame_number(stack, index)->role == ROLE_INLINED))
		index--;
	return index;
}

ALWAYS_INLINE size_t running_frame(const struct call_stack *stack)
{
	return real_frame(stack, stack->now.frames.count - 1);
}

/* For going outward through a stack. The kernel's is apart from what it interrupted. */
static size_t caller_of(const struct call_stack *stack, size_t index)
{
	return !index || frame_number(stack, index)->role == ROLE_KERNEL_ENTRY ? NO_FRAME :
										 real_frame(stack, index - 1);
}

#define FOR_EACH_FRAME(index, stack) \
	for (size_t index = running_frame(stack); index != NO_FRAME; index = caller_of(stack, index))

/* A tail call or a PLT stub makes siblings. */
static void replace_running(struct call_stack *stack, u64 time, u32 function)
{
	size_t index = running_frame(stack);
	struct open_frame old = *frame_number(stack, index);
	if (index)
		stack_pop_to(stack, time, index);
	else
		stack_exit(stack, time, 0, NO_FUNCTION);
	stack_push(stack, time, function, old.return_address, old.role);
}

ALWAYS_INLINE void go_on_in(struct call_stack *stack, u64 time, u32 function)
{
	if (unlikely(frame_number(stack, running_frame(stack))->function != function))
		replace_running(stack, time, function);
}

static void switch_stacks(struct call_stack *stack, u64 time, u32 function)
{
	stack_break(stack, time, 0);
	stack_begin(stack, time, function);
}

/* Whether frame `index` is the one that longjmp() or an exception has gone to. */
static bool expects(const struct call_stack *stack, size_t index, const struct step *step)
{
	struct binary *binary = stack->canvas->functions.items[step->function].binary;
	size_t callee = index + 1;
	while (callee < stack->now.frames.count && frame_number(stack, callee)->role == ROLE_INLINED)
		callee++;
	return frame_number(stack, index)->jump_address == step->to ||
	       (binary && callee < stack->now.frames.count &&
		binary_lands_at(binary, frame_number(stack, callee)->return_address - step->bias,
				step->to - step->bias));
}

/* The thread is in the middle of a function that it did not come from. False if that is not on the stack. */
static bool unwind_to(struct call_stack *stack, const struct step *step, u64 time)
{
	size_t found = NO_FRAME;
	FOR_EACH_FRAME(index, stack)
	{
		if (frame_number(stack, index)->function != step->function)
			continue;
		if (found != NO_FRAME && expects(stack, found, step))
			break;
		if (found == NO_FRAME || expects(stack, index, step))
			found = index;
	}
	if (found != NO_FRAME)
		stack_pop_to(stack, time, found + 1);
	return found != NO_FRAME;
}

static void land(struct call_stack *stack, const struct step *step, u64 time)
{
	if (!unwind_to(stack, step, time))
		(step->is_in_kernel ? replace_running : switch_stacks)(stack, time, step->function);
}

static bool is_unwinding(const struct call_stack *stack)
{
	enum { MOST_HELPERS = 3 };
	int helpers = 0;
	FOR_EACH_FRAME(index, stack)
	if (has_trait(stack, index, TRAIT_UNWINDS) || helpers++ == MOST_HELPERS)
		return has_trait(stack, index, TRAIT_UNWINDS);
	return false;
}

/* The scheduler's frames end, and with them the one that gave way to it. */
static void enter_goroutine(struct call_stack *stack, const struct step *step, u64 time)
{
	FOR_EACH_FRAME(index, stack)
	{
		if (index > 1 && has_trait(stack, index, TRAIT_LEAVES_GOROUTINE) && real_frame(stack, index - 1)) {
			stack_pop_to(stack, time, real_frame(stack, index - 1));
			stack_push(stack, time, step->function, 0, ROLE_CALL);
			return;
		}
	}
	stack_settle(stack, time);
	stack_begin(stack, time, step->function);
}

static void jump(struct call_stack *stack, const struct step *step, u64 time)
{
	size_t running = running_frame(stack);
	bool may_unwind = step->move == MOVE_INDIRECT_JUMP && !step->is_at_start;
	if (frame_number(stack, running)->function == step->function)
		return;
	if (has_trait(stack, running, TRAIT_ENTERS_GOROUTINE))
		enter_goroutine(stack, step, time);
	else if (may_unwind && is_unwinding(stack))
		land(stack, step, time);
	else if (!may_unwind || !unwind_to(stack, step, time))
		replace_running(stack, time, step->function);
}

ALWAYS_INLINE void return_from(struct call_stack *stack, size_t index, const struct step *step, u64 time)
{
	bool sets_jump = has_trait(stack, index, TRAIT_SETS_JUMP);
	stack_pop_to(stack, time, index);
	struct open_frame *caller = frame_number(stack, running_frame(stack));
	if (unlikely(sets_jump))
		caller->jump_address = step->to;
	if (unlikely(!caller->function))
		caller->function = step->function;
	go_on_in(stack, time, step->function);
}

static void return_elsewhere(struct call_stack *stack, const struct step *step, u64 time)
{
	size_t running = running_frame(stack), caller = caller_of(stack, running);
	u32 calling = caller == NO_FRAME ? UINT32_MAX : frame_number(stack, caller)->function;
	if (!running) {
		stack_exit(stack, time, step->to, step->function);
		return;
	}
	if (frame_number(stack, running)->role == ROLE_SIGNAL_HANDLER) {
		replace_running(stack, time, step->function);
		stack_top(stack)->role = ROLE_SIGNAL_RETURN;
		return;
	}
	FOR_EACH_FRAME(index, stack)
	{
		const struct open_frame *frame = frame_number(stack, index);
		bool is_its_caller =
			index == running && !frame->return_address && (!calling || calling == step->function);
		if (index && frame->role == ROLE_CALL && (frame->return_address == step->to || is_its_caller)) {
			return_from(stack, index, step, time);
			return;
		}
	}
	/* A retpoline calls into itself, and then returns to where it means to jump. */
	if (calling == frame_number(stack, running)->function && (step->is_at_start || step->is_in_kernel))
		stack_pop_to(stack, time, running);
	step->is_at_start ? replace_running(stack, time, step->function) : land(stack, step, time);
}

/* The thread runs on after the kernel had it, or code that is not traced. It was expected at `left.return_address`. */
static void arrive(struct call_stack *stack, const struct step *step, u64 time, struct open_frame left)
{
	size_t running = running_frame(stack);
	if (frame_number(stack, running)->role == ROLE_SIGNAL_RETURN && left.return_address != step->to) {
		left.return_address = frame_number(stack, running)->return_address;
		stack_pop_to(stack, time, running);
	}
	struct open_frame *frame = frame_number(stack, running_frame(stack));
	if (!frame->function && !step->is_at_start)
		frame->function = step->function;
	if (step->to == left.return_address || step->to == left.return_address - SYSCALL_SIZE)
		go_on_in(stack, time, step->function);
	else if (step->is_at_start && left.role == ROLE_OUT_OF_RANGE)
		stack_push(stack, time, step->function, 0, ROLE_CALL);
	else if (step->is_at_start)
		stack_push(stack, time, step->function, left.return_address, ROLE_SIGNAL_HANDLER);
	else if (frame->function != step->function)
		land(stack, step, time);
}

/* Returns the frame by which it was entered, or one that says nothing if that was not seen. */
static struct open_frame leave_kernel(struct call_stack *stack, u64 time)
{
	size_t outermost = 0;
	FOR_EACH_FRAME(index, stack)
	outermost = index;
	struct open_frame entry = *frame_number(stack, outermost);
	if (outermost)
		stack_pop_to(stack, time, outermost);
	else
		stack_exit(stack, time, 0, NO_FUNCTION);
	return entry;
}

static void resume(struct call_stack *stack, const struct step *step, u64 time)
{
	struct open_frame left = *stack_top(stack);
	if (left.role >= ROLE_INTERRUPTED)
		stack_pop_to(stack, time, stack->now.frames.count - 1);
	else
		left.return_address = 0;
	/* Only the kernel is traced, and this is another entry. */
	if (step->is_in_kernel && left.role == ROLE_INTERRUPTED && !left.return_address)
		stack_push(stack, time, step->function, 0, ROLE_KERNEL_ENTRY);
	else
		arrive(stack, step, time, left);
}

static void show_inlined(struct call_stack *stack, u64 time, u32 function, size_t running)
{
	const struct function *functions = stack->canvas->functions.items;
	size_t depth = 0;
	for (u32 id = function; functions[id].outer; id = functions[id].outer)
		depth++;
	if (running + depth < stack->now.frames.count &&
	    (!depth || frame_number(stack, running + depth)->function == function)) {
		stack_pop_to(stack, time, running + depth + 1);
		return;
	}
	show_inlined(stack, time, functions[function].outer, running);
	stack_push(stack, time, function, 0, ROLE_INLINED);
}

static void enter_trap(struct call_stack *stack, const struct step *step, u64 time)
{
	FOR_EACH_FRAME(index, stack)
	{
		if (frame_number(stack, index)->traps && frame_number(stack, index)->function == step->function) {
			frame_number(stack, index)->traps--;
			stack_pop_to(stack, time, index + 1);
			return;
		}
	}
	land(stack, step, time);
}

static __attribute__((noinline)) void apply_rare_step(struct call_stack *stack, const struct step *step, u64 time)
{
	struct open_frame *running = frame_number(stack, running_frame(stack));
	switch (step->move) {
	case MOVE_ENTER_KERNEL:
	case MOVE_STOP:
	case MOVE_CALL_OUT:
		stack_push(stack, time, step->function, step->next,
			   step->move == MOVE_STOP     ? ROLE_INTERRUPTED :
			   step->move == MOVE_CALL_OUT ? ROLE_OUT_OF_RANGE :
							 ROLE_KERNEL_ENTRY);
		break;
	case MOVE_RETURN_OUT:
		running_frame(stack) ? stack_pop_to(stack, time, running_frame(stack)) :
				       stack_exit(stack, time, 0, NO_FUNCTION);
		stack_push(stack, time, RETURNED, 0, ROLE_OUT_OF_RANGE);
		break;
	case MOVE_LEAVE_KERNEL: {
		struct open_frame entry = leave_kernel(stack, time);
		step->function == UNTRACED ? stack_push(stack, time, UNTRACED, 0, ROLE_INTERRUPTED) :
					     arrive(stack, step, time, entry);
		break;
	}
	case MOVE_RESUME:
		resume(stack, step, time);
		break;
	case MOVE_INLINED:
		show_inlined(stack, time, step->function, running_frame(stack));
		break;
	case MOVE_PUSH_TRAP:
		running->traps++;
		break;
	case MOVE_POP_TRAP:
		running->traps -= running->traps > 0;
		break;
	case MOVE_ENTER_TRAP:
		enter_trap(stack, step, time);
		break;
	default:
		break;
	}
}

void apply_step(struct call_stack *stack, const struct step *step, u64 time)
{
	if (unlikely(step->move == MOVE_GAP || step->move == MOVE_EXEC)) {
		step->move == MOVE_GAP ? stack_break(stack, time, step->function) : stack_settle(stack, time);
	} else if (unlikely(!stack->now.frames.count)) {
		if (step->move == MOVE_RESUME || (!stack->gap && step->move <= MOVE_INDIRECT_JUMP))
			stack_begin(stack, time, step->function);
	} else if (step->move == MOVE_CALL) {
		if (unlikely(stack->now.frames.count >= DEEPEST_STACK))
			switch_stacks(stack, time, NO_FUNCTION);
		stack_push(stack, time, step->function, step->next, ROLE_CALL);
	} else if (step->move == MOVE_RETURN) {
		size_t running = running_frame(stack);
		if (likely(frame_number(stack, running)->return_address == step->to &&
			   frame_number(stack, running)->role == ROLE_CALL && running))
			return_from(stack, running, step, time);
		else
			return_elsewhere(stack, step, time);
	} else {
		(step->move <= MOVE_INDIRECT_JUMP ? jump : apply_rare_step)(stack, step, time);
	}
}

static size_t count_shared(const struct call_stack *stack, const struct open_frame *frames, size_t count)
{
	size_t shared = 0;
	while (shared < count && shared + 1 < stack->now.frames.count &&
	       frame_number(stack, shared + 1)->function == frames[shared].function &&
	       frame_number(stack, shared + 1)->return_address == frames[shared].return_address)
		shared++;
	return shared;
}

void apply_sample(struct call_stack *stack, u64 time, const struct open_frame *frames, size_t count)
{
	if (!stack->now.frames.count)
		stack_begin(stack, time - MIN(time, 1), NO_FUNCTION);
	size_t kept = count_shared(stack, frames, count);
	stack_pop_to(stack, time, kept + 1);
	for (; kept < count; kept++)
		stack_push(stack, time, frames[kept].function, frames[kept].return_address, ROLE_CALL);
}

void apply_absence(struct call_stack *stack, u64 time, const struct open_frame *frames, size_t count)
{
	/* Only callers stay: nothing says that a function which was seen running is the one that waited. */
	size_t callers = MIN(count - 1, stack->now.frames.count - 2), kept = count_shared(stack, frames, callers);
	stack_pop_to(stack, time, kept + 1);
	for (size_t i = 1; i <= kept; i++)
		stack->now.frames.items[i].flags = SPANS_GAP;
	stack_push(stack, time, NOT_SAMPLED, 0, ROLE_CALL);
}
