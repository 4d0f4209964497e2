/* Some formats crash libtraceevent's parser, so each is first tried in a child process. */
#pragma once

#include "format/events.h"

/*
 * By event: whether its format may be given to the parser. The caller frees it. This forks, and a child inherits the
 * locks that other threads hold, so call it before there are any.
 */
bool *find_safe_formats(const struct events *events);
