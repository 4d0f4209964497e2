/* Folded stacks as input: lines of "thread;outermost;...;leaf WEIGHT". */
#pragma once

#include "analysis/merger.h"

/* Whether the file's first line is such a line. */
bool is_folded_file(const char *path);
/* `path` is "-" for standard input. Lines that are malformed are noted as damage. */
struct error *merge_folded(struct merger *merger, const char *path, struct findings *findings);
