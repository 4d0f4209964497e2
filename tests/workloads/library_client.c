/* Uses the parts of the public API that the examples do not, and prints what it finds. Usage: MODE RECORDING */
#include <inttypes.h>
#include <perfsift/perfsift.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct perfsift_reader *open_or_exit(const char *path, const struct perfsift_options *options)
{
	struct perfsift_reader *reader;
	struct perfsift_error *error = perfsift_open(path, options, &reader);
	if (!error)
		return reader;
	puts(perfsift_error_message(error));
	perfsift_error_free(error);
	exit(1);
}

static void print_fields(struct perfsift_reader *reader)
{
	const struct perfsift_record *sample = perfsift_next_sample(reader);
	perfsift_bytes path = perfsift_field_bytes(sample, perfsift_find_field(sample->event, "path"));
	printf("%.*s %" PRId64 " %" PRIu64 " %d\n", (int)path.count, (const char *)path.items,
	       (int64_t)perfsift_field_integer(sample, perfsift_find_field(sample->event, "prio"), 0),
	       perfsift_field_integer(sample, perfsift_find_field(sample->event, "ports"), 1),
	       perfsift_find_field(sample->event, "absent") == NULL);
}

static void print_frames(struct perfsift_reader *reader)
{
	for (const struct perfsift_record *sample; (sample = perfsift_next_sample(reader));) {
		const struct perfsift_frame *frame = perfsift_resolve(reader, sample->sample.ip);
		if (frame->function)
			printf("%s+%" PRIu64 " %s %" PRIx64 "\n", frame->function, frame->function_offset,
			       frame->binary, frame->binary_offset);
		else
			puts(frame->why_unknown);
	}
	printf("%zu %d\n", perfsift_stack_depth(reader), perfsift_next_sample(reader) == NULL);
}

/* Reads the recording whole, and then abandons it half way. */
static void *count_samples(void *path)
{
	size_t count = 0;
	struct perfsift_reader *reader = open_or_exit(path, NULL);
	while (perfsift_next_sample(reader))
		count += perfsift_sample_frame(reader)->label != NULL;
	perfsift_close(reader);
	reader = open_or_exit(path, NULL);
	for (size_t i = 0; i < count / 2; i++)
		perfsift_next_record(reader);
	perfsift_close(reader);
	printf("%zu\n", count);
	return NULL;
}

int main(int argc, char **argv)
{
	struct {
		struct perfsift_options options;
		int from_the_future;
	} longer;
	memset(&longer, 0, sizeof(longer));
	longer.options.size = sizeof(longer);
	longer.options.order = strcmp(argv[1], "unordered") == 0 ? PERFSIFT_FILE_ORDER : PERFSIFT_TIME_ORDER;
	longer.from_the_future = strcmp(argv[1], "future") == 0;
	struct perfsift_reader *reader = open_or_exit(argv[argc - 1], &longer.options);
	if (strcmp(argv[1], "fields") == 0) {
		print_fields(reader);
	} else if (strcmp(argv[1], "threads") == 0) {
		pthread_t thread;
		pthread_create(&thread, NULL, count_samples, argv[2]);
		count_samples(argv[2]);
		pthread_join(thread, NULL);
	} else {
		print_frames(reader);
	}
	perfsift_close(reader);
	return 0;
}
