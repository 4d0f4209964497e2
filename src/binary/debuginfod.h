/* Files by build id from the servers in DEBUGINFOD_URLS. Without that variable nothing goes to the network. */
#pragma once

#include <perfsift/metadata.h>

/* The path of the downloaded copy, which the caller frees, or NULL. */
char *debuginfod_fetch(const struct perfsift_build_id *id, bool wants_debug_file);
