#include "binary/bolt_map.h"

enum { HASH_SIZE = 8 };

/* The first entries, whose two offsets are alike, have only their output and a bit. `address` runs through them all. */
static void read_entries(struct cursor *in, struct bolt_map *map, struct bolt_function *function, u64 skew,
			 u64 *address)
{
	function->first = map->entries.count;
	function->count = checked_count(in, take_leb128(in, false), 1);
	size_t alike = checked_count(in, take_leb128(in, false), 1);
	const u8 *bits = take_bytes(in, (alike + 7) / 8);
	for (u64 i = 0, input = 0; i < function->count; i++) {
		u64 output = (*address += take_leb128(in, false)) - function->address;
		input = i < alike && bits ? (output + skew) << 1 | (bits[i / 8] >> i % 8 & 1) :
					    input + take_leb128(in, true);
		vector_push(&map->entries, (struct bolt_entry){ output, input >> 1, input & 1 });
		if (!(input & 1)) {
			take_bytes(in, HASH_SIZE);
			take_leb128(in, false);
		}
	}
}

static void read_functions(struct cursor *in, struct bolt_map *map, bool are_cold, u64 *address)
{
	size_t hot_count = map->functions.count;
	for (u64 left = checked_count(in, take_leb128(in, false), 1), parent = 0; left && !in->overrun; left--) {
		*address += take_leb128(in, false);
		struct bolt_function function = { *address, *address };
		u64 skew = 0, secondary_entries = 0;
		if (are_cold && (parent += take_leb128(in, false)) >= hot_count) {
			cursor_fail(in);
		} else if (are_cold) {
			function.parent = map->functions.items[parent].address;
			skew = take_leb128(in, false);
		} else {
			take_bytes(in, HASH_SIZE);
			take_leb128(in, false);
			secondary_entries = take_leb128(in, false);
		}
		read_entries(in, map, &function, skew, address);
		for (; secondary_entries && !in->overrun; secondary_entries--)
			take_leb128(in, false);
		vector_push(&map->functions, function);
	}
}

static int compare_functions(const void *left, const void *right)
{
	return COMPARE(((const struct bolt_function *)left)->address, ((const struct bolt_function *)right)->address);
}

bool read_bolt_map(const struct elf_file *file, struct bolt_map *map)
{
	const struct elf_section *section = elf_section_named(file, ".note.bolt_bat");
	if (!section)
		return true;
	struct cursor notes = elf_cursor(file, section->stored), in = take_note(&notes).content;
	u64 address = 0;
	read_functions(&in, map, false, &address);
	read_functions(&in, map, true, &address);
	vector_sort(&map->functions, compare_functions);
	return !in.overrun && !cursor_left(&in);
}

const struct bolt_function *bolt_function_at(const struct bolt_map *map, u64 address)
{
	return map->functions.count ? bsearch(&(struct bolt_function){ address }, map->functions.items,
					      map->functions.count, sizeof(struct bolt_function), compare_functions) :
				      NULL;
}

const struct bolt_entry *bolt_entry_at(const struct bolt_map *map, const struct bolt_function *function, u32 offset)
{
	size_t low = 0;
	for (size_t high = function->count; low < high;) {
		size_t middle = (low + high) / 2;
		if (map->entries.items[function->first + middle].output <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? &map->entries.items[function->first + low - 1] : NULL;
}

void bolt_map_free(struct bolt_map *map)
{
	vector_free(&map->functions);
	vector_free(&map->entries);
}
