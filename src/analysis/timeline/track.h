/* A thread's steps on their way to its stack: it keeps those that are not yet final, and gives each a time. */
#pragma once

#include "analysis/timeline/rules.h"

typedef VECTOR(struct step) step_vector;

/* Starts zeroed but for what its stack starts with. */
struct track {
	struct call_stack stack;
	step_vector waiting; /* they all have one time */
	size_t waiting_calls;
	step_vector transaction; /* from its beginning on */
};

/* Spreads the waiting steps over the time up to `next`, and applies them. */
void track_spread(struct track *track, u64 next);
void track_add_in_transaction(struct track *track, const struct step *step);
void track_finish(struct track *track);
void track_free(struct track *track);

ALWAYS_INLINE bool takes_time(const struct step *step)
{
	return BIT(step->move) & (BIT(MOVE_CALL) | BIT(MOVE_ENTER_KERNEL) | BIT(MOVE_INLINED));
}

ALWAYS_INLINE void track_add_final(struct track *track, const struct step *step)
{
	enum { MOST_WAITING = 1 << 16 };
	if (track->waiting.count && (track->waiting.items->time != step->time || track->waiting.count == MOST_WAITING))
		track_spread(track, step->time);
	vector_push(&track->waiting, *step);
	track->waiting_calls += takes_time(step);
}

ALWAYS_INLINE void track_add(struct track *track, const struct step *step)
{
	if (unlikely(track->transaction.count || step->move >= MOVE_BEGIN_TRANSACTION))
		track_add_in_transaction(track, step);
	else
		track_add_final(track, step);
}
