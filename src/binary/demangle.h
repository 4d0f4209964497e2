/* C++, Rust and OCaml names as their authors wrote them. */
#pragma once

#include "base/buffer.h"

/* Appends `name`, demangled if it can be. Like perf, it leaves out a function's parameters. */
void put_demangled(struct buffer *out, const char *name);
