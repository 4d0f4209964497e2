#include "capture/breakpoint.h"

#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

enum { RING_PAGES = 2 };

/* Those of the first two arguments. x86-64 numbers the second before the first, as is known where hits are read. */
#ifdef __x86_64__
#define ARGUMENT_REGISTERS (BIT(4) | BIT(5))
#define BREAKPOINT_SIZE sizeof(long)
#else
#define ARGUMENT_REGISTERS (BIT(0) | BIT(1))
#define BREAKPOINT_SIZE HW_BREAKPOINT_LEN_4
#endif

struct hit {
	struct perf_event_header header;
	struct origin origin;
	u64 registers[3]; /* after the word that says their kind */
};

static size_t ring_size(void)
{
	return (size_t)(1 + RING_PAGES) * getpagesize();
}

static struct perf_event_attr attr_at(u64 address, bool is_inherited)
{
	return (struct perf_event_attr){
		.type = PERF_TYPE_BREAKPOINT,
		.size = sizeof(struct perf_event_attr),
		.bp_type = HW_BREAKPOINT_X,
		.bp_addr = address,
		.bp_len = BREAKPOINT_SIZE,
		.sample_period = 1,
		.wakeup_events = 1,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER,
		.sample_regs_user = ARGUMENT_REGISTERS,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.inherit = is_inherited,
		.remove_on_exec = 1,
	};
}

static bool map_ring(struct breakpoint *breakpoint, int fd)
{
	void *ring = mmap(NULL, ring_size(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (ring != MAP_FAILED)
		vector_push(&breakpoint->rings, ring);
	return ring != MAP_FAILED;
}

/* Threads share a ring on each CPU. One that ended meanwhile, or a CPU that is offline, is no failure. */
static bool watch_threads(struct breakpoint *breakpoint, const u32_vector *tids, int cpu)
{
	struct perf_event_attr attr = attr_at(breakpoint->address, cpu >= 0);
	int first = -1;
	FOR_EACH (tid, tids) {
		int fd = (int)syscall(SYS_perf_event_open, &attr, *tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
		if (fd < 0 && (errno == ESRCH || (errno == ENODEV && cpu > 0)))
			continue;
		if (fd < 0)
			return false;
		vector_push(&breakpoint->fds, fd);
		if (first >= 0 ? ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, first) != 0 : !map_ring(breakpoint, first = fd))
			return false;
		epoll_ctl(breakpoint->poll_fd, EPOLL_CTL_ADD, fd, &(struct epoll_event){ EPOLLIN | EPOLLET });
	}
	return true;
}

static void list_threads(int pid, u32_vector *tids)
{
	AUTO_FREE char *path = format_string("/proc/%d/task", pid);
	DIR *directory = opendir(path);
	for (const struct dirent *entry; directory && (entry = readdir(directory));)
		if (entry->d_name[0] != '.')
			vector_push(tids, strtoul(entry->d_name, NULL, 10));
	if (directory)
		closedir(directory);
}

static struct error *watch(struct breakpoint *breakpoint, int pid, bool is_multi_thread)
{
	AUTO_FREE u32_vector tids = { 0 };
	is_multi_thread ? list_threads(pid, &tids) : vector_push(&tids, pid);
	breakpoint->poll_fd = epoll_create1(EPOLL_CLOEXEC);
	/* An event that new threads inherit can have a ring only if it is bound to a CPU. */
	for (int cpu = is_multi_thread ? 0 : -1; cpu < (is_multi_thread ? sysconf(_SC_NPROCESSORS_CONF) : 0); cpu++)
		if (!watch_threads(breakpoint, &tids, cpu))
			return error_new("cannot set a hardware breakpoint for the trigger: %m; %s",
					 errno == EACCES || errno == EPERM ?
						 "run `sudo sysctl kernel.perf_event_paranoid=1`" :
					 errno == EMFILE ? "raise `ulimit -n`" :
					 errno == ENOSPC ? "all are in use, as by a debugger" :
							   "it needs Linux 5.13, and run --emulate needs none");
	return NULL;
}

struct error *breakpoint_set(struct breakpoint *breakpoint, const struct request *request, struct trigger *trigger,
			     int pid, const char *path)
{
	TRY(trigger_find_in_process(trigger, pid, &breakpoint->address, &breakpoint->place));
	TRY(watch(breakpoint, pid, request->is_multi_thread));
	struct writer *writer = &breakpoint->writer;
	writer->arch = HOST_ARCH;
	vector_push(&writer->events, (struct written_event){ "trigger", attr_at(breakpoint->address, false) });
	return writer_open(writer, path);
}

static void add_hit(struct breakpoint *breakpoint, const struct hit *hit)
{
	struct origin origin = hit->origin;
	/* It may be in a child that was forked since. */
	if (!breakpoint->hits++ || breakpoint->place.pid != origin.pid)
		write_mmap(&breakpoint->writer, origin, &breakpoint->place);
	breakpoint->place.pid = origin.pid;
	write_sample(&breakpoint->writer, 0, origin, breakpoint->address,
		     (perfsift_words){ hit->registers, COUNT_OF(hit->registers) });
}

bool breakpoint_take_hits(struct breakpoint *breakpoint, u64 most)
{
	u64 before = breakpoint->hits;
	struct epoll_event ready[64];
	if (breakpoint->rings.count)
		epoll_wait(breakpoint->poll_fd, ready, COUNT_OF(ready), 0);
	FOR_EACH (entry, &breakpoint->rings) {
		struct perf_event_mmap_page *ring = *entry;
		u64 tail = ring->data_tail;
		for (u64 head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE); tail < head;) {
			struct hit hit;
			for (size_t i = 0; i < sizeof(hit); i++)
				((u8 *)&hit)[i] = ((const u8 *)ring)[ring->data_offset + (tail + i) % ring->data_size];
			tail += hit.header.size;
			if (hit.header.type == PERF_RECORD_SAMPLE && hit.header.size == sizeof(hit) &&
			    breakpoint->hits < most)
				add_hit(breakpoint, &hit);
		}
		__atomic_store_n(&ring->data_tail, tail, __ATOMIC_RELEASE);
	}
	return breakpoint->hits > before;
}

void breakpoint_clear(struct breakpoint *breakpoint)
{
	FOR_EACH (ring, &breakpoint->rings)
		munmap(*ring, ring_size());
	FOR_EACH (fd, &breakpoint->fds)
		close(*fd);
	if (breakpoint->poll_fd > 0)
		close(breakpoint->poll_fd);
	breakpoint->poll_fd = 0;
	vector_free(&breakpoint->rings);
	vector_free(&breakpoint->fds);
}

void breakpoint_free(struct breakpoint *breakpoint)
{
	breakpoint_clear(breakpoint);
	writer_close(&breakpoint->writer);
}
