/* A list of lines on the terminal, between a title and a line of help, with a cursor. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#include <curses.h>

enum { KEY_ESCAPE = 27 };

struct list {
	size_t count, cursor, top;
	size_t shift; /* of the text, to the left, in columns */
	/* Writes a line, and returns the percentage that colours it. */
	double (*put_line)(struct buffer *out, void *context, size_t index);
	void *context;
};

/* The keys come from the terminal itself, since standard input may be the recording. */
struct error *screen_open(void);
void screen_close(void);
void draw_list(struct list *list, const char *title, const char *heading, const char *help);
/* Waits for a key, and carries out those that move. ERR if the terminal is gone. */
int next_key(struct list *list);
/* Lets the last line be edited. False if that was given up. */
bool ask(const char *question, struct buffer *answer);
