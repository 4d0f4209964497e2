/* What is at an address of data. */
#pragma once

#include "process/view.h"

struct variable {
	struct binary *binary; /* the program or library that has it, or else what was mapped there; may be NULL */
	struct symbol symbol; /* SYMBOL_NONE if no symbol covers it */
};

struct variable variable_at(const struct view *view, u64 address);
