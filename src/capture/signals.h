/* The signals that end a capture. */
#pragma once

#include "base/common.h"

/* Blocks the signals that ask us to stop, and gives a descriptor to read them from. */
int catch_stop_signals(void);
void release_stop_signals(const int *fd);
/* Whether one came. It is passed on to `child`, if any, unless the terminal has sent it there too. */
bool take_stop_signal(int fd, int child);
/* In a new process, before exec: undoes what we did to signals. */
void reset_signals(void);
