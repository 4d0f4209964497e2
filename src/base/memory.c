#include "base/memory.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static void *or_exit(void *memory)
{
	if (!memory) {
		fputs("perfsift: out of memory\n", stderr);
		_exit(1);
	}
	return memory;
}

void *allocate(size_t count, size_t size)
{
	return or_exit(calloc(count ? count : 1, size));
}

/* A page that is read before it is written faults twice, and the second time stops the other threads too. */
void *allocate_table(size_t count, size_t size)
{
	enum { PAGE = 4096 };
	u8 *memory = allocate(count, size);
	size_t skipped = -(uintptr_t)memory % PAGE;
	if (count * size >= KIB(128))
		madvise(memory + skipped, (count * size - skipped) / PAGE * PAGE, MADV_POPULATE_WRITE);
	return memory;
}

void *reallocate(void *memory, size_t count, size_t size)
{
	return or_exit(reallocarray(memory, count ? count : 1, size));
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
