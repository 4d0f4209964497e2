#include "browser/browser.h"

#include "base/sort.h"
#include "base/text.h"
#include "browser/annotation_view.h"
#include "browser/screen.h"
#include "output/escape.h"
#include "output/report_output.h"

#define THE_ROW UINT32_MAX
#define HELP "Enter expand  / filter  a annotate  t thread  d binary  Tab event  Esc all  q quit"

enum { WIDEST_COLUMN = 24 };

/* A row's call graph, while it is expanded. */
struct graph {
	call_tree tree;
	VECTOR(bool) is_open; /* by node */
};

struct entry {
	const struct row *row;
	u32 node; /* of its graph, or THE_ROW */
	u32 indent;
};

struct browser {
	const struct report *report;
	const struct table *table;
	struct list list;
	VECTOR(struct entry) entries;
	MAP(struct graph) graphs; /* by the row's address */
	struct buffer filter;
	const struct row *thread, *binary; /* only rows that have the same are shown */
	size_t widths[MOST_KEYS];
};

static void put_value(struct buffer *out, const struct row *row, enum sort_key key)
{
	struct key_value value = value_of_key(&row->key, key);
	value.text ? put_printable(out, value.text) : put_signed_padded(out, value.number, 0);
}

static bool is_shown(struct browser *browser, const struct row *row)
{
	const struct context *thread = browser->thread ? &browser->thread->key.context : &row->key.context;
	const struct report_options *options = &browser->report->options;
	const char *name =
		row->key.symbol ? row->key.symbol : value_of_key(&row->key, options->keys[options->key_count - 1]).text;
	return thread->comm == row->key.context.comm && thread->pid == row->key.context.pid &&
	       thread->tid == row->key.context.tid && (!browser->binary || browser->binary->key.dso == row->key.dso) &&
	       (!name || strstr(name, buffer_string(&browser->filter)));
}

static bool has_children(const struct graph *graph, u32 node)
{
	return graph->tree.items[node].end > node + 1;
}

/* A chain with no other way out is not indented, or deep stacks would leave the screen. */
static void list_graph(struct browser *browser, const struct row *row, const struct graph *graph)
{
	AUTO_FREE u32_vector indents = { 0 };
	for (u32 i = 0; i < graph->tree.count; i = graph->is_open.items[i] ? i + 1 : graph->tree.items[i].end) {
		const struct call_node *node = &graph->tree.items[i];
		vector_extend_to(&indents, (size_t)node->depth + 1);
		indents.items[node->depth] = node->depth ? indents.items[node->depth - 1] + !node->is_only_way : 1;
		vector_push(&browser->entries, (struct entry){ row, i, indents.items[node->depth] });
	}
}

/* The cursor stays on its line, if that is still there. */
static void list_entries(struct browser *browser)
{
	struct entry old = browser->entries.count ? browser->entries.items[browser->list.cursor] : (struct entry){ 0 };
	browser->entries.count = browser->list.cursor = 0;
	FOR_EACH (row, &browser->table->rows) {
		if (!is_shown(browser, *row))
			continue;
		vector_push(&browser->entries, (struct entry){ *row, THE_ROW });
		const struct graph *graph = map_find(&browser->graphs, (uintptr_t)*row);
		if (graph)
			list_graph(browser, *row, graph);
	}
	FOR_EACH (entry, &browser->entries)
		if (entry->row == old.row && entry->node == old.node)
			browser->list.cursor = entry - browser->entries.items;
	browser->list.count = browser->entries.count;
}

/* Nodes come with their siblings in order of name, and are wanted with the heaviest first. */
static void copy_heaviest_first(const call_tree *tree, call_tree *sorted)
{
	AUTO_VECTOR(struct keyed) waiting = { 0 };
	for (u32 first = 0, end = tree->count;;) {
		size_t before = waiting.count;
		for (u32 i = first; i < end; i = tree->items[i].end)
			vector_push(&waiting, (struct keyed){ tree->items[i].total.period, i });
		if (!waiting.count)
			return;
		sort_keyed(waiting.items + before, waiting.count - before);
		first = waiting.items[--waiting.count].value + 1;
		end = tree->items[first - 1].end;
		vector_push(sorted, tree->items[first - 1]);
		vector_last(sorted)->end = sorted->count + end - first;
	}
}

static void toggle(struct browser *browser, struct entry entry, bool opens_all)
{
	struct graph *graph = map_at(&browser->graphs, (uintptr_t)entry.row);
	if (entry.node == THE_ROW && graph->tree.count && !opens_all) {
		graph->tree.count = 0;
		return;
	}
	if (!graph->tree.count) {
		AUTO_FREE call_tree tree = { 0 };
		build_row_graph(browser->report, browser->table, entry.row, &tree);
		copy_heaviest_first(&tree, &graph->tree);
		graph->is_open.count = 0;
		for (u32 i = 0; i < tree.count; i++)
			vector_push(&graph->is_open,
				    !graph->tree.items[i].depth ||
					    (has_children(graph, i) && graph->tree.items[i + 1].is_only_way));
	}
	if (entry.node != THE_ROW)
		graph->is_open.items[entry.node] ^= true;
	for (size_t i = 0; opens_all && i < graph->is_open.count; i++)
		graph->is_open.items[i] = true;
}

static double put_node(struct buffer *out, struct browser *browser, const struct entry *entry,
		       const struct graph *graph)
{
	const struct call_node *node = &graph->tree.items[entry->node];
	put_repeated(out, ' ', 2 * (ptrdiff_t)entry->indent);
	put_char(out, (char)(!has_children(graph, entry->node) ? ' ' : graph->is_open.items[entry->node] ? '-' : '+'));
	put_percent(out, node->total.period, browser->table->total.period, 8);
	put_char(out, ' ');
	put_printable(out, browser->report->titles.by_rank.items[node->title]);
	return 0;
}

static double put_entry(struct buffer *out, void *context, size_t index)
{
	struct browser *browser = context;
	const struct entry *entry = &browser->entries.items[index];
	const struct row *row = entry->row;
	const struct graph *graph = map_find(&browser->graphs, (uintptr_t)row);
	if (entry->node != THE_ROW)
		return put_node(out, browser, entry, graph);
	put_char(out, (char)(!row->paths.count ? ' ' : graph && graph->tree.count ? '-' : '+'));
	if (browser->table->has_children)
		put_percent(out, row->total.period, browser->table->total.period, 8);
	put_percent(out, row->self.period, browser->table->total.period, 8);
	for (size_t i = 0; i < browser->report->options.key_count; i++) {
		put_string(out, "  ");
		size_t start = out->size;
		put_value(out, row, browser->report->options.keys[i]);
		pad_right(out, start, browser->widths[i]);
	}
	return percent_of(row->total.period, browser->table->total.period);
}

static void measure_columns(struct browser *browser)
{
	const struct report_options *options = &browser->report->options;
	AUTO(buffer_free) struct buffer text = { 0 };
	for (size_t i = 0; i + 1 < options->key_count; i++) {
		browser->widths[i] = strlen(sort_key_name(options, options->keys[i]));
		FOR_EACH (row, &browser->report->rows) {
			text.size = 0;
			put_value(&text, row, options->keys[i]);
			browser->widths[i] = MAX(browser->widths[i], MIN(text.size, WIDEST_COLUMN));
		}
	}
}

static void draw(struct browser *browser, const char *help)
{
	const struct report_options *options = &browser->report->options;
	AUTO(buffer_free) struct buffer title = { 0 };
	AUTO(buffer_free) struct buffer heading = { 0 };
	put_format(&title, " %s: %" PRIu64 " samples of %s", base_name(browser->report->profile->name),
		   browser->table->total.samples, browser->table->event->name);
	if (browser->thread)
		put_format(&title, ", thread %s",
			   browser->thread->key.context.comm ? browser->thread->key.context.comm : "chosen");
	if (browser->binary && browser->binary->key.dso)
		put_format(&title, ", binary %s", browser->binary->key.dso);
	if (browser->filter.size)
		put_format(&title, ", filter %s", buffer_string(&browser->filter));
	put_string(&heading, browser->table->has_children ? " children    self" : "     self");
	for (size_t i = 0; i < options->key_count; i++)
		put_format(&heading, "  %-*s", (int)browser->widths[i], sort_key_name(options, options->keys[i]));
	draw_list(&browser->list, buffer_string(&title), buffer_string(&heading), help);
}

/* False if the key means nothing for the line. */
static bool act_on_entry(struct browser *browser, int key, struct entry entry)
{
	if (key == '\n' || key == '+' || key == 'e')
		toggle(browser, entry, key == 'e');
	else if (key == 't')
		browser->thread = browser->thread ? NULL : entry.row;
	else if (key == 'd')
		browser->binary = browser->binary ? NULL : entry.row;
	else
		return false;
	return true;
}

/* Returns what the last line should say. */
static const char *act(struct browser *browser, int key)
{
	const struct report *report = browser->report;
	const struct entry *entry =
		browser->list.cursor < browser->entries.count ? &browser->entries.items[browser->list.cursor] : NULL;
	if (key == 'a' && entry)
		return browse_annotation(report, browser->table, entry->row) ?
			       HELP :
		       report->profile->own_frames || report->profile->has_durations ?
			       "Only the samples of one recording can be annotated." :
			       "It has no samples of its own in a known function.";
	if (key == '\t') {
		browser->table =
			browser->table == vector_last(&report->tables) ? report->tables.items : browser->table + 1;
	} else if (key == '/') {
		browser->filter.size = ask("Show names with: ", &browser->filter) ? browser->filter.size : 0;
	} else if (key == KEY_ESCAPE) {
		browser->thread = browser->binary = NULL;
		browser->filter.size = 0;
	} else if (!entry || !act_on_entry(browser, key, *entry)) {
		return HELP;
	}
	list_entries(browser);
	return HELP;
}

struct error *browse_report(const struct report *report)
{
	TRY(screen_open());
	struct browser browser = { report, report->tables.items, { .put_line = put_entry, .context = &browser } };
	measure_columns(&browser);
	list_entries(&browser);
	for (int key = 0; key != 'q' && key != ERR; key = next_key(&browser.list))
		draw(&browser, act(&browser, key));
	screen_close();
	FOR_EACH_SLOT (slot, &browser.graphs) {
		vector_free(&slot->value.tree);
		vector_free(&slot->value.is_open);
	}
	map_free(&browser.graphs);
	vector_free(&browser.entries);
	buffer_free(&browser.filter);
	return NULL;
}
