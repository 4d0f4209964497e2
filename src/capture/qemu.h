/* The command that runs a program under QEMU with our plugin. */
#pragma once

#include "capture/request.h"

struct emulation {
	const char *program; /* the ELF file, which for a script is its interpreter */
	const char *arch;
	string_vector words; /* NULL ends them */
};

/* `channel` is the descriptor that the plugin is to map. The strings are in `arena`. */
struct error *plan_emulation(char **command, int channel, struct emulation *emulation, struct arena *arena);
