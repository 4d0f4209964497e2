#include "process/machine.h"

#include <stdio.h>

static const char *name_of_stranger(struct machine *machine, i32 tid)
{
	char name[16];
	snprintf(name, sizeof(name), ":%d", tid);
	return intern_string(&machine->names, tid ? name : "swapper");
}

static struct name_version **latest_name(struct machine *machine, i32 tid)
{
	struct name_version **latest = map_at(&machine->threads, (u32)tid);
	if (!*latest) {
		*latest = ARENA_NEW(&machine->arena, struct name_version);
		(*latest)->name = name_of_stranger(machine, tid);
		(*latest)->is_known = !tid;
	}
	return latest;
}

static struct space_version **latest_space(struct machine *machine, u64 pid)
{
	struct space_version **latest = map_at(&machine->processes, pid);
	if (!*latest)
		*latest = ARENA_NEW(&machine->arena, struct space_version);
	return latest;
}

/* `name` is NULL when it is not known. */
static void set_name(struct machine *machine, i32 tid, const char *name, struct moment at)
{
	struct name_version **latest = latest_name(machine, tid),
			    *next = ARENA_NEW(&machine->arena, struct name_version);
	next->name = name ? intern_string(&machine->names, name) : name_of_stranger(machine, tid);
	next->is_known = name;
	version_append(&(*latest)->version, &next->version, at);
	*latest = next;
}

static void set_space(struct machine *machine, u64 pid, const struct mapping *space, const struct mapping *before_exec,
		      struct moment at)
{
	struct space_version **latest = latest_space(machine, pid);
	struct space_version *next = ARENA_NEW(&machine->arena, struct space_version);
	next->space = space;
	next->before_exec = before_exec;
	version_append(&(*latest)->version, &next->version, at);
	*latest = next;
}

static void add_mapping(struct machine *machine, u64 pid, struct mapping mapping, struct moment at)
{
	const struct space_version *latest = *latest_space(machine, pid);
	set_space(machine, pid, space_map(latest->space, mapping, &machine->arena), latest->before_exec, at);
}

static void apply_kernel_mmap(struct machine *machine, const struct perfsift_record *record, struct moment at)
{
	const struct perfsift_mmap *mmap = &record->mmap;
	struct binary *binary = catalog_kernel_binary(machine->catalog, record);
	struct mapping mapping = { mmap->start, range_end(mmap->start, mmap->size), mmap->start, binary };
	if (binary->kind == &kernel_kind) {
		mapping.bias = 0;
		/* When the kernel hides its addresses, its mapping is recorded as empty. */
		if (!mmap->start && !mmap->size)
			mapping.end = UINT64_MAX;
	}
	add_mapping(machine, KERNEL_PID, mapping, at);
}

static void map_jit_code(struct machine *machine, struct jit_log *log, u64 time)
{
	for (; log->next < log->end && log->next->time <= time; log->next++) {
		const struct code_load *load = log->next;
		struct moment at = { load->time }, latest = (*latest_space(machine, log->pid))->version.since;
		add_mapping(machine, log->pid,
			    (struct mapping){ load->address, range_end(load->address, load->size),
					      load->address - load->offset, log->binary },
			    is_before(at, latest) ? latest : at);
	}
}

void machine_advance(struct machine *machine, u64 time)
{
	LOCK_SCOPE(&machine->mutex);
	size_t kept = 0;
	FOR_EACH (log, &machine->jit_logs) {
		map_jit_code(machine, log, time);
		if (log->next < log->end)
			machine->jit_logs.items[kept++] = *log;
	}
	machine->jit_logs.count = kept;
}

static void start_jit_log(struct machine *machine, u32 pid, struct binary *binary)
{
	binary_load(binary);
	const struct jitdump *dump = binary->tables;
	if (dump && dump->loads.count)
		vector_push(&machine->jit_logs,
			    (struct jit_log){ pid, binary, dump->loads.items, dump->loads.items + dump->loads.count });
}

/* A compiler may log code first and make its memory executable after, which shows as a new mapping over that code. */
static const struct mapping *keep_jit_code(struct machine *machine, const struct mapping *space,
					   const struct mapping *old, struct mapping over)
{
	if (!old)
		return space;
	if (over.start < old->start)
		space = keep_jit_code(machine, space, old->below, over);
	if (over.end > old->end)
		space = keep_jit_code(machine, space, old->above, over);
	bool is_covered = old->start < over.end && over.start < old->end;
	return is_covered && old->binary && old->binary->kind == &jitdump_kind ?
		       space_map(space, *old, &machine->arena) :
		       space;
}

static void apply_mmap(struct machine *machine, const struct perfsift_record *record, struct moment at)
{
	const struct perfsift_mmap *mmap = &record->mmap;
	struct binary *binary = catalog_user_binary(machine->catalog, record);
	u64 bias = binary->kind == &vdso_kind ? mmap->start :
		   binary->kind->is_file      ? mmap->start - mmap->file_offset :
						0;
	struct mapping mapping = { mmap->start, range_end(mmap->start, mmap->size), bias, binary,
				   .is_code = !(record->misc & PERF_RECORD_MISC_MMAP_DATA) };
	if (binary->kind == &jitdump_kind) {
		start_jit_log(machine, mmap->pid, binary);
		mapping.binary = NULL;
	}
	const struct space_version *latest = *latest_space(machine, (u32)mmap->pid);
	const struct mapping *space = space_map(latest->space, mapping, &machine->arena);
	set_space(machine, (u32)mmap->pid,
		  binary->kind == &jit_kind ? keep_jit_code(machine, space, latest->space, mapping) : space,
		  latest->before_exec, at);
}

static void apply_comm(struct machine *machine, const struct perfsift_record *record, struct moment at)
{
	u32 pid = record->comm.pid;
	set_name(machine, record->comm.tid, record->comm.name, at);
	if (record->misc & PERF_RECORD_MISC_COMM_EXEC)
		set_space(machine, pid, NULL, (*latest_space(machine, pid))->space, at);
}

static void apply_fork(struct machine *machine, const struct perfsift_record *record, struct moment at)
{
	const struct perfsift_task *task = &record->task;
	const struct name_version *parent = *latest_name(machine, task->parent_tid);
	set_name(machine, task->tid, parent->is_known ? parent->name : NULL, at);
	if (task->pid == task->parent_pid || task->pid != task->tid)
		return;
	/* perf makes up a FORK for each process that was already running, and then lists its mappings. */
	bool inherits = !(record->misc & PERF_RECORD_MISC_FORK_EXEC);
	set_space(machine, (u32)task->pid, inherits ? (*latest_space(machine, (u32)task->parent_pid))->space : NULL,
		  NULL, at);
}

static void apply_ksymbol(struct machine *machine, const struct perfsift_ksymbol *symbol, struct moment at)
{
	bool is_gone = symbol->flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER;
	struct binary *binary = is_gone ? NULL : catalog_kernel_stub(machine->catalog, symbol->name, symbol->address);
	add_mapping(
		machine, KERNEL_PID,
		(struct mapping){ symbol->address, range_end(symbol->address, symbol->size), symbol->address, binary },
		at);
}

void machine_apply(struct machine *machine, const struct perfsift_record *record, struct moment at)
{
	unsigned mode = cpu_mode_of(record->misc);
	if (machine->jit_logs.count)
		machine_advance(machine, at.time);
	LOCK_SCOPE(&machine->mutex);
	switch (record->type) {
	case PERFSIFT_MMAP:
	case PERFSIFT_MMAP2:
		if (!is_guest_mode(mode))
			(mode == PERF_RECORD_MISC_KERNEL ? apply_kernel_mmap : apply_mmap)(machine, record, at);
		break;
	case PERFSIFT_COMM:
		apply_comm(machine, record, at);
		break;
	case PERFSIFT_FORK:
		apply_fork(machine, record, at);
		break;
	case PERFSIFT_KSYMBOL:
		apply_ksymbol(machine, &record->ksymbol, at);
		break;
	case PERFSIFT_CGROUP:
		*map_at(&machine->cgroups, record->cgroup.id) = intern_string(&machine->names, record->cgroup.path);
		break;
	case PERFSIFT_BUILD_ID:
		catalog_add_build_id(machine->catalog, &record->build_id);
		break;
	default:
		break;
	}
}

void machine_map(struct machine *machine, u64 pid, struct mapping mapping)
{
	LOCK_SCOPE(&machine->mutex);
	add_mapping(machine, pid, mapping, (struct moment){ 0 });
}

const struct name_version *machine_thread(struct machine *machine, i32 tid)
{
	LOCK_SCOPE(&machine->mutex);
	return *latest_name(machine, tid);
}

const struct space_version *machine_process(struct machine *machine, u64 pid)
{
	LOCK_SCOPE(&machine->mutex);
	return *latest_space(machine, pid);
}

const char *machine_cgroup(struct machine *machine, u64 id)
{
	LOCK_SCOPE(&machine->mutex);
	const char **path = map_find(&machine->cgroups, id);
	return path ? *path : NULL;
}

void machine_free(struct machine *machine)
{
	map_free(&machine->threads);
	map_free(&machine->processes);
	map_free(&machine->cgroups);
	vector_free(&machine->jit_logs);
	interner_free(&machine->names);
	arena_free(&machine->arena);
}
