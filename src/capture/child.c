#include "capture/child.h"

#include "base/file.h"
#include "base/memory.h"
#include "capture/signals.h"

#include <elf.h>
#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

struct error *hold_program(char **command, struct held_program *program)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0 || (program->pid = fork()) < 0)
		return error_new("cannot start %s: %m", command[0]);
	close(ends[!program->pid ? 0 : 1]);
	program->gate = ends[0];
	if (program->pid)
		return NULL;
	reset_signals();
	if (read(ends[1], &(char){ 0 }, 1) == 1)
		execvp(command[0], command);
	write_all(ends[1], &(int){ errno }, sizeof(int));
	_exit(127);
}

struct error *start_program(char **command, struct held_program *program)
{
	int failure = 0;
	write_all(program->gate, "", 1);
	read_fully(program->gate, &failure, sizeof(failure));
	close(program->gate);
	program->gate = -1;
	return (errno = failure) ? error_new("cannot run %s: %m", command[0]) : NULL;
}

void abandon_program(struct held_program *program)
{
	if (program->pid <= 0)
		return;
	close_descriptor(&program->gate);
	kill(program->pid, SIGKILL);
	waitpid(program->pid, NULL, 0);
}

static u64 entry_of(int pid)
{
	AUTO_FREE char *path = format_string("/proc/%d/auxv", pid);
	AUTO(file_unload) struct file_content content = { 0 };
	file_load(path, &content);
	for (const u64 *pair = (const u64 *)content.bytes;
	     pair && (const u8 *)(pair + 2) <= content.bytes + content.size; pair += 2)
		if (pair[0] == AT_ENTRY)
			return pair[1];
	return 0;
}

/* Other signals are the program's own. False if it ends first. */
static bool wait_for_trap(int pid)
{
	for (int status; waitpid(pid, &status, 0) == pid && WIFSTOPPED(status);
	     ptrace(PTRACE_CONT, pid, 0, WSTOPSIG(status)))
		if (WSTOPSIG(status) == SIGTRAP)
			return true;
	return false;
}

#ifdef __x86_64__
#define TRAP_INSTRUCTION(word) (((word) & ~0xffL) | 0xcc)
#define PROGRAM_COUNTER rip
#else
#define TRAP_INSTRUCTION(word) (((word) & ~0xffffffffL) | 0xd4200000)
#define PROGRAM_COUNTER pc
#endif

static bool run_to(int pid, u64 address)
{
	long word = ptrace(PTRACE_PEEKTEXT, pid, address, 0);
	struct user_regs_struct registers;
	struct iovec vector = { &registers, sizeof(registers) };
	if (ptrace(PTRACE_POKETEXT, pid, address, TRAP_INSTRUCTION(word)) != 0 || ptrace(PTRACE_CONT, pid, 0, 0) != 0 ||
	    !wait_for_trap(pid) || ptrace(PTRACE_GETREGSET, pid, NT_PRSTATUS, &vector) != 0)
		return false;
	registers.PROGRAM_COUNTER = address;
	return ptrace(PTRACE_POKETEXT, pid, address, word) == 0 &&
	       ptrace(PTRACE_SETREGSET, pid, NT_PRSTATUS, &vector) == 0;
}

struct error *run_to_entry(char **command, struct held_program *program)
{
	if (ptrace(PTRACE_SEIZE, program->pid, 0, PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL) != 0)
		return error_new("cannot stop %s to find the trigger in it: %m; allow ptrace "
				 "(kernel.yama.ptrace_scope), or use attach",
				 command[0]);
	TRY(start_program(command, program));
	if (!wait_for_trap(program->pid) || !run_to(program->pid, entry_of(program->pid)))
		return error_new("%s ended before its libraries were loaded", command[0]);
	return NULL;
}

void let_program_go(const struct held_program *program)
{
	ptrace(PTRACE_DETACH, program->pid, 0, 0);
}
