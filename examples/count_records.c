/* Prints a recording's machine and events, and how many records of each type it has. */
#include <perfsift/perfsift.h>
#include <stdio.h>

static int fail(struct perfsift_error *error)
{
	fprintf(stderr, "%s\n", perfsift_error_message(error));
	perfsift_error_free(error);
	return 1;
}

int main(int argc, char **argv)
{
	struct perfsift_options options = { .size = sizeof(options), .order = PERFSIFT_FILE_ORDER };
	struct perfsift_reader *reader;
	struct perfsift_error *error = perfsift_open(argc > 1 ? argv[1] : "perf.data", &options, &reader);
	if (error)
		return fail(error);

	const struct perfsift_metadata *metadata = perfsift_metadata(reader);
	printf("host %s, %u CPUs\n", metadata->hostname ? metadata->hostname : "unknown", metadata->cpus_online);
	for (size_t i = 0; i < perfsift_event_count(reader); i++)
		printf("event %s\n", perfsift_event(reader, i)->name);

	size_t counts[128] = { 0 };
	for (const struct perfsift_record *record; (record = perfsift_next_record(reader));)
		if (record->type < 128)
			counts[record->type]++;
	for (uint32_t type = 0; type < 128; type++)
		if (counts[type] && perfsift_record_type_name(type))
			printf("%s %zu\n", perfsift_record_type_name(type), counts[type]);

	if (perfsift_damage(reader))
		fprintf(stderr, "%s\n", perfsift_damage(reader));
	error = perfsift_take_error(reader);
	perfsift_close(reader);
	return error ? fail(error) : 0;
}
