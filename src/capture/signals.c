#include "capture/signals.h"

#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

static sigset_t stop_signals(void)
{
	sigset_t signals;
	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGHUP);
	return signals;
}

int catch_stop_signals(void)
{
	sigset_t signals = stop_signals();
	sigprocmask(SIG_BLOCK, &signals, NULL);
	return signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
}

void release_stop_signals(const int *fd)
{
	sigset_t signals = stop_signals();
	while (take_stop_signal(*fd, 0))
		continue;
	close(*fd);
	sigprocmask(SIG_UNBLOCK, &signals, NULL);
}

bool take_stop_signal(int fd, int child)
{
	struct signalfd_siginfo signal;
	if (read(fd, &signal, sizeof(signal)) != sizeof(signal))
		return false;
	if (child && signal.ssi_code != SI_KERNEL)
		kill(child, (int)signal.ssi_signo);
	return true;
}

void reset_signals(void)
{
	sigset_t signals = stop_signals();
	sigprocmask(SIG_UNBLOCK, &signals, NULL);
	signal(SIGPIPE, SIG_DFL);
	signal(SIGXFSZ, SIG_DFL);
}
