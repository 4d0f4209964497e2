/* Records through perf: starts it on the target, and has it take snapshots until something ends the recording. */
#include "base/text.h"
#include "capture/breakpoint.h"
#include "capture/child.h"
#include "capture/perf.h"
#include "capture/sample_ring.h"
#include "capture/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/syscall.h>

/* Stack dumps are large, and this is most of a second of them. */
#define DEFAULT_SAMPLE_RING MIB(64)

struct recorder {
	const struct request *request;
	struct capture *capture;
	VECTOR(int) pids;
	struct held_program program;
	struct plan plan;
	struct perf perf;
	struct trigger trigger;
	struct breakpoint breakpoint;
	struct sample_ring ring;
	const char *path, *hits_path;
	int signals, target_ended;
	size_t awaited_answers;
	bool has_started, is_stopping, is_snapshot_due, has_ended;
};

static void recorder_free(struct recorder *recorder)
{
	perf_free(&recorder->perf);
	abandon_program(&recorder->program);
	breakpoint_free(&recorder->breakpoint);
	trigger_free(&recorder->trigger);
	ring_free(&recorder->ring);
	plan_free(&recorder->plan);
	vector_free(&recorder->pids);
	close_descriptor(&recorder->target_ended);
	if (recorder->signals >= 0)
		release_stop_signals(&recorder->signals);
}

/* With these open, a container's files can still be read when it has ended. */
static void hold_root(struct capture *capture, int pid)
{
	struct stat ours, theirs;
	const char *namespace = arena_format(&capture->arena, "/proc/%d/ns/mnt", pid);
	if (stat("/proc/self/ns/mnt", &ours) != 0 || stat(namespace, &theirs) != 0 || ours.st_ino == theirs.st_ino)
		return;
	capture->namespace_fd = open(namespace, O_RDONLY | O_CLOEXEC);
	capture->root_fd = open(arena_format(&capture->arena, "/proc/%d/root", pid), O_PATH | O_CLOEXEC);
	capture->root = arena_format(&capture->arena, "/proc/self/fd/%d", capture->root_fd);
}

static struct error *find_targets(struct recorder *recorder)
{
	const struct request *request = recorder->request;
	if (request->command) {
		TRY(hold_program(request->command, &recorder->program));
		vector_push(&recorder->pids, recorder->program.pid);
		recorder->target_ended = (int)syscall(SYS_pidfd_open, recorder->program.pid, 0);
		return request->trigger ? run_to_entry(request->command, &recorder->program) : NULL;
	}
	FOR_EACH (pid, &request->pids) {
		if (access(arena_format(&recorder->capture->arena, "/proc/%d/exe", *pid), F_OK) != 0)
			return errno == EACCES ?
				       error_new("process %d is another user's; attach as that user, or as root",
						 *pid) :
				       error_new("there is no process %d, or it has ended; attach without -pid lists "
						 "those that there are",
						 *pid);
		vector_push(&recorder->pids, *pid);
	}
	if (request->pids.count == 1)
		hold_root(recorder->capture, request->pids.items[0]);
	return NULL;
}

static void ask(struct recorder *recorder, const char *command)
{
	perf_command(&recorder->perf, command);
	recorder->awaited_answers++;
}

static void stop(struct recorder *recorder)
{
	/* This freezes a trace's ring at once, whereas stopping takes perf a while. */
	if (recorder->plan.is_trace && !recorder->is_stopping)
		ask(recorder, "disable");
	else
		perf_ask_to_stop(&recorder->perf);
	recorder->is_stopping = true;
	breakpoint_clear(&recorder->breakpoint);
}

static void take_hits(struct recorder *recorder)
{
	const struct request *request = recorder->request;
	if (!breakpoint_take_hits(&recorder->breakpoint, request->is_multi_snapshot ? UINT64_MAX : 1))
		return;
	if (!request->is_multi_snapshot) {
		stop(recorder);
	} else if (!request->is_full && !recorder->is_snapshot_due) {
		/* perf empties its buffers between two commands. */
		ask(recorder, recorder->plan.is_trace ? "snapshot" : "ping");
		ask(recorder, "ping");
		recorder->is_snapshot_due = true;
	}
}

static struct error *let_target_run(struct recorder *recorder)
{
	const struct request *request = recorder->request;
	recorder->has_started = true;
	if (request->trigger)
		TRY(breakpoint_set(&recorder->breakpoint, request, &recorder->trigger, recorder->pids.items[0],
				   recorder->hits_path));
	tell(request, "%s%s%s", recorder->plan.description,
	     request->is_multi_thread ? "" : "; only the main thread (-multi-thread follows all)",
	     request->command ? "" : "; Ctrl-C ends it");
	if (request->command && request->trigger)
		let_program_go(&recorder->program);
	else if (request->command)
		TRY(start_program(request->command, &recorder->program));
	SWAP(recorder->capture->child, recorder->program.pid);
	return NULL;
}

static struct error *take_answers(struct recorder *recorder)
{
	size_t count = perf_take_answers(&recorder->perf);
	recorder->awaited_answers -= MIN(count, recorder->awaited_answers);
	if (!count || recorder->awaited_answers)
		return NULL;
	if (recorder->is_stopping) {
		perf_ask_to_stop(&recorder->perf);
		return NULL;
	}
	if (recorder->is_snapshot_due)
		ring_snapshot(&recorder->ring);
	recorder->is_snapshot_due = false;
	return recorder->has_started ? NULL : let_target_run(recorder);
}

/* Samples come first, so that those from before an answer are all in when it is taken. */
static struct error *take_what_comes(struct recorder *recorder)
{
	struct perf *perf = &recorder->perf;
	enum { SIGNAL, HIT, TARGET_END, SAMPLES, ANSWER, PERF_END, COUNT };
	int fds[COUNT] = { recorder->signals,
			   recorder->breakpoint.rings.count ? recorder->breakpoint.poll_fd : -1,
			   recorder->is_stopping ? -1 : recorder->target_ended,
			   perf->output,
			   perf->control,
			   perf->ended };
	struct pollfd polls[COUNT];
	for (int i = 0; i < COUNT; i++)
		polls[i] = (struct pollfd){ fds[i], POLLIN };
	poll(polls, COUNT, -1);
	if (polls[HIT].revents || polls[TARGET_END].revents || polls[PERF_END].revents)
		take_hits(recorder);
	if ((polls[SIGNAL].revents && take_stop_signal(recorder->signals, recorder->capture->child)) ||
	    polls[TARGET_END].revents)
		stop(recorder);
	if (polls[SAMPLES].revents && !ring_read(&recorder->ring, perf->output)) {
		close(perf->output);
		perf->output = -1;
	} else if (!polls[SAMPLES].revents && polls[ANSWER].revents) {
		return take_answers(recorder);
	}
	recorder->has_ended = polls[PERF_END].revents && !polls[SAMPLES].revents;
	return NULL;
}

static struct error *keep_recordings(struct recorder *recorder)
{
	const struct request *request = recorder->request;
	struct capture *capture = recorder->capture;
	if (!request->is_multi_snapshot || !recorder->breakpoint.hits || recorder->is_snapshot_due)
		ring_snapshot(&recorder->ring);
	if (!recorder->plan.is_trace)
		TRY(sink_commit(&recorder->ring.sink));
	vector_push(&capture->recordings, recorder->path);
	unlink(recorder->hits_path);
	if (recorder->breakpoint.hits) {
		TRY(writer_commit(&recorder->breakpoint.writer));
		vector_push(&capture->recordings, recorder->hits_path);
	} else if (request->trigger) {
		tell(request, "%s was never reached, so the snapshot is of the end", recorder->trigger.text);
	}
	if (recorder->ring.has_dropped && !recorder->breakpoint.hits)
		tell(request, "only the last %.3g MB of samples were kept; -full-execution keeps all",
		     (double)recorder->ring.limit / MIB(1));
	return NULL;
}

struct error *record_with_perf(const struct request *request, struct capture *capture)
{
	AUTO(recorder_free) struct recorder recorder = { request, capture, .signals = -1, .target_ended = -1 };
	recorder.path = arena_format(&capture->arena, "%s/perf.data", request->directory);
	recorder.hits_path = arena_format(&capture->arena, "%s.hits", recorder.path);
	TRY(make_plan(request, recorder.path, &recorder.plan));
	TRY(find_targets(&recorder));
	if (request->trigger)
		TRY(trigger_parse(&recorder.trigger, request->trigger,
				  arena_format(&capture->arena, "/proc/%d/exe", recorder.pids.items[0])));
	recorder.ring = (struct sample_ring){ request->snapshot_size ? request->snapshot_size : DEFAULT_SAMPLE_RING,
					      .is_open = request->is_full };
	TRY(sink_open(&recorder.ring.sink, recorder.plan.is_trace ? "/dev/null" : recorder.path));
	recorder.ring.sink.keeps_old = true;
	recorder.signals = catch_stop_signals();
	TRY(perf_start(&recorder.perf, request, &recorder.plan, recorder.pids.items, recorder.pids.count));
	ask(&recorder, "ping");
	while (!recorder.has_ended)
		TRY(take_what_comes(&recorder));
	if (!recorder.has_started && recorder.is_stopping)
		return error_new("it was stopped before recording began");
	struct error *error = perf_finish(&recorder.perf, recorder.has_started);
	if (error && !recorder.has_started)
		return error;
	if (error)
		request->say(error->message);
	error_free(error);
	return keep_recordings(&recorder);
}
