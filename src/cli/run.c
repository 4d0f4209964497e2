/* `run` and `attach`: record, and then write the timeline as `trace` does. */
#include "base/text.h"
#include "capture/picker.h"
#include "cli/capture_flags.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>

static struct error *choose_directory(struct invocation *invocation)
{
	struct capture_settings *settings = invocation->settings;
	struct request *request = &settings->request;
	request->directory = MOVE(settings->trace.directory);
	if (request->directory)
		return mkdir(request->directory, 0777) == 0 || errno == EEXIST ? NULL :
										 error_from_errno(request->directory);
	if (request->wants_branch_stacks) {
		request->directory = ".";
		return NULL;
	}
	char *pattern =
		arena_format(&invocation->arena, "%s/perfsift-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
	request->directory = settings->scratch = mkdtemp(pattern);
	return request->directory ? NULL : error_from_errno(pattern);
}

/* Before the program runs, since that may take long or be hard to repeat. */
static struct error *check_output(const char *path)
{
	AUTO(sink_close) struct sink sink = { 0 };
	return sink_open(&sink, path);
}

static struct error *record(struct invocation *invocation)
{
	struct capture_settings *settings = invocation->settings;
	struct request *request = &settings->request;
	request->say = say;
	TRY(check_request(request));
	TRY(check_output(invocation->output));
	bool wants_only_recording = request->wants_branch_stacks &&
				    (ends_with(invocation->output, ".data") ||
				     (!settings->trace.directory && equal(invocation->output, DEFAULT_TIMELINE)));
	request->recording = ends_with(invocation->output, ".data") && request->is_emulated ? invocation->output : NULL;
	TRY(choose_directory(invocation));
	TRY((request->is_emulated ? record_emulated : record_with_perf)(request, &settings->capture));
	FOR_EACH (path, &settings->capture.recordings)
		vector_push(&invocation->inputs, *path);
	invocation->is_done = wants_only_recording || request->recording;
	if (invocation->is_done)
		tell(request, "the recording is %s", invocation->inputs.items[0]);
	TRY(prepare_timeline(invocation));
	invocation->options.path = invocation->inputs.items[0];
	if (!invocation->options.search.symfs)
		invocation->options.search.symfs = settings->capture.root;
	return NULL;
}

static struct error *prepare_run(struct invocation *invocation)
{
	((struct capture_settings *)invocation->settings)->request.command = invocation->words;
	return invocation->words ? record(invocation) :
				   error_usage("a program is needed, as in `perfsift run ./program`");
}

static struct error *prepare_attach(struct invocation *invocation)
{
	struct request *request = &((struct capture_settings *)invocation->settings)->request;
	if (invocation->options.path)
		return error_usage("attach takes no file; give the process with -pid");
	if (!request->pids.count) {
		vector_push(&request->pids, 0);
		TRY(pick_process(request->pids.items));
	}
	return record(invocation);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	return remove(path);
}

static void finish(struct invocation *invocation, bool has_failed)
{
	struct capture_settings *settings = invocation->settings;
	const string_vector *recordings = &settings->capture.recordings;
	if (has_failed && recordings->count)
		tell(&settings->request, "the recording is kept; `perfsift trace --working-directory %s` reads it",
		     settings->request.directory);
	else if (settings->scratch)
		nftw(settings->scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
	vector_free(&settings->request.pids);
	vector_free(&settings->request.events);
	invocation->status = capture_finish(&settings->capture);
}

const struct command run_command = {
	.name = "run",
	.usage = "[--] PROGRAM [ARGUMENTS]",
	.summary = "Runs a program, and writes a timeline of what it did last",
	.examples = "  perfsift run ./program argument\n"
		    "  perfsift run --emulate -full-execution ./program -- -flag\n"
		    "  perfsift run -multi-thread -trigger handle_timeout -o slow.fxt.gz ./server\n",
	.groups = { &capture_flags, &emulation_flags, &timeline_flags, &name_flags, &output_flags },
	.settings_size = sizeof(struct capture_settings),
	.set_defaults = set_timeline_defaults,
	.prepare = prepare_run,
	.run = write_timeline,
	.finish = finish,
	.takes_single_dashes = true,
	.takes_program = true,
};

const struct command attach_command = {
	.name = "attach",
	.usage = "",
	.summary = "Records running processes until Ctrl-C or a trigger, and writes their timeline",
	.examples = "  perfsift attach -pid 4194303\n"
		    "  perfsift attach -pid 4194303 -multi-thread -trigger server.c:120 -multi-snapshot\n",
	.groups = { &attach_flags, &capture_flags, &timeline_flags, &name_flags, &output_flags },
	.settings_size = sizeof(struct capture_settings),
	.set_defaults = set_timeline_defaults,
	.prepare = prepare_attach,
	.run = write_timeline,
	.finish = finish,
	.takes_single_dashes = true,
};
