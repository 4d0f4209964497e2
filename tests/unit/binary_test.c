#include "binary/demangle.h"
#include "binary/line_table.h"
#include "binary/perf_map.h"
#include "unit.h"

enum { ADDRESSES = 300 };

static void an_answer_holds_as_far_as_its_probe_says(void **state)
{
	for (u64 trial = 0; trial < 100; trial++) {
		AUTO(ranges_free) struct ranges ranges = { 0 };
		u64 seed = trial;
		for (u32 i = 0; i < 15; i++) {
			u64 start = next_random(&seed) % ADDRESSES;
			ranges_add(&ranges, start, next_random(&seed) % 50, i);
		}
		ranges_seal(&ranges);
		for (u64 address = 0; address < ADDRESSES; address++) {
			struct probe probe = probe_at(address);
			u32 innermost = NO_RANGE;
			for (u32 i = 0; i < ranges.all.count; i++)
				innermost = address - range_start(&ranges, i) < range_size(&ranges, i) ? i : innermost;
			assert_int_equal(range_at(&ranges, &probe), innermost);
			u64 last = MIN(range_end(address, probe.ahead), ADDRESSES);
			for (u64 other = address - MIN(probe.back, address); other <= last; other++)
				assert_int_equal(range_at(&ranges, &(struct probe){ other }), innermost);
		}
	}
}

static void a_jit_address_with_two_names_has_none(void **state)
{
	for (u64 trial = 0; trial < 200; trial++) {
		AUTO(buffer_free) struct buffer text = { 0 };
		u64 seed = trial, names[ADDRESSES + 40] = { 0 };
		for (int i = 0; i < 20; i++) {
			u64 start = next_random(&seed) % ADDRESSES, size = next_random(&seed) % 40,
			    name = next_random(&seed) % 3;
			put_format(&text, "%" PRIx64 " %" PRIx64 " %" PRIu64 "\n", start, size, name);
			for (u64 address = start; address < start + size; address++)
				names[address] |= BIT(name);
		}
		AUTO(perf_map_free) struct perf_map map = { { (u8 *)text.bytes, text.size, CONTENT_BORROWED } };
		perf_map_parse(&map);
		for (u64 address = 0; address < COUNT_OF(names); address++) {
			bool is_disputed;
			u32 index = perf_map_find(&map, &(struct probe){ address }, &is_disputed);
			assert_int_equal(is_disputed, __builtin_popcountll(names[address]) > 1);
			assert_int_equal(index == NO_RANGE ? 0 : BIT(*perf_map_name(&map, index).next - '0'),
					 is_disputed ? 0 : names[address]);
		}
	}
}

static void hexadecimal_fields_are_read_as_strtoull_reads_them(void **state)
{
	static const char alphabet[] = "0123456789abcdefABCDEF0123456789abcdef0123456789abcdef/:@G`g\xb1";
	u64 seed = 4;
	for (int trial = 0; trial < 50000; trial++) {
		char text[32] = { 0 }, *end;
		size_t size = 1 + next_random(&seed) % 17;
		for (size_t i = 0; i < size; i++)
			text[i] = alphabet[next_random(&seed) % strlen(alphabet)];
		text[size] = ' ';
		text[size + 1] = 'x';
		u64 expected = strtoull(text, &end, 16), value;
		bool is_number = end == text + size && size <= 16;
		assert_int_equal(take_hex_field(&(struct line){ text, text + size + 2 }, &value), is_number);
		assert_true(!is_number || value == expected);
	}
}

static const char line_program[] =
	"\x5f\0\0\0\5\0\x08\0\x2d\0\0\0" /* its size, DWARF 5, and the header's size */
	"\1\1\1\xfb\x0e\x0d\0\1\1\1\1\0\0\0\1\0\0\1" /* the opcodes */
	"\1\1\x08\2/src\0lib\0" /* two folders */
	"\2\1\x08\2\x0f\2"
	"a.c\0\0"
	"b\0\1" /* two files */
	"\0\x09\2\0\0\0\0\0\0\0\0\1\2\x80\x40\0\1\1" /* dropped code, from 0 to 0x2000 */
	"\0\x09\2\0\x10\0\0\0\0\0\0\3\x09\1" /* line 10 of the second file at 0x1000 */
	"\x0a\x4b\4\0\x14" /* 11, and then 13 of the first file, at 0x1004, where the prologue ends */
	"\2\4\0\1\1"; /* up to 0x1008 */

static bool read_lines(struct line_table *table, const char *bytes)
{
	struct line_sections sections = { cursor_over(bytes, sizeof(line_program) - 1, false) };
	return line_table_read(table, &sections, 0, NULL);
}

static void a_line_table_has_the_last_row_at_each_address(void **state)
{
	AUTO(line_table_free) struct line_table table = { 0 };
	assert_true(read_lines(&table, line_program));
	for (u64 address = 0xff0; address < 0x1010; address++) {
		const struct line_row *row = line_row_at(&table, &(struct probe){ address });
		assert_int_equal(row ? row->line : 0, address - 0x1000 < 4 ? 10 : address - 0x1004 < 4 ? 13 : 0);
		if (row)
			assert_string_equal(line_file_path(&table, row->file),
					    row->line == 10 ? "/src/lib/b" : "/src/a.c");
	}
	assert_int_equal(line_prologue_end(&table, 0x1000), 0x1004);
}

static void a_damaged_line_table_still_answers_as_far_as_it_says(void **state)
{
	u64 seed = 5;
	for (int trial = 0; trial < 50000; trial++) {
		char bytes[sizeof(line_program) - 1];
		memcpy(bytes, line_program, sizeof(bytes));
		for (int i = trial % 4; i >= 0; i--)
			bytes[next_random(&seed) % sizeof(bytes)] = (char)random_number(&seed);
		AUTO(line_table_free) struct line_table table = { 0 };
		read_lines(&table, bytes);
		struct probe probe = probe_at(0x1000 + trial % 9);
		const struct line_row *row = line_row_at(&table, &probe);
		assert_ptr_equal(row, line_row_at(&table, &(struct probe){ range_end(probe.address, probe.ahead) }));
		const char *path = row ? line_file_path(&table, row->file) : NULL;
		assert_true(!path || strlen(path) < 3 * sizeof(bytes));
	}
}

static void check_demangled(const char *name, const char *expected)
{
	AUTO(buffer_free) struct buffer out = { 0 };
	put_demangled(&out, name);
	assert_string_equal(buffer_string(&out), expected);
}

static void names_are_demangled(void **state)
{
	check_demangled("_ZN3geo6Circle4areaEd", "geo::Circle::area");
	check_demangled("_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write");
	check_demangled("_RNvNtCs1234_7mycrate6module8function", "mycrate::module::function");
	check_demangled("camlStdlib__List__$40_123", "Stdlib.List.@_123");
	check_demangled("f", "f");
	check_demangled("_Znonsense", "_Znonsense");
	AUTO(buffer_free) struct buffer plain = { 0 };
	put_repeated(&plain, 'x', 3000);
	AUTO_FREE char *mangled = format_string("_Z3000%sv", buffer_string(&plain));
	check_demangled(mangled, plain.bytes);
}

int run_binary_tests(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_answer_holds_as_far_as_its_probe_says),
		cmocka_unit_test(a_jit_address_with_two_names_has_none),
		cmocka_unit_test(hexadecimal_fields_are_read_as_strtoull_reads_them),
		cmocka_unit_test(a_line_table_has_the_last_row_at_each_address),
		cmocka_unit_test(a_damaged_line_table_still_answers_as_far_as_it_says),
		cmocka_unit_test(names_are_demangled),
	};
	return cmocka_run_group_tests_name("binary", tests, NULL, NULL);
}
