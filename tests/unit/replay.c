/*
 * Feeds branches to the stack builder, and prints the slices. Each line of input has a time, perf's flags, the source,
 * its size, the target, the target's offset in its function, and that function's name. Flags of -1 are a gap.
 */
#include "analysis/timeline/moves.h"
#include "analysis/timeline/track.h"

#include <stdio.h>

static u32 function_named(struct canvas *canvas, const char *name)
{
	name = intern_string(&canvas->strings, name);
	FOR_EACH (function, &canvas->functions)
		if (function->name == name)
			return function - canvas->functions.items;
	return add_function(canvas, (struct function){ name });
}

int main(void)
{
	AUTO(canvas_free) struct canvas canvas = { 0 };
	AUTO(track_free) struct track track = { { &canvas } };
	canvas_init(&canvas);
	for (char line[4096], *name; fgets(name = line, sizeof(line), stdin);) {
		u64 numbers[6];
		for (size_t i = 0; i < COUNT_OF(numbers); i++)
			numbers[i] = strtoull(name, &name, 0);
		name[strcspn(name, "\n")] = '\0';
		struct step step = { numbers[0], numbers[4],  { 0 },	       function_named(&canvas, name + 1),
				     MOVE_GAP,	 !numbers[5], numbers[4] >> 63 };
		if (numbers[1] != UINT64_MAX)
			classify_branch(
				&step,
				&(struct pt_event){ .from = numbers[2], .flags = numbers[1], .size = numbers[3] },
				numbers[2] >> 63);
		track_add(&track, &step);
	}
	track_finish(&track);
	FOR_EACH (slice, &canvas.slices)
		printf("%" PRIu64 " %" PRIu64 " %u %s\n", slice->start, slice->end, slice->flags,
		       canvas.functions.items[slice->function].name);
	return 0;
}
