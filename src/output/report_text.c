/* perf's --stdio layout. */
#include "output/escape.h"
#include "output/report_output.h"

enum { PERCENT_WIDTH = 8, COUNT_WIDTH = 12 };

static const char *const headings[KEY_COUNT] = {
	[KEY_COMM] = "Command",	       [KEY_PID] = "    Pid:Command",
	[KEY_TID] = "    Tid:Command", [KEY_CPU] = "CPU",
	[KEY_DSO] = "Shared Object",   [KEY_SYMBOL] = "Symbol",
	[KEY_SRCLINE] = "Source:Line", [KEY_SRCFILE] = "Source File",
};

struct page {
	struct sink *sink;
	const struct report *report;
	const struct report_layout *layout;
	const struct table *table;
	size_t widths[MOST_KEYS]; /* by column */
};

static const char *heading_of(const struct report_options *options, size_t column)
{
	enum sort_key key = options->keys[column];
	return key < KEY_COUNT ? headings[key] : sort_key_name(options, key);
}

static void put_thread(struct buffer *out, const struct profile *profile, i32 id)
{
	put_signed_padded(out, id, 7);
	put_char(out, ':');
	put_printable(out, *map_find(&profile->thread_names, (u32)id));
}

static void put_cell(struct buffer *out, const struct profile *profile, const struct row_key *key, enum sort_key column)
{
	switch (column) {

	case KEY_PID:
	case KEY_TID:
		put_thread(out, profile, column == KEY_PID ? key->context.pid : key->context.tid);
		break;
	case KEY_CPU:
		put_format(out, "%03d", key->context.cpu);
		break;
	case KEY_SYMBOL:
		put_bytes(out, (char[]){ '[', "Hk.HguHH"[key->mode], ']', ' ' }, 4);
		put_printable(out, key->symbol);
		break;
	default:
		put_printable(out, value_of_key(key, column).text);
	}
}

static void measure_columns(struct page *page)
{
	const struct report_options *options = &page->report->options;
	AUTO(buffer_free) struct buffer cell = { 0 };
	for (size_t i = 0; i < options->key_count; i++) {
		page->widths[i] = strlen(heading_of(options, i));
		/* One long C++ name should not draw the last column's rule across several screens. */
		size_t widest = i + 1 < options->key_count ? SIZE_MAX : 60;
		FOR_EACH (row, &page->table->rows) {
			if (page->widths[i] >= widest)
				break;
			cell.size = 0;
			put_cell(&cell, page->report->profile, &(*row)->key, options->keys[i]);
			page->widths[i] = MIN(MAX(page->widths[i], cell.size), widest);
		}
	}
}

static void put_heading(struct buffer *out, struct buffer *rule, const char *heading, int width)
{
	const char *gap = rule->size ? "  " : "# ";
	put_format(out, "%s%*s", gap, width, heading);
	put_string(rule, gap);
	put_repeated(rule, '.', abs(width));
}

static void put_headings(const struct page *page)
{
	struct buffer *out = &page->sink->buffer;
	AUTO(buffer_free) struct buffer rule = { 0 };
	if (page->table->has_children)
		put_heading(out, &rule, "Children", PERCENT_WIDTH);
	put_heading(out, &rule, page->table->has_children ? "Self" : "Overhead", PERCENT_WIDTH);
	if (page->layout->shows_samples)
		put_heading(out, &rule, "Samples", COUNT_WIDTH);
	if (page->layout->shows_period)
		put_heading(out, &rule, "Period", COUNT_WIDTH);
	for (size_t i = 0; i < page->report->options.key_count; i++)
		put_heading(out, &rule, heading_of(&page->report->options, i), -(int)page->widths[i]);
	put_format(out, "\n%s\n#\n", buffer_string(&rule));
}

static void put_totals(struct buffer *out, const struct table *table)
{
	double samples = (double)table->total.samples;
	const char *unit = " KMG";
	for (; samples > 1000 && unit[1]; unit++)
		samples /= 1000;
	put_format(out, "# Samples: %" PRIu64 "%c of event '", (u64)samples, *unit);
	put_printable(out, table->event->name);
	put_format(out, "'\n# Event count (approx.): %" PRIu64 "\n#\n", table->total.period);
}

static void put_row(const struct page *page, const struct row *row)
{
	struct buffer *out = &page->sink->buffer;
	const struct report_options *options = &page->report->options;
	if (page->table->has_children)
		put_percent(out, row->total.period, page->table->total.period, PERCENT_WIDTH + 2);
	put_percent(out, row->self.period, page->table->total.period, PERCENT_WIDTH + 2);
	if (page->layout->shows_samples)
		put_decimal_padded(out, row->self.samples, COUNT_WIDTH + 2, ' ');
	if (page->layout->shows_period) {
		put_string(out, "  ");
		put_decimal_padded(out, row->self.period, COUNT_WIDTH, ' ');
	}
	for (size_t i = 0; i < options->key_count; i++) {
		put_string(out, "  ");
		size_t start = out->size;
		put_cell(out, page->report->profile, &row->key, options->keys[i]);
		if (i + 1 < options->key_count)
			pad_right(out, start, page->widths[i]);
	}
	put_char(out, '\n');
}

void put_percent(struct buffer *out, u64 part, u64 whole, int width)
{
	double percent = percent_of(part, whole), hundredths = percent * 100;
	u64 rounded = hundredths < 1e9 ? (u64)(hundredths + 0.5) : 0;
	/* printf is slow, and differs from plain rounding only close to a tie. */
	if (__builtin_fabs(hundredths - (double)rounded) > 0.499) {
		put_format(out, "%*.2f%%", MAX(width - 1, 0), percent);
		return;
	}
	put_decimal_padded(out, rounded / 100, width - 4, ' ');
	put_char(out, '.');
	put_decimal_padded(out, rounded % 100, 2, '0');
	put_char(out, '%');
}

void write_report_text(struct sink *sink, const struct report *report, const struct report_layout *layout)
{
	if (!layout->is_quiet)
		put_format(&sink->buffer, "#\n# Total Lost Samples: %" PRIu64 "\n#\n", report->profile->lost_samples);
	FOR_EACH (table, &report->tables) {
		struct page page = { sink, report, layout, table };
		measure_columns(&page);
		if (!layout->is_quiet) {
			put_totals(&sink->buffer, table);
			put_headings(&page);
		}
		FOR_EACH (row, &table->rows) {
			put_row(&page, *row);
			if ((*row)->paths.count)
				write_row_graph(sink, report, table, *row, layout);
			if (!sink_flush_if_full(sink))
				return;
		}
		put_string(&sink->buffer, "\n\n");
	}
}
