/* Flame graphs: a page to explore, and a picture. */
#pragma once

#include "analysis/comparison.h"
#include "base/sink.h"

/* The profile needs WITH_SAMPLES. */
void write_flame_page(struct sink *sink, const struct sequence *sequence, const char *title);
/* With a comparison, whose second side is this sequence, the colours show what changed. */
void write_flame_svg(struct sink *sink, const struct sequence *sequence, const char *title, size_t event,
		     const struct comparison *comparison);
