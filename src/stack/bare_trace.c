#include "stack/bare_trace.h"

#include "base/text.h"
#include "binary/elf_file.h"

#include <fcntl.h>

void describe_bare_trace(struct session *session)
{
	struct recording *recording = session->recording;
	recording->name = equal(session->options.path, "-") ? "standard input" : session->options.path;
	session->reader.scan.recording = recording;
	events_init(&recording->events, false);
	struct perfsift_attr attr = { .type = PERF_TYPE_MAX, .flags = BIT(ATTR_EXCLUDE_KERNEL) };
	struct event *event = events_add(&recording->events, &attr, (perfsift_words){ 0 });
	event_rename(&recording->events, event, "intel_pt");
	/* Nothing says how fast the clocks are, so a tick of the TSC stands for a nanosecond. */
	recording->pt = (struct pt_settings){ event, .is_timed = true, .has_branches = true, .time_multiplier = 1 };
}

/* An ELF file's first segment goes to the address, or else where it was linked for. */
static void map_elf(struct session *session, const struct given_image *image, const struct elf_file *file)
{
	struct binary *binary = catalog_given_file(&session->catalog, image->path, &given_program_kind);
	u64 slide = image->has_address ? image->address - (file->segments.items->p_vaddr & -KIB(4)) : 0;
	FOR_EACH (segment, &file->segments) {
		u64 start = segment->p_vaddr + slide;
		machine_map(&session->machine, 0,
			    (struct mapping){ start, range_end(start, segment->p_filesz), start - segment->p_offset,
					      binary });
	}
}

static struct error *map_image(struct session *session, const struct given_image *image)
{
	struct stat status;
	if (stat(image->path, &status) != 0 || access(image->path, R_OK) != 0)
		return error_new("--image: %s: %m", image->path);
	struct elf_file *file = elf_file_open(image->path);
	bool is_elf = file && file->segments.count;
	if (is_elf)
		map_elf(session, image, file);
	elf_file_close(file);
	if (!is_elf && !image->has_address)
		return error_usage("--image: %s is not an ELF program, so it needs an address, as in %s@0x400000",
				   image->path, image->path);
	if (!is_elf)
		machine_map(&session->machine, 0,
			    (struct mapping){ image->address, range_end(image->address, status.st_size), image->address,
					      catalog_given_file(&session->catalog, image->path, &image_kind) });
	return NULL;
}

struct error *load_bare_trace(struct session *session)
{
	struct trace *trace = &session->synthesizer->trace;
	const char *path = session->options.path;
	AUTO_CLOSE int fd =
		equal(path, "-") ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
	struct stat status;
	if (fd < 0 || fstat(fd, &status) != 0)
		return error_from_errno(session->recording->name);
	u8 bytes[KIB(64)];
	for (ssize_t size; !S_ISREG(status.st_mode) && (size = read_fully(fd, bytes, sizeof(bytes)));) {
		if (size < 0)
			return error_from_errno(session->recording->name);
		spool_add(&trace->spool, bytes, size);
	}
	if (S_ISREG(status.st_mode))
		SWAP(trace->fd, fd);
	trace_add_bare(trace, S_ISREG(status.st_mode) ? (u64)status.st_size : spool_size(&trace->spool));
	FOR_EACH (image, &session->options.images)
		TRY(map_image(session, image));
	return NULL;
}
