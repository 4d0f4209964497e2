#include "harness.h"

#include "analysis/findings.h"
#include "base/file.h"
#include "output/script/script.h"

#include <stdio.h>
#include <sys/mman.h>

void put_pipe_start(struct buffer *out, struct perf_event_attr attr)
{
	attr.size = sizeof(attr);
	put_string(out, "PERFILE2");
	PUT(out, u64, 16);
	PUT(out, struct record_header, PERFSIFT_ATTR, 0, RECORD_HEADER_SIZE + sizeof(attr));
	put_bytes(out, &attr, sizeof(attr));
}

const char *as_file(const u8 *data, size_t size)
{
	static char path[32];
	static int fd;
	if (!fd)
		fd = memfd_create("input", 0);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	if (ftruncate(fd, 0) != 0 || pwrite(fd, data, size, 0) != (ssize_t)size)
		abort();
	return path;
}

void run_on(const char *path, enum record_order order,
	    struct error *(*command)(struct sink *sink, struct session *session))
{
	struct session_options options = { path, order, .keeps_records_as_stored = order != ORDER_CAUSAL,
					   .threads = 1 };
	/* An empty list of kernel symbols, so that no run waits for the real one. */
	options.search.kallsyms = "/dev/null";
	error_free(parse_itrace("bxwpe", &options.itrace));
	AUTO(session_close) struct session *session = NULL;
	AUTO(sink_close) struct sink sink = { 0 };
	AUTO(findings_free) struct findings findings = { 0 };
	struct error *error = session_open(&options, &session);
	if (!error)
		error = sink_open(&sink, "/dev/null");
	if (!error)
		error = command(&sink, session);
	if (!error)
		gather_findings(session, &findings);
	error_free(error);
}

struct error *run_script(struct sink *sink, struct session *session)
{
	struct script_options options = { default_script_fields() };
	for (size_t kind = 0; kind < EVENT_KINDS; kind++)
		options.fields.kinds[kind].shown = UINT64_MAX;
	for (size_t type = 0; type < COUNT_OF(kernel_record_types); type++)
		options.shown_records[type] = record_type_of(type);
	put_script_header(&sink->buffer, session->recording, true);
	return write_script(sink, session, &options);
}
