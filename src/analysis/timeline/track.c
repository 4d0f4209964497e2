#include "analysis/timeline/track.h"

/* Where the trace stops, the next time is that of its start, and says little about the calls before. */
enum { LONGEST_SHARE_BEFORE_STOP = 100, LONGEST_TRANSACTION = 1 << 20 };

static bool stops_trace(const struct step *step)
{
	return (step->move >= MOVE_STOP && step->move <= MOVE_RETURN_OUT) || step->move == MOVE_GAP ||
	       step->function == UNTRACED;
}

void track_spread(struct track *track, u64 next)
{
	u64 time = track->waiting.items->time, length = next - MIN(next, time), calls = track->waiting_calls;
	u64 share = calls > 1 ? length / calls : length;
	if (unlikely(stops_trace(vector_last(&track->waiting))))
		share = MIN(length / (calls + 1), LONGEST_SHARE_BEFORE_STOP);
	/* A call's share is for the function that it ends up in, and not for a stub on the way. */
	u64 owed = 0;
	FOR_EACH (step, &track->waiting) {
		if (step->move != MOVE_JUMP && step->move != MOVE_INDIRECT_JUMP) {
			time += owed;
			owed = takes_time(step) ? share : 0;
		}
		apply_step(&track->stack, step, time);
	}
	track->waiting.count = track->waiting_calls = 0;
}

static void commit(struct track *track)
{
	FOR_EACH (step, &track->transaction)
		if (step->move != MOVE_BEGIN_TRANSACTION)
			track_add_final(track, step);
	track->transaction.count = 0;
}

/* What it did never happened, so only its time is shown. */
static void abort_transaction(struct track *track, const struct step *step)
{
	const u64 mark = UINT64_MAX;
	u64 start = track->transaction.count ? track->transaction.items->time : step->time;
	track->transaction.count = 0;
	track_add_final(track, &(struct step){ start, mark, { mark }, ABORTED, MOVE_CALL });
	struct step back = *step;
	back.to = mark;
	back.move = MOVE_RETURN;
	track_add_final(track, &back);
}

void track_add_in_transaction(struct track *track, const struct step *step)
{
	if (step->move == MOVE_ABORT) {
		abort_transaction(track, step);
		return;
	}
	if (step->move != MOVE_COMMIT)
		vector_push(&track->transaction, *step);
	/* Its end may have been lost. */
	if (step->move == MOVE_COMMIT || stops_trace(step) || track->transaction.count > LONGEST_TRANSACTION)
		commit(track);
}

void track_finish(struct track *track)
{
	commit(track);
	if (track->waiting.count)
		track_spread(track, 0);
	stack_settle(&track->stack, 0);
}

void track_free(struct track *track)
{
	stack_free(&track->stack);
	vector_free(&track->waiting);
	vector_free(&track->transaction);
}
