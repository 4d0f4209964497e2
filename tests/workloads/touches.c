/* Touches each page of its variables and of some memory once, in a function for each. */
#include <stdlib.h>
#include <sys/mman.h>

enum { PAGE = 4096 };

_Alignas(PAGE) char zeroed[40 * PAGE];
_Alignas(PAGE) char filled[30 * PAGE] = { 1 };

#define TOUCH(name)                                           \
	static void name(volatile char *memory, size_t pages) \
	{                                                     \
		for (size_t page = 0; page < pages; page++)   \
			memory[page * PAGE] = 1;              \
	}

TOUCH(touch_zeroed)
TOUCH(touch_filled)
TOUCH(touch_mapped)

int main(void)
{
	touch_zeroed(zeroed, 40);
	touch_filled(filled, 30);
	touch_mapped(mmap(NULL, 50 * PAGE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 50);
	return 0;
}
