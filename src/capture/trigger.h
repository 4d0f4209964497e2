/* Finds the instruction that a trigger names. */
#pragma once

#include "base/error.h"
#include "binary/image.h"

/* Starts zeroed. */
struct trigger {
	enum { TRIGGER_SYMBOL, TRIGGER_ADDRESS, TRIGGER_LINE } kind;
	const char *text; /* as the user will know it */
	const char *name; /* of the symbol or the source file */
	u64 number, column; /* the address or the line */
	struct recording recording;
	struct catalog catalog;
};

/* `program` is the file whose functions are offered for "?". */
struct error *trigger_parse(struct trigger *trigger, const char *text, const char *program);
/* Sets `offset` to that of the instruction in the file, or to 0 if it has none such. */
struct error *trigger_find(struct trigger *trigger, const char *path, u64 *offset);
/* `place` becomes the mapping that has it. */
struct error *trigger_find_in_process(struct trigger *trigger, int pid, u64 *address, struct perfsift_mmap *place);
struct error *trigger_not_found(const struct trigger *trigger);
void trigger_free(struct trigger *trigger);
