/* Where the time went: a profile's weight by the user's sort keys, in a table for each event. */
#pragma once

#include "analysis/call_tree.h"

enum sort_key { KEY_COMM, KEY_PID, KEY_TID, KEY_CPU, KEY_DSO, KEY_SYMBOL, KEY_SRCLINE, KEY_SRCFILE, KEY_COUNT };
/* A key from KEY_COUNT on is one of the labels. */
enum { MOST_LABELS = 16, MOST_KEYS = KEY_COUNT + MOST_LABELS };

enum graph_style { GRAPH_NONE, GRAPH_ABSOLUTE, GRAPH_FRACTAL, GRAPH_FLAT, GRAPH_FOLDED };

struct report_options {
	enum sort_key keys[MOST_KEYS];
	const char *labels[MOST_LABELS];
	size_t key_count, label_count;
	bool children; /* a row also counts the samples of what its function called */
	bool is_relative; /* shares are of what the filters kept, rather than of all samples */
	double least_percent; /* of a row */
	enum graph_style graph;
	bool from_callers;
	bool has_full_paths; /* of source files */
	double least_graph_percent;
};

/* Only the members that are sort keys are set. */
struct row_key {
	struct context context;
	const char *dso, *symbol, *line, *file;
	u64 mode;
};

struct row {
	struct row_key key;
	struct weight self, total; /* they differ only with children */
	u32 deepest; /* of the paths that its call graph has */
	path_vector paths; /* empty if none of its call graph would be shown */
};

struct table {
	const struct perfsift_event *event;
	struct weight total; /* what shares are of */
	bool has_children, has_graph;
	VECTOR(const struct row *) rows; /* heaviest first, and only those over the limit */
};

struct report {
	struct report_options options;
	const struct profile *profile;
	VECTOR(struct table) tables; /* of the events that have samples */
	VECTOR(struct row) rows;
	struct titles titles;
	struct interner names;
};

/* A sort key's value: text, or else a number. */
struct key_value {
	const char *text;
	i32 number;
};

struct key_value value_of_key(const struct row_key *key, enum sort_key column);
const char *sort_key_name(const struct report_options *options, enum sort_key key);
bool report_has_key(const struct report_options *options, enum sort_key key);
/* The `enum detail` bits that a profile needs for this report. */
unsigned report_details(const struct report_options *options);
/* `report` starts zeroed, and points into the profile. */
void build_report(const struct profile *profile, const struct report_options *options, struct report *report);
void report_free(struct report *report);
/* Replaces `tree` with the row's call graph. */
void build_row_graph(const struct report *report, const struct table *table, const struct row *row, call_tree *tree);

static inline double percent_of(u64 part, u64 whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}
