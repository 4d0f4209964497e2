#include "analysis/distribution.h"

/* A rounded value is a shift, and the top bits of the value. Those sort as the values do. */
enum { KEPT_BITS = 9, ROUNDED_BITS = 16 };

void distribution_add(struct distributions *distributions, u32 group, u64 value)
{
	u64 shift = 64 - KEPT_BITS - __builtin_clzll(value | BIT(KEPT_BITS - 1));
	++*map_at(&distributions->counts, (u64)group << ROUNDED_BITS | shift << KEPT_BITS | value >> shift);
}

void distributions_seal(struct distributions *distributions, const u32 *new_groups)
{
	FOR_EACH_SLOT (slot, &distributions->counts) {
		u64 group = slot->key >> ROUNDED_BITS;
		vector_push(&distributions->sorted,
			    (struct keyed){ (new_groups ? new_groups[group] : group) << ROUNDED_BITS | (u16)slot->key,
					    slot->value });
	}
	map_free(&distributions->counts);
	sort_keyed(distributions->sorted.items, distributions->sorted.count);
	for (size_t i = 1; i < distributions->sorted.count; i++)
		distributions->sorted.items[i].value += distributions->sorted.items[i - 1].value;
}

u64 percentile_of(const struct distributions *distributions, u32 group, unsigned percent)
{
	const struct keyed *all = distributions->sorted.items;
	size_t count = distributions->sorted.count;
	size_t at = group ? count_keys_up_to(all, count, ((u64)group << ROUNDED_BITS) - 1) : 0;
	size_t end = count_keys_up_to(all, count, (((u64)group + 1) << ROUNDED_BITS) - 1);
	if (at == end)
		return 0;
	u64 before = at ? all[at - 1].value : 0, rank = ((all[end - 1].value - before) * percent + 99) / 100;
	while (all[at].value - before < rank)
		at++;
	return bit_field(all[at].key, 0, KEPT_BITS) << bit_field(all[at].key, KEPT_BITS, ROUNDED_BITS - KEPT_BITS);
}

void distributions_free(struct distributions *distributions)
{
	map_free(&distributions->counts);
	vector_free(&distributions->sorted);
}
