/*
 * Code, disassembled once into blocks that lead to each other. A block is known by its offset in its binary, so it
 * serves every process that maps that. Any thread may use them.
 */
#pragma once

#include "binary/instruction.h"
#include "pt/event.h"
#include "pt/trace.h"

/* Instructions of which only the last can be a branch. */
struct block_of_code {
	_Atomic(const struct block_of_code *) next[2]; /* not taken, taken; NULL until found, or if elsewhere */
	u64 offset;
	u64 starts; /* a bit for each byte at which an instruction starts */
	u32 binary; /* its id; 0 if the block must not be linked to, since the kernel changes it */
	i32 distance; /* of the last instruction's target */
	u16 flags;
	u8 kind; /* STEP_INVALID if there is no code */
	u8 count, size, last_size;
	bool is_wanted; /* when its branch is taken */
};

/* Starts zeroed but for the first two. */
struct blocks {
	const struct trace *trace;
	const struct pt_wants *wants;
	pthread_mutex_t mutex;
	struct interner keys;
	VECTOR(const struct block_of_code *) all; /* in the order of `keys` */
	struct arena arena;
};

/* Whether the block at a kernel address depends on the time. */
bool is_poked(const struct trace *trace, u64 address);
/* `bits` is the processor's mode, or 0 if the trace has not said. */
const struct block_of_code *block_at(struct blocks *blocks, const struct mapping *mapping, u64 address, unsigned bits,
				     u64 time);
void blocks_free(struct blocks *blocks);
