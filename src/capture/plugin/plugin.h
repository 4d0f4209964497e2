/* The plugin that QEMU loads for `run --emulate`. It lives in the emulated process, and so in its forked children. */
#pragma once

#include "binary/instruction.h"
#include "capture/channel.h"

/* What QEMU translated as one piece. Only its last instruction can be a branch. */
struct translated {
	u64 start, last, end, target;
	u32 count;
	u8 kind;
	atomic_bool is_handler; /* of a signal */
};

enum { MOST_NESTED_SIGNALS = 16 };

struct thread {
	struct slot *slot; /* NULL if it is not traced */
	const struct translated *block; /* that it is in; NULL while it is in the kernel */
	const struct translated *interrupted[MOST_NESTED_SIGNALS], *resumed;
	unsigned signal_depth;
	char name[16];
	u64 next_sample, random;
	u64 branch_count, branches[BRANCH_STACK_DEPTH][2];
};

struct plugin {
	struct channel *channel;
	_Atomic u64 mapping_epoch; /* counts the system calls that may have mapped something */
	u64 trigger;
	i32 parent_pid, parent_tid; /* of the next thread to start */
};

extern struct plugin plugin;

/* Starts tracing it if need be. */
struct thread *this_thread(void);
void forget_this_thread(void);
/* Sends the slot's message, and waits. */
void send_message(struct thread *thread, int kind);
void enter_block(unsigned cpu, void *translated);
void enter_syscall(struct thread *thread, bool returns_from_signal);
void hit_trigger(unsigned cpu, void *address);
/* Tells of the mapping that has the code, unless that was done. `host` is where QEMU keeps it. */
void note_code(struct thread *thread, u64 address, u64 host);
