/* The processes that a capture starts, and the signals that end it. */
#pragma once

#include "capture/request.h"

#include <signal.h>

/* Blocks the signals that ask us to stop, and gives a descriptor to read them from. */
int catch_stop_signals(void);
void release_stop_signals(const int *fd);
/* Whether one came. It is passed on to `child`, if any, unless the terminal has sent it there too. */
bool take_stop_signal(int fd, int child);

/* A program that waits, before it runs, for start_program(). It ends without running if we end first. */
struct held_program {
	int pid;
	int gate; /* a socket, on which it also tells why it could not be run */
};

struct error *hold_program(char **command, struct held_program *program);
struct error *start_program(char **command, struct held_program *program);
/* Runs it until its libraries are loaded. Then it waits for let_program_go(). */
struct error *run_to_entry(char **command, struct held_program *program);
void let_program_go(const struct held_program *program);
/* For one that has not got to do anything. */
void abandon_program(struct held_program *program);

/* In a new process, before exec: undoes what we did to signals. */
void reset_signals(void);
/* False if it is still running and `wait` is not set. */
bool reap_child(struct capture *capture, bool wait);
