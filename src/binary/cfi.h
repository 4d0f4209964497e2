/* Call frame information: how to get from a frame to its caller's, as a compact rule. */
#pragma once

#include "base/arena.h"
#include "binary/dwarf_file.h"

/* By DWARF's numbers: the 17 of x86-64, or the 32 of arm64. */
enum { MOST_REGISTERS = 32 };

struct expression {
	const Dwarf_Op *operations;
	size_t count;
};

/* Where the caller's value of a register is. Registers that have no such entry are unchanged. */
struct saved_register {
	u8 number;
	i32 offset; /* from the frame's address, if there is no expression */
	struct expression expression;
};

struct unwind_rule {
	enum { RULE_NONE, RULE_NO_BINARY, RULE_OUTERMOST, RULE_FOUND } kind;
	u16 machine; /* an ELF machine */
	bool is_signal_frame; /* its caller was interrupted, and made no call */
	u8 return_register;
	/* The frame's address, the CFA, is a register plus an offset, if there is no expression. */
	u8 base;
	i32 offset;
	struct expression expression;
	const struct saved_register *saved;
	size_t saved_count;
};

/* Starts zeroed. Not for two threads at once. */
struct cfi {
	bool is_open;
	Dwarf_CFI *eh_frame;
	struct dwarf_file debug_frame;
};

/* `debug` may be NULL. What the rule points to goes to `arena`. */
struct unwind_rule cfi_find(struct cfi *cfi, const struct elf_file *file, const struct elf_file *debug,
			    struct probe *probe, struct arena *arena);
void cfi_close(struct cfi *cfi);
