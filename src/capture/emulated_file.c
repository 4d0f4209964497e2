#include "capture/emulated_file.h"

#include "binary/elf_file.h"
#include "format/recording.h"

#include <linux/hw_breakpoint.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

/* The bits of the event's config are those of the processor's control register. The type can be any free one. */
enum {
	PT_TYPE = 8,
	CONFIG_PT = 1,
	CONFIG_CYC = 1 << 1,
	CONFIG_MTC = 1 << 9,
	CONFIG_TSC = 1 << 10,
	CONFIG_NORETCOMP = 1 << 11,
	CONFIG_BRANCH = 1 << 13,
	MTC_PERIOD_SHIFT = 14
};

static struct written_event main_event(const struct channel *channel)
{
	const struct encoding *encoding = &channel->encoding;
	if (channel->branch_period)
		return (struct written_event){ "cycles:u",
					       { .type = PERF_TYPE_HARDWARE,
						 .config = PERF_COUNT_HW_CPU_CYCLES,
						 .sample_period = channel->branch_period,
						 .sample_type = PERF_SAMPLE_PERIOD | PERF_SAMPLE_BRANCH_STACK,
						 .branch_sample_type =
							 PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_ANY } };
	u64 config = CONFIG_PT | CONFIG_TSC | CONFIG_BRANCH | (encoding->has_cyc ? CONFIG_CYC : 0) |
		     (encoding->has_mtc ? CONFIG_MTC : 0) | (encoding->compresses_returns ? 0 : CONFIG_NORETCOMP) |
		     encoding->mtc_shift << MTC_PERIOD_SHIFT;
	return (struct written_event){ "intel_pt//u", { .type = PT_TYPE, .config = config, .sample_period = 1 } };
}

struct error *open_emulated_file(struct writer *writer, const struct channel *channel, const char *arch,
				 bool has_trigger, const char *path)
{
	*writer = (struct writer){ .arch = arch,
				   .cpu = EMULATED_CPU,
				   .cpu_id = channel->branch_period ? NULL : "GenuineIntel,6,106,6" };
	vector_push(&writer->events, main_event(channel));
	if (has_trigger)
		vector_push(&writer->events,
			    (struct written_event){
				    "trigger",
				    { .type = PERF_TYPE_BREAKPOINT, .bp_type = HW_BREAKPOINT_X, .sample_period = 1 } });
	TRY(writer_open(writer, path));
	u64 info[1 + INFO_COUNT] = {
		AUXTRACE_INTEL_PT,
		[1 + INFO_PMU_TYPE] = PT_TYPE,
		[1 + INFO_TIME_MULTIPLIER] = 1,
		[1 + INFO_HAS_TIME_ZERO] = 1,
		[1 + INFO_TSC] = CONFIG_TSC,
		[1 + INFO_NO_RETURN_COMPRESSION] = CONFIG_NORETCOMP,
		[1 + INFO_IS_SNAPSHOT] = channel->overwrites,
		[1 + INFO_MTC] = CONFIG_MTC,
		[1 + INFO_MTC_PERIOD] = 15 << MTC_PERIOD_SHIFT,
		[1 + INFO_TSC_TICKS] = TSC_PER_CRYSTAL,
		[1 + INFO_CRYSTAL_TICKS] = 1,
		[1 + INFO_CYC] = CONFIG_CYC,
		[1 + INFO_BASE_RATIO] = BUS_RATIO,
	};
	if (!channel->branch_period)
		write_record(writer, PERFSIFT_AUXTRACE_INFO, 0, info, sizeof(info), NULL);
	return NULL;
}

/* QEMU does not map code as executable, so it has run together with the data around it. */
void write_emulated_mapping(struct writer *writer, struct origin origin, const struct message *message)
{
	struct perfsift_mmap whole = { .start = message->start,
				       .size = message->end - message->start,
				       .file_offset = message->offset,
				       .prot = PROT_READ | PROT_EXEC,
				       .flags = MAP_PRIVATE,
				       .path = message->text[0] == '/' ? message->text : "//anon" };
	struct elf_file *file = elf_file_open(message->text);
	if (!file) {
		write_mmap(writer, origin, &whole);
		return;
	}
	whole.build_id = file->build_id;
	whole.inode = file->inode.status.st_ino;
	whole.generation = file->inode.generation;
	whole.device_major = major(file->inode.status.st_dev);
	whole.device_minor = minor(file->inode.status.st_dev);
	FOR_EACH (segment, &file->segments) {
		struct perfsift_mmap part = whole;
		u64 end = MIN(round_up(segment->p_offset + segment->p_filesz, KIB(4)), whole.file_offset + whole.size);
		part.file_offset = MAX(segment->p_offset & -KIB(4), whole.file_offset);
		part.start += part.file_offset - whole.file_offset;
		part.size = end - part.file_offset;
		if (segment->p_flags & PF_X && part.file_offset < end)
			write_mmap(writer, origin, &part);
	}
	elf_file_close(file);
}
