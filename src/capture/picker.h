/* Lets the user choose from a long list, on the terminal. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

/* `what` is a noun for an item, and `flag` the option that would have named one. */
struct error *pick(const string_vector *items, const char *what, const char *flag, size_t *chosen);
/* One of the processes that the user may trace. */
struct error *pick_process(int *pid);
