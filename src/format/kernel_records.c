/* The records that the kernel writes, but for samples. */
#include "format/record_types.h"
#include "format/sample.h"

#include <sys/mman.h>

#define THIS perfsift_mmap
#define MMAP_HEAD SIGNED(pid), SIGNED(tid), HEX(start), HEX(size), HEX(file_offset)
static const struct schema mmap_schema = SCHEMA(MMAP_HEAD, STRING(path));
static const struct schema mmap2_schema =
	SCHEMA(MMAP_HEAD, UNSIGNED(device_major), UNSIGNED(device_minor), UNSIGNED(inode), UNSIGNED(generation),
	       BUILD_ID(build_id), UNSIGNED(prot), UNSIGNED(flags), STRING(path));
#undef THIS
#define THIS perfsift_lost
static const struct schema lost_schema = SCHEMA(UNSIGNED(id), UNSIGNED(count));
static const struct schema lost_samples_schema = SCHEMA(UNSIGNED(count));
#undef THIS
#define THIS perfsift_comm
static const struct schema comm_schema = SCHEMA(SIGNED(pid), SIGNED(tid), STRING(name));
#undef THIS
#define THIS perfsift_task
static const struct schema task_schema =
	SCHEMA(SIGNED(pid), SIGNED(parent_pid), SIGNED(tid), SIGNED(parent_tid), UNSIGNED(time));
#undef THIS
#define THIS perfsift_throttle
static const struct schema throttle_schema = SCHEMA(UNSIGNED(time), UNSIGNED(id), UNSIGNED(stream_id));
#undef THIS
#define THIS perfsift_read
static const struct schema read_schema = SCHEMA(SIGNED(pid), SIGNED(tid), STRUCT(counters, counters_schema));
#undef THIS
#define THIS perfsift_aux
static const struct schema aux_schema = SCHEMA(HEX(offset), HEX(size), HEX(flags));
#undef THIS
#define THIS perfsift_thread_id
static const struct schema thread_schema = SCHEMA(SIGNED(pid), SIGNED(tid));
#undef THIS
#define THIS perfsift_namespace
static const struct schema namespace_schema = SCHEMA(UNSIGNED(device), UNSIGNED(inode));
#undef THIS
#define THIS perfsift_namespaces
static const struct schema namespaces_schema = SCHEMA(SIGNED(pid), SIGNED(tid), LIST(links, 8, namespace_schema));
#undef THIS
#define THIS perfsift_ksymbol
static const struct schema ksymbol_schema =
	SCHEMA(HEX(address), UNSIGNED(size), UNSIGNED(type), UNSIGNED(flags), STRING(name));
#undef THIS
#define THIS perfsift_bpf_event
static const struct schema bpf_event_schema = SCHEMA(UNSIGNED(type), UNSIGNED(flags), UNSIGNED(id), BYTES(tag, 8));
#undef THIS
#define THIS perfsift_cgroup
static const struct schema cgroup_schema = SCHEMA(UNSIGNED(id), STRING(path));
#undef THIS
#define THIS perfsift_text_poke
static const struct schema text_poke_schema = SCHEMA(HEX(address), BYTES(old_bytes, 0), BYTES(new_bytes, 0));
#undef THIS
#define THIS perfsift_deferred
static const struct schema deferred_schema = SCHEMA(UNSIGNED(cookie), LIST(callchain, 8, address_schema));
#undef THIS
static const struct schema hardware_id_schema = { FIELDS({ .name = "hardware_id", .kind = FIELD_HEX, .stored = 8 }) };

struct perfsift_build_id build_id_of(const u8 *bytes, size_t size)
{
	struct perfsift_build_id id = { .size = MIN(size, sizeof(id.bytes)) };
	memcpy(id.bytes, bytes, id.size);
	return id;
}

static void decode_mmap(struct cursor *in, struct perfsift_record *record, const struct body_context *context)
{
	take_struct(in, &mmap_schema, &record->mmap, context->arena);
	record->mmap.prot = PROT_READ | (record->misc & PERF_RECORD_MISC_MMAP_DATA ? 0 : PROT_EXEC);
}

static void decode_mmap2(struct cursor *in, struct perfsift_record *record, const struct body_context *context)
{
	enum { IDENTITY_OFFSET = 32 };
	const u8 *body = in->next;
	struct perfsift_mmap *mmap = &record->mmap;
	take_struct(in, &mmap2_schema, mmap, context->arena);
	if (in->overrun || !(record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID))
		return;
	/* The build id lies where the device and inode otherwise do. */
	mmap->build_id = build_id_of(body + IDENTITY_OFFSET + 4, body[IDENTITY_OFFSET]);
	mmap->device_major = mmap->device_minor = 0;
	mmap->inode = mmap->generation = 0;
}

static void decode_read(struct cursor *in, struct perfsift_record *record, const struct body_context *context)
{
	record->read.pid = (i32)take_u32(in);
	record->read.tid = (i32)take_u32(in);
	take_counters(in, context->attr->read_format, &record->read.counters, context->arena);
}

static void decode_text_poke(struct cursor *in, struct perfsift_record *record, const struct body_context *context)
{
	record->text_poke.address = take_u64(in);
	u16 old_size = take_u16(in), new_size = take_u16(in);
	record->text_poke.old_bytes = take_byte_list(in, old_size);
	record->text_poke.new_bytes = take_byte_list(in, new_size);
}

const struct record_type kernel_record_types[] = {
	[PERFSIFT_MMAP] = { "MMAP", &mmap_schema, decode_mmap, .changes_state = true },
	[PERFSIFT_LOST] = { "LOST", &lost_schema },
	[PERFSIFT_COMM] = { "COMM", &comm_schema, .changes_state = true },
	[PERFSIFT_EXIT] = { "EXIT", &task_schema },
	[PERFSIFT_THROTTLE] = { "THROTTLE", &throttle_schema },
	[PERFSIFT_UNTHROTTLE] = { "UNTHROTTLE", &throttle_schema },
	[PERFSIFT_FORK] = { "FORK", &task_schema, .changes_state = true },
	[PERFSIFT_READ] = { "READ", &read_schema, decode_read },
	[PERFSIFT_SAMPLE] = { "SAMPLE", &sample_schema },
	[PERFSIFT_MMAP2] = { "MMAP2", &mmap2_schema, decode_mmap2, .changes_state = true },
	[PERFSIFT_AUX] = { "AUX", &aux_schema },
	[PERFSIFT_ITRACE_START] = { "ITRACE_START", &thread_schema },
	[PERFSIFT_LOST_SAMPLES] = { "LOST_SAMPLES", &lost_samples_schema },
	[PERFSIFT_SWITCH] = { "SWITCH" },
	[PERFSIFT_SWITCH_CPU_WIDE] = { "SWITCH_CPU_WIDE", &thread_schema },
	[PERFSIFT_NAMESPACES] = { "NAMESPACES", &namespaces_schema },
	[PERFSIFT_KSYMBOL] = { "KSYMBOL", &ksymbol_schema, .changes_state = true },
	[PERFSIFT_BPF_EVENT] = { "BPF_EVENT", &bpf_event_schema },
	[PERFSIFT_CGROUP] = { "CGROUP", &cgroup_schema, .changes_state = true },
	[PERFSIFT_TEXT_POKE] = { "TEXT_POKE", &text_poke_schema, decode_text_poke },
	[PERFSIFT_AUX_OUTPUT_HW_ID] = { "AUX_OUTPUT_HW_ID", &hardware_id_schema },
	[PERFSIFT_CALLCHAIN_DEFERRED] = { "CALLCHAIN_DEFERRED", &deferred_schema },
};
