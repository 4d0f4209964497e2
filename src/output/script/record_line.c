/* The lines of --show-task-events and its kin. */
#include "base/text.h"
#include "output/escape.h"
#include "output/script/printer.h"

#include <sys/mman.h>

static void put_mmap(struct buffer *out, const struct perfsift_record *record)
{
	const struct perfsift_mmap *mmap = &record->mmap;
	put_format(out, " %d/%d: [%#" PRIx64 "(%#" PRIx64 ") @ %#" PRIx64, mmap->pid, mmap->tid, mmap->start,
		   mmap->size, mmap->file_offset);
	if (record->type == PERFSIFT_MMAP) {
		put_format(out, "]: %c ", mmap->prot & PROT_EXEC ? 'x' : 'r');
	} else {
		if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
			put_string(out, " <");
			put_hex_bytes(out, mmap->build_id.bytes, mmap->build_id.size);
			put_char(out, '>');
		} else {
			put_format(out, " %02x:%02x %" PRIu64 " %" PRIu64, mmap->device_major, mmap->device_minor,
				   mmap->inode, mmap->generation);
		}
		put_format(out, "]: %c%c%c%c ", mmap->prot & PROT_READ ? 'r' : '-', mmap->prot & PROT_WRITE ? 'w' : '-',
			   mmap->prot & PROT_EXEC ? 'x' : '-', mmap->flags & MAP_SHARED ? 's' : 'p');
	}
	put_printable(out, mmap->path);
}

static void put_comm(struct buffer *out, const struct perfsift_record *record)
{
	put_string(out, record->misc & PERF_RECORD_MISC_COMM_EXEC ? " exec: " : ": ");
	put_printable(out, record->comm.name);
	put_format(out, ":%d/%d", record->comm.pid, record->comm.tid);
}

static void put_switch(struct buffer *out, const struct perfsift_record *record)
{
	bool is_out = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
	put_format(out, " %-11s",
		   !is_out					      ? "IN" :
		   record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? "OUT preempt" :
									"OUT");
	if (record->type == PERFSIFT_SWITCH_CPU_WIDE)
		put_format(out, "  %s pid/tid: %5d/%-5d", is_out ? "next" : "prev", record->thread.pid,
			   record->thread.tid);
}

static void put_namespaces(struct buffer *out, const struct perfsift_namespaces *namespaces)
{
	static const char *const names[] = { "net", "uts", "ipc", "pid", "user", "mnt", "cgroup" };
	put_format(out, " %d/%d - nr_namespaces: %zu\n\t\t[", namespaces->pid, namespaces->tid,
		   namespaces->links.count);
	for (size_t i = 0; i < namespaces->links.count; i++)
		put_format(out, "%s%s%zu/%s: %" PRIu64 "/%#" PRIx64, i ? ", " : "", i && i % 4 == 0 ? "\n\t\t " : "", i,
			   i < COUNT_OF(names) ? names[i] : "UNKNOWN", namespaces->links.items[i].device,
			   namespaces->links.items[i].inode);
	put_char(out, ']');
}

static void put_poked_bytes(struct buffer *out, const char *label, perfsift_bytes bytes)
{
	for (size_t i = 0; i < bytes.count; i++) {
		if (i % 16 == 0)
			put_format(out, "\n            %s bytes:", label);
		put_format(out, " %02x", bytes.items[i]);
	}
}

static void put_text_poke(struct printer *printer, const struct perfsift_text_poke *poke)
{
	struct buffer *out = &printer->out;
	put_format(out, " %" PRIx64 " ", poke->address);
	struct place place = place_of(printer, (struct call){ poke->address, PERF_RECORD_MISC_KERNEL, CALL_EXACT });
	if (place.text->has_name)
		put_symbol(printer, &place, true);
	put_format(out, " old len %zu new len %zu", poke->old_bytes.count, poke->new_bytes.count);
	put_poked_bytes(out, "Old", poke->old_bytes);
	put_poked_bytes(out, "New", poke->new_bytes);
}

static void put_body(struct printer *printer, const struct perfsift_record *record)
{
	struct buffer *out = &printer->out;
	const struct perfsift_task *task = &record->task;
	switch (record->type) {
	case PERFSIFT_MMAP:
	case PERFSIFT_MMAP2:
		put_mmap(out, record);
		break;
	case PERFSIFT_COMM:
		put_comm(out, record);
		break;
	case PERFSIFT_FORK:
	case PERFSIFT_EXIT:
		put_format(out, "(%d:%d):(%d:%d)", task->pid, task->tid, task->parent_pid, task->parent_tid);
		break;
	case PERFSIFT_SWITCH:
	case PERFSIFT_SWITCH_CPU_WIDE:
		put_switch(out, record);
		break;
	case PERFSIFT_NAMESPACES:
		put_namespaces(out, &record->namespaces);
		break;
	case PERFSIFT_CGROUP:
		put_format(out, " cgroup: %" PRIu64 " ", record->cgroup.id);
		put_printable(out, record->cgroup.path);
		break;
	case PERFSIFT_LOST:
		put_format(out, " lost %" PRIu64, record->lost.count);
		break;
	case PERFSIFT_KSYMBOL:
		put_format(out, " addr %" PRIx64 " len %u type %u flags 0x%x name ", record->ksymbol.address,
			   record->ksymbol.size, record->ksymbol.type, record->ksymbol.flags);
		put_printable(out, record->ksymbol.name);
		break;
	case PERFSIFT_BPF_EVENT:
		put_format(out, " type %u, flags %u, id %u", record->bpf_event.type, record->bpf_event.flags,
			   record->bpf_event.id);
		break;
	case PERFSIFT_TEXT_POKE:
		put_text_poke(printer, &record->text_poke);
		break;
	default:
		break;
	}
}

/* The thread that the record is about, which need not be the one that caused it. */
static struct perfsift_thread_id subject_of(const struct perfsift_record *record)
{
	switch (record->type) {
	case PERFSIFT_MMAP:
	case PERFSIFT_MMAP2:
		return (struct perfsift_thread_id){ record->mmap.pid, record->mmap.tid };
	case PERFSIFT_COMM:
		return (struct perfsift_thread_id){ record->comm.pid, record->comm.tid };
	case PERFSIFT_FORK:
	case PERFSIFT_EXIT:
		return (struct perfsift_thread_id){ record->task.pid, record->task.tid };
	case PERFSIFT_NAMESPACES:
		return (struct perfsift_thread_id){ record->namespaces.pid, record->namespaces.tid };
	default:
		return (struct perfsift_thread_id){ record->pid, record->tid };
	}
}

void put_record_line(struct printer *printer)
{
	struct worker *worker = printer->worker;
	struct perfsift_record record = *worker->record;
	struct perfsift_thread_id subject = subject_of(&record);
	if (record.event && !attr_has(&record.event->attr, ATTR_SAMPLE_ID_ALL)) {
		record.pid = subject.pid;
		record.tid = subject.tid;
		record.cpu = 0;
		record.time = record.type == PERFSIFT_FORK || record.type == PERFSIFT_EXIT ? record.task.time : 0;
	}
	if (record.cpu >= 0 && !passes_intervals(&worker->session->options.filter.cpus, record.cpu))
		return;
	worker->view = view_at(&worker->viewer, subject.pid, subject.tid, worker->at);
	if (record.event)
		put_line_start(printer, &record, worker->view);
	put_format(&printer->out, "PERF_RECORD_%s", record_type_of(record.type)->name);
	put_body(printer, &record);
	put_char(&printer->out, '\n');
}
