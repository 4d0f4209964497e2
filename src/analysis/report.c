#include "analysis/report.h"
#include "analysis/labels.h"

#include "base/text.h"

static const struct {
	const char *name;
	unsigned detail;
} key_info[KEY_COUNT] = {
	[KEY_COMM] = { "comm", BY_COMM },
	[KEY_PID] = { "pid", BY_PID },
	[KEY_TID] = { "tid", BY_TID },
	[KEY_CPU] = { "cpu", BY_CPU },
	[KEY_DSO] = { "dso" },
	[KEY_SYMBOL] = { "symbol" },
	[KEY_SRCLINE] = { "srcline", BY_LINE },
	[KEY_SRCFILE] = { "srcfile", BY_LINE },
};

const char *sort_key_name(const struct report_options *options, enum sort_key key)
{
	return key < KEY_COUNT ? key_info[key].name : options->labels[key - KEY_COUNT];
}

struct key_value value_of_key(const struct row_key *key, enum sort_key column)
{
	const struct key_value values[KEY_COUNT] = {
		[KEY_COMM] = { key->context.comm },
		[KEY_PID] = { .number = key->context.pid },
		[KEY_TID] = { .number = key->context.tid },
		[KEY_CPU] = { .number = key->context.cpu },
		[KEY_DSO] = { key->dso },
		[KEY_SYMBOL] = { key->symbol },
		[KEY_SRCLINE] = { key->line },
		[KEY_SRCFILE] = { key->file },
	};
	return column < KEY_COUNT ? values[column] :
				    (struct key_value){ label_at(key->context.labels, column - KEY_COUNT) };
}

unsigned report_details(const struct report_options *options)
{
	unsigned details = options->children || options->graph != GRAPH_NONE ? BY_STACK : 0;
	for (size_t i = 0; i < options->key_count; i++)
		details |= options->keys[i] < KEY_COUNT ? key_info[options->keys[i]].detail : 0;
	return details;
}

bool report_has_key(const struct report_options *options, enum sort_key key)
{
	for (size_t i = 0; i < options->key_count; i++)
		if (options->keys[i] == key)
			return true;
	return false;
}

/* Finds the row of each frame of each stack. */
struct sorter {
	struct report *report;
	struct tree_options tree;
	struct interner parts; /* the distinct halves of keys that come from frames */
	u32_vector part_of_frame;
	MAP(u32) rows; /* by context and part; the index plus 1 */
	/* By part: its row in the context that it was last seen in. Most frames are seen in only one. */
	VECTOR(struct recent_row {
		u32 context_plus_one;
		u32 row;
		u32 visit; /* the last in which it was met */
	}) recent;
	u32 visit;
	VECTOR(bool) wants_paths; /* by row */
};

static const char *symbol_of(struct report *report, const struct frame *frame)
{
	AUTO_FREE char *text = frame->caller ? format_string("%s (inlined)", frame->label) : NULL;
	return text ? intern_string(&report->names, text) : frame->label;
}

/* NULL unless the report has that key. */
static const char *source_of(struct report *report, const struct frame *frame, enum sort_key key)
{
	if (!report_has_key(&report->options, key))
		return NULL;
	const char *file = frame_file(frame, report->options.has_full_paths);
	AUTO_FREE char *line = format_string("%s:%u", file, frame->line);
	return intern_string(&report->names, key == KEY_SRCLINE ? line : file);
}

static void classify_frames(struct sorter *sorter)
{
	const struct report *report = sorter->report;
	const struct frames *frames = report->profile->frames;
	bool by_dso = report_has_key(&report->options, KEY_DSO),
	     by_symbol = report_has_key(&report->options, KEY_SYMBOL);
	for (u32 id = 0; id < frames->count; id++) {
		const struct frame *frame = frame_at(frames, id);
		struct row_key part = {
			.dso = by_dso ? intern_string(&sorter->report->names, frame_binary_name(frame)) : NULL,
			.symbol = by_symbol ? symbol_of(sorter->report, frame) : NULL,
			.line = source_of(sorter->report, frame, KEY_SRCLINE),
			.file = source_of(sorter->report, frame, KEY_SRCFILE),
			.mode = by_symbol ? frame->mode : 0,
		};
		vector_push(&sorter->part_of_frame, intern(&sorter->parts, &part, sizeof(part)));
	}
	vector_extend_to(&sorter->recent, sorter->parts.entries.count);
}

static u32 find_or_add_row(struct sorter *sorter, u32 context, u32 part)
{
	struct report *report = sorter->report;
	u32 *index = map_at(&sorter->rows, (u64)context << 32 | part);
	if (!*index) {
		struct row row = { .key = *(const struct row_key *)interned_bytes(&sorter->parts, part) };
		row.key.context = *(const struct context *)interned_bytes(&report->profile->contexts, context);
		vector_push(&report->rows, row);
		*index = report->rows.count;
	}
	return *index - 1;
}

#define SEEN_BEFORE UINT32_MAX

/* The row of a frame of the stack being visited, unless it was met already, as it is in a recursion. */
ALWAYS_INLINE u32 first_sight(struct sorter *sorter, u32 context, u32 frame)
{
	u32 part = sorter->part_of_frame.items[frame];
	struct recent_row *recent = &sorter->recent.items[part];
	if (recent->visit == sorter->visit)
		return SEEN_BEFORE;
	if (recent->context_plus_one != context + 1)
		*recent = (struct recent_row){ context + 1, find_or_add_row(sorter, context, part) };
	recent->visit = sorter->visit;
	return recent->row;
}

/* Calls `visit` for each row that the stack counts toward, with how many frames its path leaves out. */
ALWAYS_INLINE void visit_rows(struct sorter *sorter, u32 index,
			      void (*visit)(struct sorter *sorter, u32 row, u32 stack, u32 skipped, bool is_self))
{
	const struct report *report = sorter->report;
	const struct stack *stack = &report->profile->stacks.items[index];
	sorter->visit++;
	visit(sorter, first_sight(sorter, stack->context, stack->self), index, 0, true);
	for (u32 skipped = 0; report->options.children && skipped < stack->depth; skipped++) {
		u32 row = first_sight(sorter, stack->context, *path_of(&sorter->tree, index, skipped).frames);
		if (row != SEEN_BEFORE)
			visit(sorter, row, index, skipped, false);
	}
}

static inline void add_weight(struct sorter *sorter, u32 index, u32 stack_index, u32 skipped, bool is_self)
{
	struct row *row = &sorter->report->rows.items[index];
	const struct stack *stack = &sorter->report->profile->stacks.items[stack_index];
	weight_add(&row->total, stack->weight);
	if (is_self)
		weight_add(&row->self, stack->weight);
	row->deepest = MAX(row->deepest, stack->depth - skipped);
}

static inline void add_path(struct sorter *sorter, u32 index, u32 stack, u32 skipped, bool is_self)
{
	if (sorter->wants_paths.items[index])
		vector_push(&sorter->report->rows.items[index].paths, path_of(&sorter->tree, stack, skipped));
}

static int compare_by_key(const struct row_key *a, const struct row_key *b, enum sort_key key)
{
	switch (key) {
	case KEY_COMM:
		return a->context.comm == b->context.comm ? 0 : strcmp(a->context.comm, b->context.comm);
	case KEY_PID:
		return COMPARE(a->context.pid, b->context.pid);
	case KEY_TID:
		return COMPARE(a->context.tid, b->context.tid);
	case KEY_CPU:
		return COMPARE(a->context.cpu, b->context.cpu);
	case KEY_DSO:
		return a->dso == b->dso ? 0 : strcmp(a->dso, b->dso);
	case KEY_SRCLINE:
		return strverscmp(a->line, b->line);
	case KEY_SRCFILE:
		return strcmp(a->file, b->file);
	case KEY_SYMBOL:
		return a->symbol == b->symbol ? COMPARE(a->mode, b->mode) : strcmp(a->symbol, b->symbol);
	default:
		return strverscmp(value_of_key(a, key).text, value_of_key(b, key).text);
	}
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct report_options *options = context;
	const struct row *a = *(const struct row *const *)left, *b = *(const struct row *const *)right;
	int order = COMPARE(b->total.period, a->total.period);
	/* Of two with the same total, the one that the call graph starts from goes first. */
	if (!order && options->children)
		order = COMPARE(b->deepest, a->deepest);
	if (!order)
		order = COMPARE(b->self.period, a->self.period);
	for (size_t i = 0; !order && i < options->key_count; i++)
		order = compare_by_key(&a->key, &b->key, options->keys[i]);
	return order;
}

static struct tree_options tree_options_of(const struct report *report, const struct table *table)
{
	const struct report_options *options = &report->options;
	double share = options->least_graph_percent / 100;
	bool is_fractal = options->graph == GRAPH_FRACTAL;
	return (struct tree_options){
		.profile = report->profile,
		.titles = &report->titles,
		.from_callers = options->from_callers,
		.least_period = is_fractal || !table ? 0 : (u64)((double)table->total.period * share),
		.least_share = is_fractal ? share : 0,
	};
}

static void make_tables(struct report *report)
{
	const struct profile *profile = report->profile;
	for (size_t event = 0; event < profile->events.count; event++) {
		const struct event_total *total = &profile->events.items[event];
		struct table table = {
			.event = profile->events.items[event].event,
			.total = total->kept,
			.has_children = report->options.children && total->has_stacks,
			.has_graph = report->options.graph != GRAPH_NONE && total->has_stacks,
		};
		if (!report->options.is_relative)
			weight_add(&table.total, total->passed_over);
		vector_push(&report->tables, table);
	}
}

/* Returns whether any row needs its paths. */
static bool place_rows(struct sorter *sorter)
{
	struct report *report = sorter->report;
	bool wants_any = false;
	FOR_EACH (row, &report->rows) {
		struct table *table = &report->tables.items[row->key.context.event];
		bool is_shown = percent_of(row->total.period, table->total.period) >= report->options.least_percent;
		if (is_shown)
			vector_push(&table->rows, row);
		vector_push(&sorter->wants_paths,
			    is_shown && table->has_graph &&
				    row->total.period >= tree_options_of(report, table).least_period);
		wants_any |= *vector_last(&sorter->wants_paths);
	}
	return wants_any;
}

static void sort_tables(struct report *report)
{
	size_t kept = 0;
	FOR_EACH (table, &report->tables) {
		if (table->rows.count)
			qsort_r(table->rows.items, table->rows.count, sizeof(const struct row *), compare_rows,
				&report->options);
		if (table->total.samples)
			report->tables.items[kept++] = *table;
	}
	report->tables.count = kept;
}

static void sorter_free(struct sorter *sorter)
{
	interner_free(&sorter->parts);
	vector_free(&sorter->part_of_frame);
	map_free(&sorter->rows);
	vector_free(&sorter->recent);
	vector_free(&sorter->wants_paths);
}

void build_report(const struct profile *profile, const struct report_options *options, struct report *report)
{
	report->options = *options;
	report->profile = profile;
	AUTO(sorter_free) struct sorter sorter = { .report = report, .tree = tree_options_of(report, NULL) };
	classify_frames(&sorter);
	for (u32 stack = 0; stack < profile->stacks.count; stack++)
		visit_rows(&sorter, stack, add_weight);
	make_tables(report);
	if (place_rows(&sorter)) {
		rank_titles(profile, &report->titles);
		for (u32 stack = 0; stack < profile->stacks.count; stack++)
			visit_rows(&sorter, stack, add_path);
	}
	sort_tables(report);
}

void build_row_graph(const struct report *report, const struct table *table, const struct row *row, call_tree *tree)
{
	struct tree_options options = tree_options_of(report, table);
	tree->count = 0;
	build_call_tree(&options, row->paths.items, row->paths.count, tree);
}

void report_free(struct report *report)
{
	FOR_EACH (table, &report->tables)
		vector_free(&table->rows);
	vector_free(&report->tables);
	FOR_EACH (row, &report->rows)
		vector_free(&row->paths);
	vector_free(&report->rows);
	titles_free(&report->titles);
	interner_free(&report->names);
}
