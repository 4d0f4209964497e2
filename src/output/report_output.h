/* A report as text, CSV or JSON. */
#pragma once

#include "analysis/report.h"
#include "base/sink.h"

enum graph_value { VALUE_PERCENT, VALUE_PERIOD, VALUE_COUNT };

struct report_layout {
	bool shows_samples, shows_period;
	bool is_quiet; /* no comment lines */
	enum graph_value graph_value;
	size_t most_branches; /* of a call graph's node; 0 for all */
};

void write_report_text(struct sink *sink, const struct report *report, const struct report_layout *layout);
void write_report_csv(struct sink *sink, const struct report *report, const struct report_layout *layout);
void write_report_json(struct sink *sink, const struct report *report, const struct report_layout *layout);
/* The call graph under a row of the text. */
void write_row_graph(struct sink *sink, const struct report *report, const struct table *table, const struct row *row,
		     const struct report_layout *layout);
/* As printf's "%.2f%%" would, in `width` columns or more. */
void put_percent(struct buffer *out, u64 part, u64 whole, int width);
