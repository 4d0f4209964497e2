#include "base/buffer.h"
#include "base/cursor.h"
#include "base/intern.h"
#include "base/map.h"
#include "base/sort.h"
#include "unit.h"

static void check_numbers(u64 value, int width)
{
	AUTO(buffer_free) struct buffer out = { 0 };
	put_decimal_padded(&out, value, width, ' ');
	put_hex_padded(&out, value, width, '0');
	put_signed_padded(&out, (i64)value, width);
	AUTO_FREE char *expected =
		format_string("%*" PRIu64 "%0*" PRIx64 "%*" PRId64, width, value, width, value, width, (i64)value);
	assert_string_equal(buffer_string(&out), expected);
}

static void numbers_are_written_as_printf_writes_them(void **state)
{
	u64 seed = 1;
	for (int i = 0; i < 20000; i++)
		check_numbers(random_number(&seed), i % 40);
	for (u64 power = 1, i = 0; i < 20; i++, power *= 10) {
		check_numbers(power - 1, 0);
		check_numbers(power, 0);
	}
}

static void map_keeps_every_key(void **state)
{
	enum { KEYS = 5000 };
	MAP(u64) map = { 0 };
	assert_null(map_find(&map, 0));
	for (u64 round = 0; round < 2; round++)
		for (u64 key = 0; key < KEYS; key++)
			*map_at(&map, key << 40) += key + 1;
	u64 seen = 0;
	FOR_EACH_SLOT (slot, &map) {
		assert_int_equal(slot->value, 2 * ((slot->key >> 40) + 1));
		seen++;
	}
	assert_int_equal(seen, KEYS);
	assert_null(map_find(&map, 1));
	map_free(&map);
}

static void equal_bytes_get_one_id(void **state)
{
	AUTO(interner_free) struct interner table = { 0 };
	for (int round = 0; round < 2; round++)
		for (u32 value = 0; value < 3000; value++)
			assert_int_equal(intern(&table, &value, sizeof(value)), value);
	assert_int_equal(intern_find(&table, "", 0), NOT_INTERNED);
	assert_int_equal(intern(&table, "", 0), 3000);
	assert_ptr_equal(intern_string(&table, "name"), intern_string(&table, "name"));
}

static void sort_is_stable_and_searchable(void **state)
{
	u64 seed = 2;
	for (size_t count = 0; count < 9000; count += 1 + count / 2) {
		AUTO_FREE struct keyed *items = NEW_ARRAY(struct keyed, count);
		u64 mask = next_random(&seed);
		mask &= next_random(&seed);
		for (size_t i = 0; i < count; i++)
			items[i] = (struct keyed){ random_number(&seed) & mask, i };
		sort_keyed(items, count);
		for (size_t i = 1; i < count; i++) {
			assert_true(items[i - 1].key < items[i].key ||
				    (items[i - 1].key == items[i].key && items[i - 1].value < items[i].value));
			if (items[i - 1].key < items[i].key)
				assert_int_equal(count_keys_up_to(items, count, items[i].key - 1), i);
		}
		assert_int_equal(count_keys_up_to(items, count, UINT64_MAX), count);
	}
}

static void cursor_yields_zero_after_an_overrun(void **state)
{
	struct cursor in = cursor_over("\1\2\3\4\5", 5, true);
	assert_int_equal(take_u32(&in), 0x01020304);
	assert_false(in.overrun);
	assert_int_equal(take_u16(&in), 0);
	assert_true(in.overrun);
	assert_int_equal(take_u8(&in), 0);
	in = cursor_over("\x7f\x80\x01"
			 "abc",
			 6, false);
	assert_int_equal(take_leb128(&in, true), -1);
	assert_int_equal(take_leb128(&in, false), 128);
	assert_string_equal(take_string(&in), "");
	assert_true(in.overrun);
}

int run_base_tests(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(numbers_are_written_as_printf_writes_them),
		cmocka_unit_test(map_keeps_every_key),
		cmocka_unit_test(equal_bytes_get_one_id),
		cmocka_unit_test(sort_is_stable_and_searchable),
		cmocka_unit_test(cursor_yields_zero_after_an_overrun),
	};
	return cmocka_run_group_tests_name("base", tests, NULL, NULL);
}
