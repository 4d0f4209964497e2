#include "output/sheet_output.h"
#include "output/escape.h"

void put_milliseconds(struct buffer *out, u64 nanoseconds, int width)
{
	put_fixed_point(out, nanoseconds / 1000, 1000, 3, width - 4);
}

static void put_text_cell(struct buffer *out, enum column_kind kind, struct cell cell)
{
	if (!cell.is_set)
		put_char(out, '-');
	else if (kind == COLUMN_TEXT)
		put_printable(out, cell.text);
	else if (kind == COLUMN_NUMBER)
		put_signed_padded(out, cell.number, 0);
	else if (kind == COLUMN_DURATION)
		put_milliseconds(out, cell.number, 0);
	else
		put_format(out, kind == COLUMN_PERCENT ? "%.2f%%" : "%.1f", cell.real);
}

/* A name that is longer pushes the rest of its own line aside. */
static void measure_columns(const struct sheet *sheet, size_t *widths)
{
	enum { WIDEST = 60 };
	AUTO(buffer_free) struct buffer text = { 0 };
	FOR_EACH (column, &sheet->columns) {
		size_t index = column - sheet->columns.items;
		widths[index] = column->heading ? strlen(column->heading) : 0;
		for (size_t at = index; column->heading && at < sheet->cells.count; at += sheet->columns.count) {
			text.size = 0;
			put_text_cell(&text, column->kind, sheet->cells.items[at]);
			widths[index] = MAX(widths[index], MIN(text.size, WIDEST));
		}
	}
}

/* Without cells, it is the headings. */
static void put_text_row(struct buffer *out, const struct sheet *sheet, const size_t *widths, const struct cell *cells)
{
	const char *gap = cells ? "  " : "# ";
	size_t end = out->size;
	for (size_t i = 0; i < sheet->columns.count; i++) {
		const struct column *column = &sheet->columns.items[i];
		if (!column->heading)
			continue;
		put_string(out, gap);
		gap = "  ";
		size_t start = out->size;
		cells ? put_text_cell(out, column->kind, cells[i]) : put_string(out, column->heading);
		if (column->kind != COLUMN_TEXT)
			pad_left(out, start, widths[i]);
		end = out->size;
		pad_right(out, start, widths[i]);
	}
	out->size = end;
	put_char(out, '\n');
}

static void write_text(struct sink *sink, const struct sheet *sheet, bool is_quiet)
{
	AUTO_FREE size_t *widths = NEW_ARRAY(size_t, sheet->columns.count);
	measure_columns(sheet, widths);
	if (sheet->title && !is_quiet) {
		put_string(&sink->buffer, "# ");
		put_printable(&sink->buffer, sheet->title);
		put_string(&sink->buffer, "\n#\n");
	}
	if (!is_quiet)
		put_text_row(&sink->buffer, sheet, widths, NULL);
	for (size_t at = 0; at < sheet->cells.count && sink_flush_if_full(sink); at += sheet->columns.count)
		put_text_row(&sink->buffer, sheet, widths, &sheet->cells.items[at]);
	put_char(&sink->buffer, '\n');
}

void begin_rows(struct row_stream *rows)
{
	for (size_t i = 0; rows->format == TABLE_CSV && i < rows->column_count; i++)
		put_format(rows->out, "%s%s", i ? "," : "", rows->columns[i].name);
	put_char(rows->out, rows->format == TABLE_CSV ? '\n' : '[');
}

static void put_data_cell(struct row_stream *rows, enum column_kind kind, struct cell cell)
{
	bool is_json = rows->format == TABLE_JSON;
	if (!cell.is_set)
		put_string(rows->out, is_json ? "null" : "");
	else if (kind == COLUMN_TEXT)
		(is_json ? put_json_string : put_csv_field)(rows->out, cell.text);
	else if (kind == COLUMN_NUMBER || kind == COLUMN_DURATION)
		put_signed_padded(rows->out, cell.number, 0);
	else
		put_format(rows->out, "%.4f", cell.real);
}

void put_data_row(struct row_stream *rows, const struct cell *cells)
{
	struct buffer *out = rows->out;
	bool is_json = rows->format == TABLE_JSON;
	if (is_json)
		put_string(out, rows->has_rows ? ",\n{" : "\n{");
	for (size_t i = 0; i < rows->column_count; i++) {
		if (i)
			put_char(out, ',');
		if (is_json) {
			put_char(out, '"');
			put_string(out, rows->columns[i].name);
			put_string(out, "\":");
		}
		put_data_cell(rows, rows->columns[i].kind, cells[i]);
	}
	put_char(out, is_json ? '}' : '\n');
	rows->has_rows = true;
}

void end_rows(struct row_stream *rows)
{
	if (rows->format == TABLE_JSON)
		put_string(rows->out, "\n]\n");
}

void write_sheets(struct sink *sink, const sheet_vector *sheets, enum table_format format, bool is_quiet)
{
	if (format == TABLE_TEXT) {
		FOR_EACH (sheet, sheets)
			write_text(sink, sheet, is_quiet);
		return;
	}
	struct row_stream rows = { &sink->buffer, format, sheets->count ? sheets->items->columns.items : NULL,
				   sheets->count ? sheets->items->columns.count : 0 };
	begin_rows(&rows);
	FOR_EACH (sheet, sheets)
		for (size_t at = 0; at < sheet->cells.count && sink_flush_if_full(sink); at += rows.column_count)
			put_data_row(&rows, &sheet->cells.items[at]);
	end_rows(&rows);
}
