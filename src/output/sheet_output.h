/* Plain tables as text, as CSV, or as a JSON list with an object for each row. */
#pragma once

#include "analysis/sheet.h"
#include "base/sink.h"

enum table_format { TABLE_TEXT, TABLE_CSV, TABLE_JSON };

/* For programs, the sheets must have the same columns. `is_quiet` leaves out the titles and headings of text. */
void write_sheets(struct sink *sink, const sheet_vector *sheets, enum table_format format, bool is_quiet);

/* Rows for programs, one at a time. Starts zeroed but for the first four. */
struct row_stream {
	struct buffer *out;
	enum table_format format;
	const struct column *columns;
	size_t column_count;
	bool has_rows;
};

void begin_rows(struct row_stream *rows);
void put_data_row(struct row_stream *rows, const struct cell *cells);
void end_rows(struct row_stream *rows);

/* With three decimals, cut off as perf does, in `width` columns or more. */
void put_milliseconds(struct buffer *out, u64 nanoseconds, int width);
