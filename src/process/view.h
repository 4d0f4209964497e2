/* The machine as one thread saw it at one moment. Each worker keeps the views that it used last. */
#pragma once

#include "process/machine.h"

struct view {
	i32 pid, tid;
	struct period period; /* in which all of this holds */
	const char *comm;
	const struct mapping *user, *kernel;
	/* While execve() is still running, the user registers are those of the program that called it. */
	const struct mapping *before_exec;
	u64 serial; /* changes whenever the rest may have, so that what is derived from a view can be kept */
};

enum { VIEW_SLOTS = 64 };

/* Starts zeroed but for `machine`. */
struct viewer {
	struct machine *machine;
	struct view views[VIEW_SLOTS];
	u64 serial;
	/* Where the last search in each history ended. */
	MAP(const struct version *) threads;
	MAP(const struct version *) processes;
};

/* Call before each batch: what was the latest version may have a successor by now. */
void viewer_refresh(struct viewer *viewer);
void viewer_free(struct viewer *viewer);
void viewer_look_up(struct viewer *viewer, struct view *view, i32 pid, i32 tid, struct moment at);

static inline size_t view_slot(i32 tid)
{
	return (u32)tid % VIEW_SLOTS;
}

/* Valid until the next call. */
ALWAYS_INLINE const struct view *view_at(struct viewer *viewer, i32 pid, i32 tid, struct moment at)
{
	struct view *view = &viewer->views[view_slot(tid)];
	if (unlikely(view->tid != tid || view->pid != pid || !is_during(at, &view->period)))
		viewer_look_up(viewer, view, pid, tid, at);
	return view;
}
