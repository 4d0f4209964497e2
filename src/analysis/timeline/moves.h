/* Which move a branch is. */
#pragma once

#include "analysis/timeline/rules.h"
#include "pt/event.h"

/* `step` has what is known of the target. Sets its move, and for some its function and where it comes back. */
static inline void classify_branch(struct step *step, const struct pt_event *branch, bool is_from_kernel)
{
	unsigned flags = branch->flags;
	bool is_far = flags & (PERFSIFT_SYSCALL | PERFSIFT_INTERRUPT | PERFSIFT_ASYNC | PERFSIFT_VM_ENTRY);
	if (flags & (PERFSIFT_CALL | PERFSIFT_TRACE_END))
		step->next = branch->from + branch->size;
	if (likely(!is_far && !(flags & (PERFSIFT_TRACE_BEGIN | PERFSIFT_TRACE_END)))) {
		step->move = flags & PERFSIFT_RETURN			     ? MOVE_RETURN :
			     flags & PERFSIFT_CALL && step->next != step->to ? MOVE_CALL :
			     flags & PT_INDIRECT			     ? MOVE_INDIRECT_JUMP :
									       MOVE_JUMP;
	} else if (flags & PERFSIFT_TRACE_BEGIN) {
		step->move = MOVE_RESUME;
	} else if (is_far && flags & PERFSIFT_RETURN && is_from_kernel) {
		step->move = MOVE_LEAVE_KERNEL;
		step->function = flags & PERFSIFT_TRACE_END ? UNTRACED : step->function;
	} else if (!(flags & PERFSIFT_TRACE_END)) {
		step->move = step->is_in_kernel ? MOVE_ENTER_KERNEL : MOVE_JUMP;
	} else if (!is_far && step->to && flags & PERFSIFT_CALL) {
		step->move = MOVE_CALL_OUT;
	} else {
		step->move = !is_far && flags & PERFSIFT_RETURN ? MOVE_RETURN_OUT : MOVE_STOP;
		step->function = flags & PERFSIFT_CALL && !(flags & PERFSIFT_ASYNC) && is_far ? IN_SYSCALL : UNTRACED;
	}
}
