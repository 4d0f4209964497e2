/* An event's settings in perf's words. */
#pragma once

#include "base/buffer.h"
#include "format/recording.h"

/* ", name = value" for the type, the config, and each other setting that is not 0. */
void put_attr(struct buffer *out, const struct recording *recording, const struct perfsift_event *event);
