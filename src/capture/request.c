#include "capture/request.h"

#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

void tell(const struct request *request, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *message = format_string_v(format, arguments);
	va_end(arguments);
	request->say(message);
}

bool reap_child(struct capture *capture, bool wait)
{
	int status;
	if (capture->child &&
	    TEMP_FAILURE_RETRY(waitpid(capture->child, &status, wait ? 0 : WNOHANG)) == capture->child) {
		capture->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
		capture->child = 0;
	}
	return !capture->child;
}

int capture_finish(struct capture *capture)
{
	reap_child(capture, true);
	if (capture->root) {
		close(capture->root_fd);
		close(capture->namespace_fd);
	}
	vector_free(&capture->recordings);
	arena_free(&capture->arena);
	return capture->status;
}
