/* Intel PT packets, decoded over a piece of code that has every kind of branch. The first byte says what to make. */
#include "harness.h"

#include "analysis/timeline/timeline.h"
#include "base/file.h"
#include "output/script/script.h"
#include "output/timeline/timeline_file.h"

#include <stdio.h>
#include <sys/mman.h>

static const char *code_path(void)
{
	/* call, call *rax, syscall, jnz back, jmp *rbx, ret, sysret, iret, int, jmp over, jmp to itself, jz, nops, ret
	 */
	static const char code[] =
		"\xe8\x08\0\0\0\xff\xd0\x0f\x05\x75\xf5\xff\xe3\x74\x01\xc3\x48\x0f\x07\x48\xcf\xcd\x80"
		"\xeb\x02\xeb\xfe\x74\xe3\x90\x90\xc3";
	static char path[32];
	if (!*path) {
		int fd = memfd_create("code", 0);
		write_all(fd, code, sizeof(code));
		snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	}
	return path;
}

static struct error *write_timeline(struct sink *sink, struct session *session, struct timeline_options options)
{
	AUTO(timeline_file_close) struct timeline_file file = { 0 };
	AUTO(timeline_free) struct timeline timeline = { options, timeline_file_open(&file, sink, 1) };
	timeline_init(&timeline);
	TRY(timeline_add(&timeline, session));
	TRY(timeline_finish(&timeline));
	timeline_file_finish(&file, &timeline);
	return NULL;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static const char *const requests[] = { "bxwpe", "i3ig4l4e", "i5tcr", NULL, NULL };
	if (!size)
		return 0;
	const char *request = requests[*data % COUNT_OF(requests)];
	struct given_image images[] = { { code_path(), 0x1000, true }, { code_path(), 0xffffffff81000000, true } };
	struct session_options options = { as_file(data + 1, size - 1), ORDER_CAUSAL, .threads = 1,
					   .is_bare_trace = true, .images = { images, COUNT_OF(images) } };
	struct timeline_options timeline = { .shows_inlined = *data & 1 };
	request ? error_free(parse_itrace(request, &options.itrace)) :
		  timeline_ask_for_trace(&timeline, &options.itrace);
	AUTO(session_close) struct session *session = NULL;
	AUTO(sink_close) struct sink sink = { 0 };
	if (session_open(&options, &session) || sink_open(&sink, "/dev/null"))
		abort();
	/* A bare trace has no kernel and no crystal, but a recorded one may. */
	session->recording->pt.tsc_ticks = session->recording->pt.base_ratio = 24;
	session->recording->pt.crystal_ticks = *data >> 6;
	session->recording->pt.mtc_shift = *data >> 2 & 15;
	session->synthesizer->trace.is_bare = *data & 2;
	error_free(request ? run_script(&sink, session) : write_timeline(&sink, session, timeline));
	session->synthesizer->trace.is_bare = true;
	return 0;
}
