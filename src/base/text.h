/* Small helpers for strings. */
#pragma once

#include "base/common.h"

static inline bool equal(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

static inline bool starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool ends_with(const char *text, const char *suffix)
{
	size_t size = strlen(text), suffix_size = strlen(suffix);
	return size >= suffix_size && equal(text + size - suffix_size, suffix);
}

static inline const char *base_name(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash && slash[1] ? slash + 1 : path;
}

static inline const char *plural(u64 count)
{
	return count == 1 ? "" : "s";
}

/* The index of `name` in a table of names, which may have holes, or -1. */
static inline int name_index(const char *const *names, size_t count, const char *name)
{
	for (size_t i = 0; i < count; i++)
		if (names[i] && equal(names[i], name))
			return (int)i;
	return -1;
}

#define NAME_INDEX(names, name) name_index(names, COUNT_OF(names), name)
/* The name at `index`, or NULL. */
#define NAME_AT(names, index) ((u64)(index) < COUNT_OF(names) ? (names)[index] : NULL)

/* `word` is each non-empty piece of `text` between `separators`. `text` is cut up in place. */
#define FOR_EACH_WORD(word, text, separators)                                           \
	for (char *word##_rest, *word = strtok_r(text, separators, &word##_rest); word; \
	     word = strtok_r(NULL, separators, &word##_rest))
