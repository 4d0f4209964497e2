#include "output/export/folded.h"

#include "analysis/call_tree.h"
#include "base/sort.h"
#include "output/escape.h"

struct folder {
	struct sink *sink;
	bool counts_samples;
	struct titles titles;
	struct buffer names; /* each title, escaped */
	u64_vector name_ends; /* by rank, after a leading 0 */
	struct buffer line;
	u64_vector line_ends; /* by depth */
};

static void put_name(struct folder *folder, u32 rank)
{
	const u64 *ends = &folder->name_ends.items[rank];
	put_bytes(&folder->line, folder->names.bytes + ends[0], ends[1] - ends[0]);
}

static void write_tree(struct folder *folder, u32 comm, const call_tree *tree)
{
	struct buffer *out = &folder->sink->buffer;
	folder->line.size = 0;
	put_name(folder, comm);
	folder->line_ends.count = 0;
	vector_push(&folder->line_ends, folder->line.size);
	FOR_EACH (node, tree) {
		folder->line.size = folder->line_ends.items[node->depth];
		put_char(&folder->line, ';');
		put_name(folder, node->title);
		folder->line_ends.count = node->depth + 1;
		vector_push(&folder->line_ends, folder->line.size);
		if (!node->own.samples || !sink_flush_if_full(folder->sink))
			continue;
		put_bytes(out, folder->line.bytes, folder->line.size);
		put_char(out, ' ');
		put_decimal(out, folder->counts_samples ? node->own.samples : node->own.period);
		put_char(out, '\n');
	}
}

static void write_each_comm(struct folder *folder, const struct profile *profile, size_t event)
{
	AUTO_VECTOR(struct keyed) stacks = { 0 };
	for (u32 i = 0; i < profile->stacks.count; i++)
		if (context_of(profile, &profile->stacks.items[i])->event == event)
			vector_push(
				&stacks,
				(struct keyed){ folder->titles.of_context.items[profile->stacks.items[i].context], i });
	sort_keyed(stacks.items, stacks.count);
	struct tree_options options = { profile, &folder->titles, .from_callers = true };
	AUTO_FREE path_vector paths = { 0 };
	AUTO_FREE call_tree tree = { 0 };
	FOR_EACH (stack, &stacks) {
		vector_push(&paths, path_of(&options, stack->value, 0));
		if (stack != vector_last(&stacks) && stack[1].key == stack->key)
			continue;
		build_call_tree(&options, paths.items, paths.count, &tree);
		write_tree(folder, stack->key, &tree);
		paths.count = tree.count = 0;
	}
}

void write_folded(struct sink *sink, const struct profile *profile, size_t event, bool counts_samples)
{
	struct folder folder = { sink, counts_samples };
	rank_titles(profile, &folder.titles);
	vector_push(&folder.name_ends, 0);
	FOR_EACH (title, &folder.titles.by_rank) {
		put_folded_name(&folder.names, *title);
		vector_push(&folder.name_ends, folder.names.size);
	}
	write_each_comm(&folder, profile, event);
	titles_free(&folder.titles);
	buffer_free(&folder.names);
	vector_free(&folder.name_ends);
	buffer_free(&folder.line);
	vector_free(&folder.line_ends);
}
