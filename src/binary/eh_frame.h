/* The bounds of functions according to .eh_frame, which even a stripped file keeps. */
#pragma once

#include "binary/elf_file.h"
#include "binary/ranges.h"

/* Fills and seals `ranges`. */
void read_function_bounds(const struct elf_file *file, struct ranges *ranges);
