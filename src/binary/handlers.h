/* Where exceptions are caught: C++'s landing pads, and the traps that OCaml lists in .note.ocaml_eh. */
#pragma once

#include "binary/image.h"

enum trap { TRAP_ENTER, TRAP_PUSH, TRAP_POP };

/* Every guarded call, as read_guarded_calls() gives them. */
const struct ranges *image_guarded_calls(struct image *image);
/* Whether an exception in the call that returns to the first offset lands at the second. */
bool binary_lands_at(struct binary *binary, u64 return_offset, u64 pad_offset);
/* Sorted, with an address as the key and an `enum trap` as the value. NULL if there are none. */
const struct ranges *binary_traps(struct binary *binary);
