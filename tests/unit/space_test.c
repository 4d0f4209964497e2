#include "process/space.h"
#include "unit.h"

enum { ADDRESSES = 200, VERSIONS = 300 };

static void every_version_matches_a_plain_array(void **state)
{
	static struct binary binary;
	static u64 expected[VERSIONS][ADDRESSES];
	const struct mapping *spaces[VERSIONS] = { NULL };
	AUTO(arena_free) struct arena arena = { 0 };
	u64 seed = 3;
	for (u64 version = 1; version < VERSIONS; version++) {
		/* As after a fork, an old version may be built on too. */
		u64 parent = version % 7 ? version - 1 : next_random(&seed) % version;
		u64 start = next_random(&seed) % ADDRESSES, size = next_random(&seed) % 40;
		u64 end = MIN(start + size, ADDRESSES);
		bool is_unmap = version % 11 == 0;
		spaces[version] = space_map(spaces[parent],
					    (struct mapping){ start, end, version, is_unmap ? NULL : &binary }, &arena);
		for (u64 address = 0; address < ADDRESSES; address++)
			expected[version][address] = address < start || address >= end ? expected[parent][address] :
						     is_unmap			       ? 0 :
											 version;
	}
	for (u64 version = 0; version < VERSIONS; version++) {
		for (u64 address = 0; address < ADDRESSES; address++) {
			const struct mapping *found = space_find(spaces[version], address);
			assert_int_equal(found ? found->bias : 0, expected[version][address]);
		}
	}
}

static int height(const struct mapping *space)
{
	int below = space ? height(space->below) : -1, above = space ? height(space->above) : -1;
	return 1 + MAX(below, above);
}

static void holes_in_one_mapping_leave_the_tree_shallow(void **state)
{
	static struct binary binary;
	AUTO(arena_free) struct arena arena = { 0 };
	const struct mapping *space = space_map(NULL, (struct mapping){ 0, BIT(40), 0, &binary }, &arena);
	for (u64 page = 1; page < 20000; page += 2)
		space = space_map(space, (struct mapping){ page << 12, (page + 1) << 12, 0, &binary }, &arena);
	assert_in_range(height(space), 15, 60);
}

int run_space_tests(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_version_matches_a_plain_array),
		cmocka_unit_test(holes_in_one_mapping_leave_the_tree_shallow),
	};
	return cmocka_run_group_tests_name("space", tests, NULL, NULL);
}
