/* A report's rows for programs to read. */
#include "output/document.h"
#include "output/escape.h"
#include "output/report_output.h"

static void put_csv_weight(struct buffer *out, struct weight weight)
{
	put_char(out, ',');
	put_decimal(out, weight.samples);
	put_char(out, ',');
	put_decimal(out, weight.period);
}

static void put_csv_row(struct buffer *out, const struct report_options *options, const struct table *table,
			const struct row *row)
{
	put_csv_field(out, table->event->name);
	for (size_t i = 0; i < options->key_count; i++) {
		struct key_value value = value_of_key(&row->key, options->keys[i]);
		put_char(out, ',');
		if (value.text)
			put_csv_field(out, value.text);
		else
			put_signed_padded(out, value.number, 0);
	}
	put_csv_weight(out, row->self);
	if (options->children)
		put_csv_weight(out, row->total);
	put_char(out, '\n');
}

void write_report_csv(struct sink *sink, const struct report *report, const struct report_layout *layout)
{
	const struct report_options *options = &report->options;
	put_string(&sink->buffer, "event");
	for (size_t i = 0; i < options->key_count; i++)
		put_format(&sink->buffer, ",%s", sort_key_name(options, options->keys[i]));
	put_format(&sink->buffer, ",samples,period%s\n", options->children ? ",children_samples,children_period" : "");
	FOR_EACH (table, &report->tables)
		FOR_EACH (row, &table->rows)
			if (sink_flush_if_full(sink))
				put_csv_row(&sink->buffer, options, table, *row);
}

static void add_row(struct document *document, const struct report_options *options, const struct table *table,
		    const struct row *row)
{
	begin_object(document, NULL);
	for (size_t i = 0; i < options->key_count; i++) {
		struct key_value value = value_of_key(&row->key, options->keys[i]);
		if (value.text)
			add_string(document, sort_key_name(options, options->keys[i]), value.text);
		else
			add_signed(document, sort_key_name(options, options->keys[i]), value.number);
	}
	add_unsigned(document, "samples", row->self.samples);
	add_unsigned(document, "period", row->self.period);
	add_real(document, "percent", percent_of(row->self.period, table->total.period));
	if (options->children) {
		add_unsigned(document, "children_samples", row->total.samples);
		add_unsigned(document, "children_period", row->total.period);
		add_real(document, "children_percent", percent_of(row->total.period, table->total.period));
	}
	end_nest(document);
}

void write_report_json(struct sink *sink, const struct report *report, const struct report_layout *layout)
{
	struct document document = { &sink->buffer, DOCUMENT_JSON };
	begin_object(&document, NULL);
	add_unsigned(&document, "lost_samples", report->profile->lost_samples);
	begin_list(&document, "events");
	FOR_EACH (table, &report->tables) {
		begin_object(&document, NULL);
		add_string(&document, "event", table->event->name);
		add_unsigned(&document, "samples", table->total.samples);
		add_unsigned(&document, "period", table->total.period);
		begin_list(&document, "rows");
		FOR_EACH (row, &table->rows)
			if (sink_flush_if_full(sink))
				add_row(&document, &report->options, table, *row);
		end_nest(&document);
		end_nest(&document);
	}
	end_nest(&document);
	end_nest(&document);
}
