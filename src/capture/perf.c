#include "capture/perf.h"

#include "base/buffer.h"
#include "base/file.h"
#include "base/text.h"
#include "capture/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum { NOT_RUNNABLE = 127 };

static void add_targets(const struct request *request, struct plan *plan, const int *pids, size_t count)
{
	AUTO(buffer_free) struct buffer list = { 0 };
	for (size_t i = 0; i < count; i++)
		put_format(&list, "%s%d", i ? "," : "", pids[i]);
	if (!request->is_multi_thread)
		vector_push(&plan->words, "--per-thread");
	vector_push(&plan->words, arena_format(&plan->arena, "--%s=%s", request->is_multi_thread ? "pid" : "tid",
					       buffer_string(&list)));
}

static _Noreturn void become_perf(const struct perf *perf, const struct plan *plan, int output, const int control[2])
{
	setpgid(0, 0);
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	reset_signals();
	signal(SIGINT, SIG_DFL);
	dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
	dup2(output, STDOUT_FILENO);
	dup2(perf->messages, STDERR_FILENO);
	fcntl(control[0], F_SETFD, 0);
	fcntl(control[1], F_SETFD, 0);
	execvp(plan->words.items[0], (char **)plan->words.items);
	_exit(NOT_RUNNABLE);
}

struct error *perf_start(struct perf *perf, const struct request *request, struct plan *plan, const int *pids,
			 size_t count)
{
	int output[2], control[2];
	if (pipe2(output, O_CLOEXEC) != 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, control) != 0)
		return error_from_errno("cannot start perf");
	AUTO_CLOSE int commands = control[1];
	AUTO_CLOSE int answers = fcntl(commands, F_DUPFD_CLOEXEC, 0);
	AUTO_CLOSE int samples = output[1];
	fcntl(samples, F_SETPIPE_SZ, MIB(1));
	*perf = (struct perf){
		.ended = -1, .output = output[0], .control = control[0], .messages = open_temporary_file()
	};
	add_targets(request, plan, pids, count);
	vector_push(&plan->words, arena_format(&plan->arena, "--control=fd:%d,%d", commands, answers));
	AUTO(buffer_free) struct buffer line = { 0 };
	FOR_EACH (word, &plan->words)
		put_format(&line, "%s%s", line.size ? " " : "", *word);
	if (request->prints_commands)
		request->say(buffer_string(&line));
	vector_push(&plan->words, NULL);
	if (!(perf->pid = fork()))
		become_perf(perf, plan, samples, (int[]){ commands, answers });
	if (perf->pid < 0 || (perf->ended = (int)syscall(SYS_pidfd_open, perf->pid, 0)) < 0)
		return error_from_errno("cannot start perf");
	return NULL;
}

void perf_command(const struct perf *perf, const char *command)
{
	AUTO_FREE char *line = format_string("%s\n", command);
	write_all(perf->control, line, strlen(line));
}

size_t perf_take_answers(struct perf *perf)
{
	char text[256];
	ssize_t size = read(perf->control, text, sizeof(text));
	size_t count = 0;
	for (ssize_t i = 0; i < size; i++)
		count += text[i] == '\n';
	if (size <= 0) {
		close(perf->control);
		perf->control = -1;
	}
	return count;
}

void perf_ask_to_stop(const struct perf *perf)
{
	if (perf->pid > 0)
		kill(perf->pid, SIGINT);
}

/* Its first lines, without the list of options that may follow. */
static char *read_messages(const struct perf *perf)
{
	char text[600] = { 0 };
	AUTO(buffer_free) struct buffer line = { 0 };
	if (pread(perf->messages, text, sizeof(text) - 1, 0) > 0 && strstr(text, " Usage:"))
		*strstr(text, " Usage:") = '\0';
	FOR_EACH_WORD (word, text, " \t\n")
		put_format(&line, " %s", word);
	return format_string("%s", line.size ? buffer_string(&line) : " it gave no reason");
}

struct error *perf_finish(struct perf *perf, bool has_started)
{
	int status = 0;
	TEMP_FAILURE_RETRY(waitpid(perf->pid, &status, 0));
	perf->pid = 0;
	if (has_started &&
	    (!status || (WIFSIGNALED(status) && (WTERMSIG(status) == SIGINT || WTERMSIG(status) == SIGTERM))))
		return NULL;
	if (WIFEXITED(status) && WEXITSTATUS(status) == NOT_RUNNABLE)
		return error_new("perf was not found; install it (`sudo apt install linux-perf`), or use run "
				 "--emulate, which needs none");
	AUTO_FREE char *messages = read_messages(perf);
	const char *cure =
		strstr(messages, "mapping pages") ?
			"; give a smaller -snapshot-size" :
		strstr(messages, "paranoid") || strstr(messages, "ermission") ?
			"; be the process's user or root, and run `sudo sysctl kernel.perf_event_paranoid=1`" :
		strstr(messages, "unknown option") ? "; perf 5.12 or later is needed" :
						     "";
	return error_new("perf record failed:%.300s%s", messages, cure);
}

void perf_free(struct perf *perf)
{
	if (perf->pid > 0) {
		kill(perf->pid, SIGKILL);
		waitpid(perf->pid, NULL, 0);
	}
	for (size_t i = 0; perf->output && i < 4; i++)
		close_descriptor(&(int[]){ perf->ended, perf->output, perf->control, perf->messages }[i]);
}
