/* A flame graph with no script. Each frame's tooltip has its numbers. */
#include "analysis/report.h"
#include "output/escape.h"
#include "output/flame/flame.h"

enum { WIDTH = 1200, MARGIN = 10, HEADING = 34, ROW = 17, LETTER_WIDTH = 7, FRAMES_PER_PIXEL = 5 };
/* A browser takes many seconds over more. */
enum { MOST_BOXES = 100000 };

struct box {
	u32 node, parent, depth;
	const struct function *function;
};

struct picture {
	struct stack_table table;
	const struct comparison *comparison;
	u64_vector paths; /* by node, if there is that */
	weight_vector totals; /* by node */
	struct weight total;
	VECTOR(struct box) boxes; /* that are wide enough; by parent, and then by name */
	u32 deepest;
};

static int compare_boxes(const void *left, const void *right)
{
	const struct box *a = left, *b = right;
	int order = a->parent != b->parent ? COMPARE(a->parent + 1, b->parent + 1) :
					     strcmp(a->function->name, b->function->name);
	return order ? order : COMPARE(a->node, b->node);
}

static double width_of(const struct picture *picture, u32 node)
{
	return percent_of(picture->totals.items[node].period, picture->total.period) * (WIDTH - 2 * MARGIN) / 100;
}

static double narrowest_box(const struct picture *picture)
{
	for (u64 times = 1;; times *= 2) {
		double least = (double)times / FRAMES_PER_PIXEL;
		size_t count = 0;
		for (u32 node = 0; node < picture->totals.count; node++)
			count += width_of(picture, node) >= least;
		if (count <= MOST_BOXES)
			return least;
	}
}

static void choose_boxes(struct picture *picture)
{
	const struct stack_table *table = &picture->table;
	double least = narrowest_box(picture);
	AUTO_FREE u32 *depths = NEW_ARRAY(u32, picture->totals.count);
	for (u32 node = 0; node < picture->totals.count; node++) {
		u32 parent = table->parents.items[node];
		depths[node] = parent == NO_NODE ? 0 : depths[parent] + 1;
		if (width_of(picture, node) < least)
			continue;
		vector_push(&picture->boxes, (struct box){ node, parent, depths[node],
							   function_in(table, table->node_functions.items[node]) });
		picture->deepest = MAX(picture->deepest, depths[node]);
	}
	vector_sort(&picture->boxes, compare_boxes);
}

/* Ends the tooltip, and fills the box: by its kind, or red for what grew and blue for what shrank. */
static void put_fill(struct buffer *out, const struct picture *picture, const struct box *box)
{

	const struct function *function = box->function;
	int hue = kind_looks[function->kind].hue, saturation = kind_looks[function->kind].saturation;
	int light = 66 + (int)(hash_bytes(function->name, strlen(function->name)) % 16);
	if (picture->comparison) {
		struct change change = *map_find(&picture->comparison->paths, picture->paths.items[box->node]);
		judge_change(picture->comparison, &change);
		put_format(out, ", %+.2f%s", change.points, change.is_noise ? ", within noise" : "");
		double size = (change.points > 0 ? change.points : -change.points) /
			      percent_of(change.self[AFTER].period + 1, picture->total.period);
		hue = change.points > 0 ? 0 : 215;
		saturation = change.is_noise ? 0 : 85;
		light = change.is_noise ? 90 : 85 - (int)(25 * MIN(size, 1.0));
	}
	put_format(out, ")</title><rect width=\"100%%\" height=\"100%%\" fill=\"hsl(%d,%d%%,%d%%)\"/>", hue, saturation,
		   light);
}

static void put_amount(struct buffer *out, const struct picture *picture, struct weight weight)
{
	if (picture->table.sequence->profile->has_durations)
		put_format(out, "%.3f ms", (double)weight.period / 1e6);
	else
		put_format(out, "%" PRIu64 " samples", weight.samples);
}

static void put_box(struct buffer *out, const struct picture *picture, const struct box *box, double left)
{
	const struct function *function = box->function;
	struct weight weight = picture->totals.items[box->node];
	double width = width_of(picture, box->node);
	put_format(out, "<svg x=\"%.1f\" y=\"%u\" width=\"%.1f\" height=\"%d\"><title>", MARGIN + left,
		   HEADING + (picture->deepest - box->depth) * ROW, width - (width > 3 ? 0.7 : 0), ROW - 1);
	put_xml_text(out, function->name);
	put_string(out, " (");
	put_amount(out, picture, weight);
	put_format(out, ", %.2f%%", percent_of(weight.period, picture->total.period));
	put_fill(out, picture, box);
	if (width > 3 * LETTER_WIDTH) {
		put_string(out, "<text x=\"3\" y=\"12\">");
		put_xml_text(out, function->name);
		put_string(out, "</text>");
	}
	put_string(out, "</svg>\n");
}

void write_flame_svg(struct sink *sink, const struct sequence *sequence, const char *title, size_t event,
		     const struct comparison *comparison)
{
	struct picture picture = { { sequence, true }, comparison };
	struct buffer *out = &sink->buffer;
	picture.total = weigh_nodes(&picture.table, event, &picture.totals);
	if (comparison)
		hash_paths(&picture.table, &picture.paths);
	choose_boxes(&picture);
	put_format(out,
		   "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" font-family=\"sans-serif\" "
		   "font-size=\"12\">\n"
		   "<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/><text x=\"%d\" y=\"22\" font-size=\"15\">",
		   WIDTH, HEADING + (picture.deepest + 1) * ROW + MARGIN, MARGIN);
	put_xml_text(out, title);
	put_string(out, ": ");
	put_amount(out, &picture, picture.total);
	put_string(out, "</text>\n");
	/* By node, after the root: where its next child goes. */
	AUTO_FREE double *lefts = NEW_ARRAY(double, picture.totals.count + 1);
	FOR_EACH (box, &picture.boxes) {
		lefts[box->node + 1] = lefts[box->parent + 1];
		put_box(out, &picture, box, lefts[box->node + 1]);
		lefts[box->parent + 1] += width_of(&picture, box->node);
	}
	put_string(out, "</svg>\n");
	stack_table_free(&picture.table);
	vector_free(&picture.totals);
	vector_free(&picture.boxes);
	vector_free(&picture.paths);
}
