/* The input as a program: samples all over its start are named, given lines, unwound and made into profiles. */
#include "harness.h"

#include "output/pgo/profiles.h"

#include <stdio.h>
#include <sys/mman.h>

enum { BASE = 0x10000, STACK = 0x70000, SAMPLED_SIZE = 1024, STACK_WORDS = 16 };
/* perf's numbers on x86-64. */
#define FRAME_STACK_AND_IP (BIT(6) | BIT(7) | BIT(8))

struct mapping_record {
	struct record_header header;
	u64 ids, start, size, offset;
	char path[32];
};

struct sample_record {
	struct record_header header;
	u64 ip, ids, chain_size, abi, registers[3], capacity, stack[STACK_WORDS], stack_size;
};

static void put_sample(struct buffer *out, u64 ip)
{
	struct sample_record sample = { { PERFSIFT_SAMPLE, PERF_RECORD_MISC_USER, sizeof(sample) },
					ip,
					.abi = PERF_SAMPLE_REGS_ABI_64,
					.registers = { STACK + 16, STACK, ip },
					sizeof(sample.stack),
					.stack_size = sizeof(sample.stack) };
	for (u64 i = 0; i < STACK_WORDS; i++)
		sample.stack[i] = ip + i * 9;
	put_bytes(out, &sample, sizeof(sample));
}

static struct error *make_profiles(const char *path)
{
	AUTO(targets_free) struct targets targets = { 0 };
	TRY(add_target(&targets, path));
	for (u64 address = 1; address < 2 * SAMPLED_SIZE; address += 3)
		tally(&targets.all.items->counts.leaps,
		      ((struct leap){ address / 2, address, address + address % 50, 1 }));
	AUTO(outline_free) struct outline outline = { targets.all.items };
	TRY(outline_read(&outline));
	AUTO(edges_free) struct edges edges = { 0 };
	find_edges(&outline, false, &edges);
	AUTO(source_profile_free) struct source_profile profile = { 0 };
	return build_source_profile(&outline, false, &profile);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	AUTO_CLOSE int program = memfd_create("program", 0);
	write_all(program, data, size);
	struct mapping_record mapping = { { PERFSIFT_MMAP, PERF_RECORD_MISC_USER, sizeof(mapping) }, 0, BASE, size };
	snprintf(mapping.path, sizeof(mapping.path), "/proc/self/fd/%d", program);
	AUTO(buffer_free) struct buffer file = { 0 };
	put_pipe_start(&file, (struct perf_event_attr){ PERF_TYPE_SOFTWARE, .sample_regs_user = FRAME_STACK_AND_IP,
							.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID |
								       PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER |
								       PERF_SAMPLE_STACK_USER });
	put_bytes(&file, &mapping, sizeof(mapping));
	for (u64 offset = 0; offset < SAMPLED_SIZE; offset += 7)
		put_sample(&file, BASE + offset);
	run_on(as_file((const u8 *)file.bytes, file.size), ORDER_CAUSAL, run_script);
	error_free(make_profiles(mapping.path));
	return 0;
}
