/* Prints where in the source each sample was taken, innermost function first. Usage: print_lines RECORDING */
#include <inttypes.h>
#include <perfsift/perfsift.h>
#include <stdio.h>

static void print_samples(struct perfsift_reader *reader)
{
	while (perfsift_next_sample(reader) && perfsift_sample_frame(reader)) {
		const struct perfsift_source *source;
		for (size_t level = 0; (source = perfsift_frame_source(reader, level)); level++)
			printf("%s %s:%" PRIu32 "%s", source->function, source->file ? source->file : "??",
			       source->line, source->is_inlined ? " in " : "\n");
	}
}

int main(int argc, char **argv)
{
	struct perfsift_reader *reader;
	struct perfsift_error *error = perfsift_open(argc > 1 ? argv[1] : "perf.data", NULL, &reader);
	if (!error) {
		print_samples(reader);
		error = perfsift_take_error(reader);
		perfsift_close(reader);
	}
	int status = error != NULL;
	if (error)
		fprintf(stderr, "%s\n", perfsift_error_message(error));
	perfsift_error_free(error);
	return status;
}
