#include "analysis/distribution.h"

/* A rounded value is a shift, and the top bits of the value. Those sort as the values do. */
enum { KEPT_BITS = 9, ROUNDED_BITS = 16 };

/* Sorting now and then is several times faster than a hash map, whose every slot is a cache miss. */
static void join_equal(struct distributions *distributions)
{
	struct keyed *all = distributions->counts.items;
	size_t kept = 0;
	sort_keyed(all, distributions->counts.count);
	FOR_EACH (entry, &distributions->counts) {
		if (kept && all[kept - 1].key == entry->key)
			all[kept - 1].value += entry->value;
		else
			all[kept++] = *entry;
	}
	distributions->counts.count = distributions->joined = kept;
}

void distribution_add(struct distributions *distributions, u32 group, u64 value)
{
	u64 shift = 64 - KEPT_BITS - __builtin_clzll(value | BIT(KEPT_BITS - 1));
	vector_push(&distributions->counts,
		    (struct keyed){ (u64)group << ROUNDED_BITS | shift << KEPT_BITS | value >> shift, 1 });
	if (distributions->counts.count > 3 * distributions->joined + KIB(256))
		join_equal(distributions);
}

void distributions_seal(struct distributions *distributions, const u32 *new_groups)
{
	struct keyed *all = distributions->counts.items;
	for (size_t i = 0; new_groups && i < distributions->counts.count; i++)
		all[i].key = (u64)new_groups[all[i].key >> ROUNDED_BITS] << ROUNDED_BITS | (u16)all[i].key;
	join_equal(distributions);
	for (size_t i = 1; i < distributions->counts.count; i++)
		all[i].value += all[i - 1].value;
}

static u64 percentile_of(const struct distributions *distributions, u32 group, unsigned percent)
{
	const struct keyed *all = distributions->counts.items;
	size_t count = distributions->counts.count;
	size_t at = group ? count_keys_up_to(all, count, ((u64)group << ROUNDED_BITS) - 1) : 0;
	size_t end = count_keys_up_to(all, count, (((u64)group + 1) << ROUNDED_BITS) - 1);
	if (at == end)
		return 0;
	u64 before = at ? all[at - 1].value : 0, rank = ((all[end - 1].value - before) * percent + 99) / 100;
	while (all[at].value - before < rank)
		at++;
	return bit_field(all[at].key, 0, KEPT_BITS) << bit_field(all[at].key, KEPT_BITS, ROUNDED_BITS - KEPT_BITS);
}

void find_percentiles(const struct distributions *distributions, u32 group, u64 values[PERCENTILES])
{
	static const unsigned percents[PERCENTILES] = { 50, 90, 99 };
	for (size_t i = 0; i < PERCENTILES; i++)
		values[i] = percentile_of(distributions, group, percents[i]);
}

void distributions_free(struct distributions *distributions)
{

	vector_free(&distributions->counts);
}
