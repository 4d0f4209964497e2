#include "browser/screen.h"

#include <locale.h>
#include <wchar.h>

enum { HOT = 1, WARM };
enum { ROWS_ABOVE = 2, SHIFT_STEP = 20 };

static SCREEN *screen;
static FILE *keyboard;

struct error *screen_open(void)
{
	setlocale(LC_CTYPE, "");
	keyboard = fopen("/dev/tty", "re");
	screen = keyboard ? newterm(NULL, stdout, keyboard) : NULL;
	if (!screen)
		return error_new("this terminal cannot show the browser; --stdio prints the report");
	cbreak();
	noecho();
	keypad(stdscr, true);
	set_escdelay(50);
	curs_set(0);
	start_color();
	use_default_colors();
	init_pair(HOT, COLOR_RED, -1);
	init_pair(WARM, COLOR_GREEN, -1);
	return NULL;
}

void screen_close(void)
{
	endwin();
	delscreen(screen);
	fclose(keyboard);
}

/* What does not fit ends with ">". What the terminal could take for a command is shown as "?". */
static void draw_row(int row, const char *text, size_t shift, attr_t look)
{
	attrset(look);
	mvhline(row, 0, ' ' | look, COLS);
	mbstate_t state = { 0 };
	for (size_t column = 0, size, left = strlen(text); left; text += size, left -= size) {
		wchar_t letter;
		size = mbrtowc(&letter, text, left, &state);
		if (size > left || wcwidth(letter) < 0) {
			size = size > left ? 1 : size;
			letter = '?';
			state = (mbstate_t){ 0 };
		}
		if (column + wcwidth(letter) > shift + COLS) {
			mvaddch(row, COLS - 1, '>');
			return;
		}
		if (column >= shift)
			mvaddnwstr(row, (int)(column - shift), &letter, 1);
		column += wcwidth(letter);
	}
}

static size_t page_size(void)
{
	return MAX(LINES - ROWS_ABOVE - 1, 1);
}

void draw_list(struct list *list, const char *title, const char *heading, const char *help)
{
	AUTO(buffer_free) struct buffer text = { 0 };
	list->cursor = MIN(list->cursor, list->count ? list->count - 1 : 0);
	list->top = MAX(MIN(list->top, list->cursor) + page_size(), list->cursor + 1) - page_size();
	erase();
	draw_row(0, title, 0, A_REVERSE | A_BOLD);
	draw_row(1, heading, list->shift, A_BOLD);
	for (size_t i = list->top; i < MIN(list->count, list->top + page_size()); i++) {
		text.size = 0;
		double percent = list->put_line(&text, list->context, i);
		attr_t look = i == list->cursor ? A_REVERSE :
						  COLOR_PAIR(percent >= 5   ? HOT :
							     percent >= 0.5 ? WARM :
									      0);
		draw_row((int)(i - list->top) + ROWS_ABOVE, buffer_string(&text), list->shift, look);
	}
	draw_row(LINES - 1, help, 0, A_DIM);
}

int next_key(struct list *list)
{
	int key = getch();
	size_t up = key == KEY_UP || key == 'k' ? 1 : key == KEY_PPAGE ? page_size() : key == KEY_HOME ? SIZE_MAX : 0;
	size_t down = key == KEY_DOWN || key == 'j'  ? 1 :
		      key == KEY_NPAGE || key == ' ' ? page_size() :
		      key == KEY_END		     ? list->count :
						       0;
	list->cursor = list->cursor - MIN(up, list->cursor) + down;
	list->shift =
		list->shift + (key == KEY_RIGHT ? SHIFT_STEP : 0) - (key == KEY_LEFT && list->shift ? SHIFT_STEP : 0);
	return key;
}

bool ask(const char *question, struct buffer *answer)
{
	AUTO(buffer_free) struct buffer line = { 0 };
	for (answer->size = 0;; line.size = 0) {
		put_format(&line, "%s%s_", question, buffer_string(answer));
		draw_row(LINES - 1, buffer_string(&line), 0, A_BOLD);
		int key = getch();
		if (key == '\n' || key == KEY_ESCAPE || key == ERR)
			return key == '\n';
		if (key == KEY_BACKSPACE || key == 127)
			while (answer->size && ((u8)answer->bytes[--answer->size] & 0xc0) == 0x80)
				continue;
		else if (key >= ' ' && key <= UINT8_MAX)
			put_char(answer, (char)key);
	}
}
