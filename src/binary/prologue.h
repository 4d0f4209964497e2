/* The code at the start of a function that only sets up its frame. */
#pragma once

#include "binary/assembly.h"

struct prologue {
	enum { PROLOGUE_UNKNOWN, PROLOGUE_MARKED, PROLOGUE_DECODED } source;
	u64 size;
};

/* Go's compiler and LLVM mark its end among the source lines. Elsewhere it is read from the instructions. */
struct prologue prologue_of(struct binary *binary, struct symbol function, struct disassembler *disassembler);
