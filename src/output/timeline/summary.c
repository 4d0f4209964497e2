#include "base/text.h"
#include "output/escape.h"
#include "output/timeline/timeline_file.h"

/* Past this, Perfetto in a browser runs out of memory or patience. */
enum { MOST_VIEWABLE = 5000000, COSTLIEST = 5 };

static void put_duration(struct buffer *out, u64 nanoseconds)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	double value = (double)nanoseconds;
	size_t unit = 0;
	for (; value >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
		value /= 1000;
	put_format(out, value >= 999.5 ? "%.0f %s" : "%.3g %s", value, units[unit]);
}

static int compare_costs(const void *left, const void *right)
{
	const struct function *a = left, *b = right;
	return a->own_time != b->own_time ? COMPARE(b->own_time, a->own_time) : strcmp(a->name, b->name);
}

static void put_costliest(struct buffer *out, const struct timeline *timeline)
{
	AUTO_VECTOR(struct function) functions = { 0 };
	u64 total = 0;
	FOR_EACH (function, &timeline->canvas.functions) {
		if (function->own_time && !(function->traits & TRAIT_IS_NO_CALL)) {
			vector_push(&functions, *function);
			total += function->own_time;
		}
	}
	vector_sort(&functions, compare_costs);
	if (functions.count)
		put_format(out, "\n  Own time   Share %11s  Function\n", timeline->has_trace ? "Calls" : "Slices");
	for (size_t i = 0; i < MIN(functions.count, COSTLIEST); i++) {
		size_t start = out->size;
		put_duration(out, functions.items[i].own_time);
		pad_left(out, start, 10);
		put_format(out, " %6.1f%% %11" PRIu64 "  ", 100.0 * (double)functions.items[i].own_time / (double)total,
			   functions.items[i].calls);
		put_printable(out, functions.items[i].name);
		put_char(out, '\n');
	}
}

void put_timeline_summary(struct buffer *out, const struct timeline *timeline, const char *path)
{
	size_t threads = 0;
	FOR_EACH (row, &timeline->rows)
		threads += (*row)->track.stack.time != 0;
	put_duration(out, timeline->last_time - MIN(timeline->first_time, timeline->last_time));
	threads ? put_format(out, " in %zu thread%s: ", threads, plural(threads)) : put_string(out, ": ");
	if (timeline->has_trace)
		put_format(out, "%" PRIu64 " call%s, %" PRIu64 " gap%s.\n", timeline->calls, plural(timeline->calls),
			   timeline->gaps, plural(timeline->gaps));
	else if (timeline->samples || !timeline->switches)
		put_format(out, "%" PRIu64 " sample%s, so short calls are missing and times are rough.\n",
			   timeline->samples, plural(timeline->samples));
	if (timeline->switches)
		put_format(out, "%" PRIu64 " context switch%s.\n", timeline->switches,
			   timeline->switches == 1 ? "" : "es");
	if (timeline->hits)
		put_format(out, "The trigger was hit %" PRIu64 " time%s.\n", timeline->hits, plural(timeline->hits));
	if (timeline->counts_instructions)
		put_string(
			out,
			"The program was emulated, so this is not real time: an instruction counts as a nanosecond.\n");
	put_costliest(out, timeline);
	put_char(out, '\n');
	if (timeline->written_calls != timeline->calls)
		put_format(out, "After cutting, %" PRIu64 " slice%s left.\n", timeline->written_calls,
			   timeline->written_calls == 1 ? " is" : "s are");
	if (timeline->written_calls > MOST_VIEWABLE)
		put_string(out, "That may be more than a browser can load; --min-duration and --time cut it down.\n");
	put_string(out, ends_with(path, ".zst") ? "Decompress " : "Open ");
	put_printable(out, path);
	put_format(out, "%s at https://ui.perfetto.dev\n", ends_with(path, ".zst") ? " and open it" : "");
}
