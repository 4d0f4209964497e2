/* Flame graphs: a page to explore, and a picture. */
#pragma once

#include "analysis/comparison.h"
#include "base/sink.h"

static const struct {
	const char *name;
	int hue, saturation;
} kind_looks[CODE_KINDS] = {
	[CODE_USER] = { "user", 35, 90 },      [CODE_KERNEL] = { "kernel", 0, 75 },
	[CODE_JIT] = { "JIT", 120, 45 },       [CODE_INLINED] = { "inlined", 185, 50 },
	[CODE_UNKNOWN] = { "unknown", 0, 0 },  [CODE_CUT] = { "cut short", 300, 55 },
	[CODE_THREAD] = { "thread", 220, 55 }, [CODE_OFF_CPU] = { "off CPU", 260, 70 },
};

/* It has a time strip if the profile `has_times`. */
void write_flame_page(struct sink *sink, const struct sequence *sequence, const char *title);
/* With a comparison, whose second side is this sequence, the colours show what changed. */
void write_flame_svg(struct sink *sink, const struct sequence *sequence, const char *title, size_t event,
		     const struct comparison *comparison);
