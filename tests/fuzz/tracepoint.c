/* A tracepoint's format, a NUL, and a sample's raw data; printed as `script` prints it. */
#include "harness.h"

enum { TRACEPOINT_ID = 1 };

static void put_tracing_data(struct buffer *out, const char *format, size_t size)
{
	static const char start[] = "\027\010\104tracing0.6\0\0\010\0\020\0\0"
				    "header_page\0\0\0\0\0\0\0\0\0"
				    "header_event\0\0\0\0\0\0\0\0\0"
				    "\0\0\0\0\1\0\0\0system\0\1\0\0\0";
	PUT(out, struct record_header, PERFSIFT_TRACING_DATA, 0, 12);
	PUT(out, u32, sizeof(start) - 1 + sizeof(u64) + size + sizeof(u64));
	put_bytes(out, start, sizeof(start) - 1);
	PUT(out, u64, size);
	put_bytes(out, format, size);
	PUT(out, u64, 0);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	size_t format_size = strnlen((const char *)data, size), raw_size = MIN(size - MIN(format_size + 1, size), 1000);
	AUTO(buffer_free) struct buffer file = { 0 };
	put_pipe_start(&file, (struct perf_event_attr){ PERF_TYPE_TRACEPOINT, .config = TRACEPOINT_ID,
							.sample_type = PERF_SAMPLE_RAW });
	put_tracing_data(&file, (const char *)data, format_size);
	PUT(&file, struct record_header, PERFSIFT_SAMPLE, 0, RECORD_HEADER_SIZE + sizeof(u32) + raw_size);
	PUT(&file, u32, raw_size);
	put_bytes(&file, data + size - raw_size, raw_size);
	run_on(as_file((const u8 *)file.bytes, file.size), ORDER_CAUSAL, run_script);
	return 0;
}
