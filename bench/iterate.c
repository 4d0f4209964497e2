/* Takes every sample through the public API, and prints how many there were. Usage: iterate file|time|names|stacks FILE
 */
#include <inttypes.h>
#include <perfsift/perfsift.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	bool wants_names = strcmp(argv[1], "names") == 0, wants_stacks = strcmp(argv[1], "stacks") == 0;
	struct perfsift_options options = { .size = sizeof(options),
					    .order = strcmp(argv[1], "file") == 0 ? PERFSIFT_FILE_ORDER :
										    PERFSIFT_TIME_ORDER };
	struct perfsift_reader *reader;
	if (perfsift_open(argv[2], &options, &reader))
		return 1;
	uint64_t samples = 0, sum = 0;
	for (const struct perfsift_record *record; (record = perfsift_next_sample(reader)); samples++) {
		sum += record->sample.ip + record->sample.period + record->time + record->tid;
		if (wants_names)
			sum += *perfsift_sample_frame(reader)->label;
		for (size_t i = 0; wants_stacks && i < perfsift_stack_depth(reader); i++)
			sum += *perfsift_stack_frame(reader, i)->label;
	}
	printf("%" PRIu64 " %" PRIx64 "\n", samples, sum);
	perfsift_close(reader);
	return 0;
}
