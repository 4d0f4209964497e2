/* Prints each sample's thread and stack on a line. Usage: print_stacks RECORDING [SYMFS] */
#include <inttypes.h>
#include <perfsift/perfsift.h>
#include <stdio.h>

static void print_samples(struct perfsift_reader *reader)
{
	for (const struct perfsift_record *sample; (sample = perfsift_next_sample(reader));) {
		printf("%s", perfsift_thread_name(reader));
		for (size_t i = perfsift_stack_depth(reader); i--;)
			printf(";%s", perfsift_stack_frame(reader, i)->label);
		printf(" %" PRIu64 "\n", sample->sample.period);
	}
	for (size_t i = 0; perfsift_warning(reader, i); i++)
		fprintf(stderr, "%s\n", perfsift_warning(reader, i));
	if (perfsift_damage(reader))
		fprintf(stderr, "%s\n", perfsift_damage(reader));
}

int main(int argc, char **argv)
{
	struct perfsift_options options = { .size = sizeof(options), .symfs = argc > 2 ? argv[2] : NULL };
	struct perfsift_reader *reader;
	struct perfsift_error *error = perfsift_open(argc > 1 ? argv[1] : "perf.data", &options, &reader);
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
