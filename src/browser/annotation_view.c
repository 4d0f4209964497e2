#include "browser/annotation_view.h"

#include "base/text.h"
#include "browser/screen.h"
#include "output/annotation_text.h"

struct view_lines {
	struct annotation_text whole;
	string_vector lines;
};

static void view_lines_free(struct view_lines *view)
{
	annotation_text_free(&view->whole);
	vector_free(&view->lines);
}

static const double *share_of(struct view_lines *view, size_t index)
{
	return map_find(&view->whole.shares, view->lines.items[index] - view->whole.text.bytes);
}

static double put_line(struct buffer *out, void *context, size_t index)
{
	struct view_lines *view = context;
	const double *share = share_of(view, index);
	put_string(out, view->lines.items[index]);
	return share ? *share : 0;
}

/* The next line with a cost, or with a step of SIZE_MAX the one before. */
static void find_cost(struct list *list, size_t step)
{
	struct view_lines *view = list->context;
	for (size_t i = list->cursor + step; i < view->lines.count; i += step) {
		if (share_of(view, i)) {
			list->cursor = i;
			return;
		}
	}
}

bool browse_annotation(const struct report *report, const struct table *table, const struct row *row)
{
	AUTO(view_lines_free) struct view_lines view = { 0 };
	if (!row->key.symbol ||
	    !put_annotations(&view.whole, report->profile, table->event->index, row->key.symbol, row->key.dso))
		return false;
	char *rest = buffer_string(&view.whole.text);
	const char *title = strsep(&rest, "\n") + strlen("#");
	FOR_EACH_WORD (line, rest, "\n")
		vector_push(&view.lines, line);
	struct list list = { view.lines.count, .put_line = put_line, .context = &view };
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
