/* The call graph under a row, as perf draws it: a tree, or a list of whole stacks. */
#include "base/sort.h"
#include "base/text.h"
#include "output/escape.h"
#include "output/report_output.h"

enum { MARGIN = 12, INDENT = 11 };

struct drawing {
	struct sink *sink;
	const struct report *report;
	const struct report_layout *layout;
	const char *symbol; /* of the row */
	call_tree tree;
	struct buffer prefix; /* the margin, and the lines that lead down to later branches */
};

static const char *title_of(const struct drawing *drawing, u32 node)
{
	return drawing->report->titles.by_rank.items[drawing->tree.items[node].title];
}

static void put_title(struct drawing *drawing, u32 node)
{
	put_printable(&drawing->sink->buffer, title_of(drawing, node));
}

static void put_value(struct drawing *drawing, struct weight weight, u64 whole)
{
	struct buffer *out = &drawing->sink->buffer;
	if (drawing->layout->graph_value == VALUE_PERCENT)
		put_percent(out, weight.period, whole, 0);
	else
		put_decimal(out, drawing->layout->graph_value == VALUE_PERIOD ? weight.period : weight.samples);
}

static void put_prefixed(struct drawing *drawing, const char *text)
{
	put_bytes(&drawing->sink->buffer, drawing->prefix.bytes, drawing->prefix.size);
	put_string(&drawing->sink->buffer, text);
}

typedef VECTOR(struct keyed) ranking;

/* Heaviest first, and no more than the layout allows. */
static void finish_ranking(const struct drawing *drawing, ranking *nodes)
{
	sort_keyed(nodes->items, nodes->count);
	if (drawing->layout->most_branches)
		nodes->count = MIN(nodes->count, drawing->layout->most_branches);
}

static bool goes_straight_on(const struct drawing *drawing, u32 node)
{
	return node + 1 < drawing->tree.items[node].end && drawing->tree.items[node + 1].is_only_way;
}

/* Lists the frames that follow `node` without a fork, and returns the last. */
static u32 put_straight_run(struct drawing *drawing, u32 node)
{
	while (goes_straight_on(drawing, node)) {
		put_prefixed(drawing, "");
		put_title(drawing, ++node);
		put_char(&drawing->sink->buffer, '\n');
	}
	return node;
}

static void put_branch_start(struct drawing *drawing, bool is_last, struct weight weight, u64 whole)
{
	put_prefixed(drawing, is_last ? " --" : "|--");
	put_value(drawing, weight, whole);
	put_string(&drawing->sink->buffer, "--");
}

/* Draws the siblings from `first` to `end`. Together they have `rest` of the weight, unless some are left out. */
static void put_branches(struct drawing *drawing, u32 first, u32 end, struct weight rest, u64 whole)
{
	bool is_fractal = drawing->report->options.graph == GRAPH_FRACTAL;
	AUTO_FREE ranking branches = { 0 };
	for (u32 node = first; node < end; node = drawing->tree.items[node].end)
		vector_push(&branches, (struct keyed){ ~drawing->tree.items[node].total.period, node });
	finish_ranking(drawing, &branches);
	whole = is_fractal ? rest.period : whole;
	FOR_EACH (branch, &branches) {
		struct weight weight = drawing->tree.items[branch->value].total;
		rest = (struct weight){ rest.samples - weight.samples, rest.period - weight.period };
		bool is_last = branch == vector_last(&branches) && !(is_fractal && rest.period);
		put_prefixed(drawing, "|          \n");
		put_branch_start(drawing, is_last, weight, whole);
		put_title(drawing, branch->value);
		put_char(&drawing->sink->buffer, '\n');
		put_string(&drawing->prefix, is_last ? "           " : "|          ");
		u32 last = put_straight_run(drawing, branch->value);
		struct weight own = drawing->tree.items[last].own;
		if (sink_flush_if_full(drawing->sink))
			put_branches(drawing, last + 1, drawing->tree.items[last].end,
				     (struct weight){ weight.samples - own.samples, weight.period - own.period },
				     whole);
		drawing->prefix.size -= INDENT;
	}
	if (is_fractal && rest.period && branches.count) {
		put_branch_start(drawing, true, rest, whole);
		put_string(&drawing->sink->buffer, "[...]\n");
	}
}

/* Lists the frames that all of the row's stacks start with, and returns the last. */
static u32 put_trunk(struct drawing *drawing)
{
	/* When the symbol is the first column, the row itself serves as the first frame. */
	bool skips_first =
		drawing->report->options.keys[0] == KEY_SYMBOL && equal(drawing->symbol, title_of(drawing, 0));
	if (skips_first && !goes_straight_on(drawing, 0))
		return 0;
	put_prefixed(drawing, "|\n");
	put_prefixed(drawing, "---");
	put_title(drawing, skips_first);
	put_char(&drawing->sink->buffer, '\n');
	put_string(&drawing->prefix, "   ");
	return put_straight_run(drawing, skips_first);
}

static void put_tree(struct drawing *drawing, struct weight weight, u64 whole)
{
	struct sink *sink = drawing->sink;
	put_repeated(&drawing->prefix, ' ', MARGIN);
	u32 first = 0;
	if (drawing->tree.items[0].is_only_way)
		first = put_trunk(drawing) + 1;
	bool is_blank = first == 1 && drawing->prefix.size == MARGIN && drawing->tree.count == 1;
	put_branches(drawing, first, drawing->tree.count, weight, whole);
	if (!is_blank)
		put_char(&sink->buffer, '\n');
}

static void put_stack(struct drawing *drawing, const u32 *parents, u32 node, u64 whole)
{
	struct buffer *out = &drawing->sink->buffer;
	bool is_folded = drawing->report->options.graph == GRAPH_FOLDED;
	size_t depth = drawing->tree.items[node].depth + 1;
	AUTO_FREE u32 *path = NEW_ARRAY(u32, depth);
	put_string(out, is_folded ? "" : "           ");
	put_value(drawing, drawing->tree.items[node].own, whole);
	for (size_t i = depth; i--; node = parents[node])
		path[i] = node;
	for (size_t i = 0; i < depth; i++) {
		put_string(out, !is_folded ? "\n                " : i ? ";" : " ");
		(is_folded ? put_folded_name : put_printable)(out, title_of(drawing, path[i]));
	}
	put_string(out, is_folded ? "\n" : "\n\n");
}

static void put_stacks(struct drawing *drawing, u64 whole)
{
	const call_tree *tree = &drawing->tree;
	u64 least = (u64)((double)whole * drawing->report->options.least_graph_percent / 100);
	AUTO_FREE u32 *parents = NEW_ARRAY(u32, tree->count);
	AUTO_FREE ranking ends = { 0 };
	for (u32 node = 0; node < tree->count; node++) {
		for (u32 child = node + 1; child < tree->items[node].end; child = tree->items[child].end)
			parents[child] = node;
		if (tree->items[node].own.samples && tree->items[node].own.period >= least)
			vector_push(&ends, (struct keyed){ ~tree->items[node].own.period, node });
	}
	finish_ranking(drawing, &ends);
	FOR_EACH (end, &ends)
		if (sink_flush_if_full(drawing->sink))
			put_stack(drawing, parents, end->value, whole);
}

void write_row_graph(struct sink *sink, const struct report *report, const struct table *table, const struct row *row,
		     const struct report_layout *layout)
{
	struct drawing drawing = { sink, report, layout, row->key.symbol };
	build_row_graph(report, table, row, &drawing.tree);
	if (report->options.graph == GRAPH_FLAT || report->options.graph == GRAPH_FOLDED)
		put_stacks(&drawing, table->total.period);
	else if (drawing.tree.count)
		put_tree(&drawing, row->total, table->total.period);
	vector_free(&drawing.tree);
	buffer_free(&drawing.prefix);
}
