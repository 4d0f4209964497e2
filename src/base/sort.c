#include "base/sort.h"

#include "base/memory.h"

enum { DIGIT_BITS = 11, FEW_ITEMS = 48 };

static void insertion_sort(struct keyed *items, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		struct keyed item = items[i];
		size_t j = i;
		for (; j && items[j - 1].key > item.key; j--)
			items[j] = items[j - 1];
		items[j] = item;
	}
}

static void distribute(const struct keyed *from, struct keyed *to, size_t count, unsigned shift, unsigned bits)
{
	size_t starts[1 << DIGIT_BITS];
	memset(starts, 0, sizeof(*starts) << bits);
	for (size_t i = 0; i < count; i++)
		starts[bit_field(from[i].key, shift, bits)]++;
	for (size_t digit = 0, total = 0; digit < BIT(bits); digit++) {
		size_t size = starts[digit];
		starts[digit] = total;
		total += size;
	}
	for (size_t i = 0; i < count; i++)
		to[starts[bit_field(from[i].key, shift, bits)]++] = from[i];
}

/* The bits in which keys differ, or 0 if they are in order already. */
static u64 bits_to_sort(const struct keyed *items, size_t count)
{
	u64 differing = 0;
	bool sorted = true;
	for (size_t i = 1; i < count; i++) {
		differing |= items[i].key ^ items[0].key;
		sorted &= items[i - 1].key <= items[i].key;
	}
	return sorted ? 0 : differing;
}

void sort_keyed(struct keyed *items, size_t count)
{
	if (count <= FEW_ITEMS) {
		insertion_sort(items, count);
		return;
	}
	u64 differing = bits_to_sort(items, count);
	if (!differing)
		return;
	AUTO_FREE struct keyed *spare = reallocate(NULL, count, sizeof(*items));
	struct keyed *from = items, *to = spare;
	unsigned bits = count < 2048 ? 7 : DIGIT_BITS;
	while (differing) {
		unsigned shift = __builtin_ctzll(differing);
		distribute(from, to, count, shift, bits);
		differing &= ~((BIT(bits) - 1) << shift);
		struct keyed *sorted = to;
		to = from;
		from = sorted;
	}
	if (from != items)
		memcpy(items, from, count * sizeof(*items));
}

size_t count_keys_up_to(const struct keyed *items, size_t count, u64 key)
{
	size_t low = 0;
	for (; count > 1; count -= count / 2) {
		/* The tables are large and cold, so both of the next steps are fetched while this one waits. */
		__builtin_prefetch(&items[low + count / 4]);
		__builtin_prefetch(&items[low + count / 2 + count / 4]);
		low += count / 2 & -(size_t)(items[low + count / 2].key <= key);
	}
	return low + (count && items[low].key <= key);
}
