#include "browser/annotation_view.h"

#include "base/text.h"
#include "browser/screen.h"
#include "output/annotation_text.h"

static double put_line(struct buffer *out, void *context, size_t index)
{
	const char *line = ((string_vector *)context)->items[index];
	put_string(out, line);
	return strcspn(line, "%") == 7 ? strtod(line, NULL) : 0;
}

/* The next line with a cost, or with a step of SIZE_MAX the one before. */
static void find_cost(struct list *list, size_t step)
{
	const string_vector *lines = list->context;
	for (size_t i = list->cursor + step; i < lines->count; i += step) {
		if (strcspn(lines->items[i], "%") == 7) {
			list->cursor = i;
			return;
		}
	}
}

bool browse_annotation(const struct report *report, const struct table *table, const struct row *row)
{
	AUTO(buffer_free) struct buffer text = { 0 };
	if (!row->key.symbol ||
	    !put_annotations(&text, report->profile, table->event->index, row->key.symbol, row->key.dso))
		return false;
	AUTO_FREE string_vector lines = { 0 };
	char *rest = buffer_string(&text);
	const char *title = strsep(&rest, "\n") + strlen("#");
	FOR_EACH_WORD (line, rest, "\n")
		vector_push(&lines, line);
	struct list list = { lines.count, .put_line = put_line, .context = &lines };
	find_cost(&list, 1);
	for (int key = 0; key != 'q' && key != KEY_ESCAPE && key != ERR;) {
		draw_list(&list, title, "   Share Samples",
			  "Tab next with a cost   Shift-Tab the one before   Left, Right scroll   q back");
		key = next_key(&list);
		if (key == '\t' || key == KEY_BTAB)
			find_cost(&list, key == '\t' ? 1 : SIZE_MAX);
	}
	return true;
}
