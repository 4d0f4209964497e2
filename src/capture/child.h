/* Starts a program, and holds it until it can be recorded. */
#pragma once

#include "base/error.h"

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
