/* The kernel's symbols as /proc/kallsyms, a copy of it, or System.map lists them. */
#pragma once

#include "base/buffer.h"
#include "base/file.h"
#include "binary/lines_of_text.h"
#include "binary/ranges.h"

struct kallsyms {
	struct file_content text;
	struct ranges kernel, modules; /* without sizes; the source is the offset of the symbol's type letter */
	bool is_borrowed;
};

struct kallsyms_entry {
	struct line name;
	struct line module; /* with its brackets; empty for the kernel itself */
};

/* Reads `text`. False, and then nothing is left to free, if that shows no addresses. */
bool kallsyms_parse(struct kallsyms *kallsyms);
void kallsyms_free(struct kallsyms *kallsyms);
struct kallsyms_entry kallsyms_entry(const struct kallsyms *kallsyms, const struct ranges *table, u32 index);
void put_kallsyms_name(struct buffer *out, const struct kallsyms *kallsyms, const struct ranges *table, u32 index);
bool kallsyms_address(const struct kallsyms *kallsyms, const char *name, u64 *address);

static inline bool line_equals(struct line line, const char *text)
{
	size_t size = line.end - line.next;
	return strlen(text) == size && memcmp(line.next, text, size) == 0;
}
