#include "output/escape.h"
#include "output/report_output.h"
#include "unit.h"

static void check(void (*put)(struct buffer *, const char *), const char *text, const char *expected)
{
	AUTO(buffer_free) struct buffer out = { 0 };
	put(&out, text);
	assert_string_equal(buffer_string(&out), expected);
}

static void names_stay_text(void **state)
{
	check(put_printable, "a\n\033[2J\xc2\x9b\xc3\xa9\xff", "a\\x0a\\x1b[2J\\xc2\\x9b\xc3\xa9\xff");
	check(put_folded_name, "a;b c\n", "a:b c\\x0a");
	check(put_json_string, "\"\\\n\xc2\x9b\xc3\xa9\xed\xa0\xc3",
	      "\"\\\"\\\\\\u000a\\u009b\xc3\xa9\xef\xbf\xbd\xef\xbf\xbd\xef\xbf\xbd\"");
	check(put_csv_field, "f<a, \"b\">", "\"f<a, \"\"b\"\">\"");
	check(put_csv_field, "=1+1", "'=1+1");
}

static void percentages_round_as_printf_rounds_them(void **state)
{
	for (u64 whole = 0; whole < 1000; whole += 1 + whole / 8) {
		for (u64 part = 0; part <= whole * 32; part++) {
			AUTO(buffer_free) struct buffer out = { 0 };
			put_percent(&out, part, whole * 32, 10);
			AUTO_FREE char *expected = format_string("%9.2f%%", percent_of(part, whole * 32));
			assert_string_equal(buffer_string(&out), expected);
		}
	}
}

int run_output_tests(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(names_stay_text),
					    cmocka_unit_test(percentages_round_as_printf_rounds_them) };
	return cmocka_run_group_tests_name("output", tests, NULL, NULL);
}
