/*
 * What something was at each moment: a list of versions that one thread appends to, in time order, while others
 * search it without a lock. The first version holds from the beginning of time.
 */
#pragma once

#include "format/span.h"

struct version {
	struct moment since;
	const struct version *older;
	_Atomic(const struct version *) newer;
};

static inline void version_append(struct version *latest, struct version *version, struct moment since)
{
	version->since = since;
	version->older = latest;
	atomic_store_explicit(&latest->newer, version, memory_order_release);
}

/* A stretch of time, from `from` up to but not including `until`. */
struct period {
	struct moment from, until;
};

ALWAYS_INLINE bool is_during(struct moment at, const struct period *period)
{
	return !is_before(at, period->from) && is_before(at, period->until);
}

/* The version that holds `at`, found by walking from `near`. Narrows `period` to the time in which it holds. */
static inline const struct version *version_at(const struct version *near, struct moment at, struct period *period)
{
	while (is_before(at, near->since))
		near = near->older;
	const struct version *newer;
	while ((newer = atomic_load_explicit(&near->newer, memory_order_acquire)) && !is_before(at, newer->since))
		near = newer;
	if (is_before(period->from, near->since))
		period->from = near->since;
	if (newer && is_before(newer->since, period->until))
		period->until = newer->since;
	return near;
}
