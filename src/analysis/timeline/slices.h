/* What a timeline is made of. A slice is whole when it is made, so they come in the order in which they end. */
#pragma once

#include "base/intern.h"

enum trait {
	TRAIT_SETS_JUMP = 1,
	TRAIT_UNWINDS = 2, /* it can leave for any function that is under it */
	TRAIT_LEAVES_GOROUTINE = 4,
	TRAIT_ENTERS_GOROUTINE = 8,
	TRAIT_IS_NO_CALL = 16, /* it stands for time in which nothing was traced */
	TRAIT_IS_GAP = 32,
};

struct function {
	const char *name, *binary_name, *file; /* the last may be NULL */
	u32 line;
	u32 outer; /* what it was inlined in, or 0 */
	u32 traits;
	struct binary *binary; /* NULL once its recording is closed */
	u64 calls, own_time;
};

/* These are in every table. */
enum { NO_FUNCTION, UNTRACED, IN_SYSCALL, RETURNED, ABORTED, NOT_SAMPLED };

enum slice_flag {
	INFERRED_START = 1, /* it began before the trace did, or in a gap */
	INFERRED_END = 2,
	SPANS_GAP = 4, /* it is taken to be one call on both sides */
};

struct slice {
	u64 start, end;
	u32 function;
	u32 track : 24, flags : 8;
};

typedef VECTOR(struct slice) slice_vector;

/* Starts zeroed, and is then given to canvas_init(). */
struct canvas {
	VECTOR(struct function) functions;
	struct interner strings;
	slice_vector slices; /* those that were not yet taken. Of two that start together, the outer comes first */
	size_t undecided; /* frames that wait for what comes after a gap */
};

void canvas_init(struct canvas *canvas);
void canvas_free(struct canvas *canvas);
/* Copies the strings, and knows by the name what it does to the stack. */
u32 add_function(struct canvas *canvas, struct function function);
/* Sorts slices that were found late into the order that `slices` needs. Of equal ones, the later is the outer. */
void sort_outermost_first(struct slice *slices, size_t count);
