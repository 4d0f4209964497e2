#include "base/memory.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

void give_up(const char *reason)
{
	fprintf(stderr, "perfsift: %s\n", reason);
	_exit(1);
}

static void *or_exit(void *memory)
{
	if (!memory)
		give_up("out of memory");
	return memory;
}

/* All the pages that the memory touches, so that a mapping of its own stays in one piece and can still be moved. */
static void *advise(void *memory, size_t size, int advice)
{
	size_t page = getpagesize(), before = (uintptr_t)memory % page;
	madvise((char *)memory - before, round_up(before + size, page), advice);
	return memory;
}

/* Small pages cost a fault each, and then many misses in the TLB. */
static void *in_huge_pages(void *memory, size_t size)
{
	return size >= MIB(4) ? advise(memory, size, MADV_HUGEPAGE) : memory;
}

void *allocate(size_t count, size_t size)
{
	return in_huge_pages(or_exit(calloc(count ? count : 1, size)), count * size);
}

/* A page that is read before it is written faults twice, and the second time stops the other threads too. */
void *allocate_table(size_t count, size_t size)
{
	void *memory = allocate(count, size);
	return count * size >= KIB(128) ? advise(memory, count * size, MADV_POPULATE_WRITE) : memory;
}

void *reallocate(void *memory, size_t count, size_t size)
{
	return in_huge_pages(or_exit(reallocarray(memory, count ? count : 1, size)), count * size);
}

char *format_string_v(const char *format, va_list arguments)
{
	char *text;
	return or_exit(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *format_string(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = format_string_v(format, arguments);
	va_end(arguments);
	return text;
}
