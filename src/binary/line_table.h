/*
 * One unit's source lines, from .debug_line. libdw reads these too, but allocates and sorts every row, which takes
 * several times as long and as much memory, and mixes the rows of code that the linker dropped with the rest.
 */
#pragma once

#include "base/cursor.h"
#include "binary/ranges.h"

struct line_sections {
	struct cursor lines, strings, line_strings;
};

/* It holds from its address up to that of the next. */
struct line_row {
	u32 offset; /* from the start of its sequence */
	u32 line, discriminator;
	u32 file : 31, ends_prologue : 1;
};

/* Starts zeroed, and points into the sections. */
struct line_table {
	string_vector directories; /* the first is the one that the unit was compiled in */
	VECTOR(struct line_file {
		const char *name;
		u64 directory;
		char *path; /* once it was asked for */
	}) files;
	VECTOR(struct line_row) rows;
	u32_vector first_rows; /* of each sequence, and then the end of the last */
	struct ranges sequences; /* stretches of code, whose sources are places in `first_rows` */
};

/* `directory` is the unit's, or NULL. False if the table is damaged; it then has the sequences that were whole. */
bool line_table_read(struct line_table *table, const struct line_sections *sections, u64 offset, const char *directory);
void line_table_free(struct line_table *table);
size_t line_table_size(const struct line_table *table);

/* NULL if the address has none. */
const struct line_row *line_row_at(const struct line_table *table, struct probe *probe);
/* The first address from `start` on that is marked as the end of a prologue, if it is near; else 0. */
u64 line_prologue_end(const struct line_table *table, u64 start);
/* NULL if there is no such file. */
const char *line_file_path(struct line_table *table, u64 index);
