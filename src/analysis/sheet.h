/* A result that is a plain table. */
#pragma once

#include "base/arena.h"
#include "base/vector.h"

enum column_kind {
	COLUMN_TEXT,
	COLUMN_NUMBER,
	COLUMN_DURATION, /* a number of nanoseconds, which people get in milliseconds */
	COLUMN_PERCENT,
	COLUMN_REAL,
};

struct column {
	const char *name; /* for programs */
	const char *heading; /* for people; NULL if they do not get it */
	enum column_kind kind;
};

/* A zeroed cell has no value. */
struct cell {
	bool is_set;
	union {
		const char *text;
		i64 number;
		double real;
	};
};

/* Starts zeroed. */
struct sheet {
	const char *title; /* for people; may be NULL */
	VECTOR(struct column) columns;
	VECTOR(struct cell) cells; /* row by row */
	struct arena arena;
};

typedef VECTOR(struct sheet) sheet_vector;

static inline struct cell text_cell(const char *text)
{
	return (struct cell){ text != NULL, .text = text };
}

static inline struct cell number_cell_if(bool is_set, u64 number)
{
	return (struct cell){ is_set, .number = (i64)number };
}

static inline struct cell number_cell(u64 number)
{
	return number_cell_if(true, number);
}

/* No value if there is no whole. */
static inline struct cell ratio_cell(double part, u64 whole)
{
	return (struct cell){ whole != 0, .real = whole ? part / (double)whole : 0 };
}

static inline struct cell percent_cell(u64 part, u64 whole)
{
	return ratio_cell(100.0 * (double)part, whole);
}

#define ADD_ALL(vector, type, ...)                               \
	do {                                                     \
		const type added_[] = { __VA_ARGS__ };           \
		for (size_t i_ = 0; i_ < COUNT_OF(added_); i_++) \
			vector_push(vector, added_[i_]);         \
	} while (0)
#define add_columns(sheet, ...) ADD_ALL(&(sheet)->columns, struct column, __VA_ARGS__)
#define add_cells(sheet, ...) ADD_ALL(&(sheet)->cells, struct cell, __VA_ARGS__)

static inline struct sheet *add_sheet(sheet_vector *sheets)
{
	vector_extend_to(sheets, sheets->count + 1);
	return vector_last(sheets);
}

static inline void sheets_free(sheet_vector *sheets)
{
	FOR_EACH (sheet, sheets) {
		vector_free(&sheet->columns);
		vector_free(&sheet->cells);
		arena_free(&sheet->arena);
	}
	vector_free(sheets);
}
