#include "analysis/call_tree.h"

#include "base/sort.h"

/* Paths that are alike down to `depth`, sorted by the title that comes next. Those from `next` on are still to do. */
struct level {
	size_t next, end;
	u32 depth;
	size_t parent; /* the node above them */
	u64 least_period;
	bool is_undivided;
};

struct grower {
	const struct tree_options *options;
	const struct path *paths;
	struct keyed *order; /* the key is 0 for a path that has ended, else its title's rank plus 1 */
	VECTOR(struct level) levels; /* in place of recursion: stacks can be thousands deep */
	call_tree *tree;
};

#define NO_PARENT SIZE_MAX

static struct weight weigh(const struct grower *grower, size_t first, size_t end)
{
	struct weight sum = { 0 };
	for (size_t i = first; i < end; i++)
		weight_add(&sum,
			   grower->options->profile->stacks.items[grower->paths[grower->order[i].value].stack].weight);
	return sum;
}

static size_t run_end(const struct grower *grower, size_t first, size_t end)
{
	size_t i = first;
	while (i < end && grower->order[i].key == grower->order[first].key)
		i++;
	return i;
}

static void descend(struct grower *grower, size_t first, size_t end, u32 depth, size_t parent, struct weight total)
{
	const struct tree_options *options = grower->options;
	const u32 *ranks = options->titles->of_frame.items;
	ptrdiff_t step = options->from_callers ? -(ptrdiff_t)depth : depth;
	for (size_t i = first; i < end; i++) {
		const struct path *path = &grower->paths[grower->order[i].value];
		grower->order[i].key = depth < path->length ? ranks[path->frames[step]] + 1 : 0;
	}
	sort_keyed(grower->order + first, end - first);
	size_t going_on = grower->order[first].key ? first : run_end(grower, first, end);
	struct weight own = weigh(grower, first, going_on);
	if (parent != NO_PARENT)
		grower->tree->items[parent].own = own;
	u64 least = MAX(options->least_period, (u64)((double)(total.period - own.period) * options->least_share));
	vector_push(&grower->levels, (struct level){ going_on, end, depth, parent, least,
						     grower->order[first].key == grower->order[end - 1].key });
}

static void add_next_child(struct grower *grower, struct level *level)
{
	call_tree *tree = grower->tree;
	size_t first = level->next, end = level->next = run_end(grower, first, level->end);
	bool has_parents_weight = level->is_undivided && level->parent != NO_PARENT;
	struct weight total = has_parents_weight ? tree->items[level->parent].total : weigh(grower, first, end);
	if (total.period < level->least_period)
		return;
	vector_push(tree, (struct call_node){ .title = grower->order[first].key - 1,
					      .depth = level->depth,
					      .is_only_way = level->is_undivided,
					      .total = total });
	descend(grower, first, end, level->depth + 1, tree->count - 1, total);
}

void build_call_tree(const struct tree_options *options, const struct path *paths, size_t count, call_tree *tree)
{
	if (!count)
		return;
	AUTO_FREE struct keyed *order = reallocate(NULL, count, sizeof(*order));
	for (size_t i = 0; i < count; i++)
		order[i].value = i;
	struct grower grower = { options, paths, order, .tree = tree };
	descend(&grower, 0, count, 0, NO_PARENT, weigh(&grower, 0, count));
	while (grower.levels.count) {
		struct level *level = vector_last(&grower.levels);
		if (level->next < level->end) {
			add_next_child(&grower, level);
			continue;
		}
		if (level->parent != NO_PARENT)
			tree->items[level->parent].end = tree->count;
		grower.levels.count--;
	}
	vector_free(&grower.levels);
}
