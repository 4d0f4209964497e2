/* Intel PT packets, a line each, as `perf script -D` lists them. */
#pragma once

#include "base/buffer.h"

#include <perfsift/metadata.h>

void put_packets(struct buffer *out, perfsift_bytes trace);
