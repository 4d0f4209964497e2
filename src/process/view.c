#include "process/view.h"

void viewer_refresh(struct viewer *viewer)
{
	for (size_t i = 0; i < VIEW_SLOTS; i++)
		viewer->views[i].period = (struct period){ 0 };
}

void viewer_free(struct viewer *viewer)
{
	map_free(&viewer->threads);
	map_free(&viewer->processes);
}

static const struct space_version *space_at(struct viewer *viewer, u64 pid, struct moment at, struct period *period)
{
	const struct version **near = map_at(&viewer->processes, pid);
	*near = version_at(*near ? *near : &machine_process(viewer->machine, pid)->version, at, period);
	return (const struct space_version *)*near;
}

static const struct name_version *name_at(struct viewer *viewer, i32 tid, struct moment at, struct period *period)
{
	const struct version **near = map_at(&viewer->threads, (u32)tid);
	*near = version_at(*near ? *near : &machine_thread(viewer->machine, tid)->version, at, period);
	return (const struct name_version *)*near;
}

void viewer_look_up(struct viewer *viewer, struct view *view, i32 pid, i32 tid, struct moment at)
{
	*view = (struct view){ .pid = pid, .tid = tid, .period.until = LAST_MOMENT, .serial = ++viewer->serial };
	view->comm = name_at(viewer, tid, at, &view->period)->name;
	view->kernel = space_at(viewer, KERNEL_PID, at, &view->period)->space;
	const struct space_version *process = space_at(viewer, (u32)pid, at, &view->period);
	view->user = process->space;
	view->before_exec = process->before_exec;
}
