/* What .eh_frame says of functions, which even a stripped file keeps: their bounds and their exception handlers. */
#pragma once

#include "binary/elf_file.h"
#include "binary/ranges.h"

/* Fills and seals `ranges`. */
void read_function_bounds(const struct elf_file *file, struct ranges *ranges);
/* Likewise, with the code from which exceptions land somewhere. A range's source is the distance to there, signed. */
void read_guarded_calls(const struct elf_file *file, struct ranges *ranges);
