/* The records that perf itself writes. */
#include "format/attr.h"
#include "format/record_types.h"

#define THIS perfsift_attr_record
static const struct schema attr_record_schema = SCHEMA(STRUCT(attr, attr_schema), LIST(ids, 0, u64_schema));
#undef THIS
#define THIS perfsift_event_type
static const struct schema event_type_schema = SCHEMA(UNSIGNED(config), STRING(name));
#undef THIS
#define THIS perfsift_file_id
const struct schema file_id_schema = SCHEMA(SIGNED(pid), BUILD_ID(build_id), STRING(path), UNSIGNED(cpu_mode));
#undef THIS
#define THIS perfsift_id_entry
#define ID_ENTRY_HEAD UNSIGNED(id), UNSIGNED(index), SIGNED(cpu), SIGNED(tid)
static const struct schema id_entry_head_schema = SCHEMA(ID_ENTRY_HEAD);
static const struct schema id_entry_schema = SCHEMA(ID_ENTRY_HEAD, SIGNED(guest_pid), SIGNED(vcpu));
#undef THIS
#define THIS perfsift_auxtrace_info
static const struct schema auxtrace_info_schema = SCHEMA(UNSIGNED(type), PADDING(4), LIST(values, 0, u64_schema));
#undef THIS
#define THIS perfsift_auxtrace
static const struct schema auxtrace_schema = SCHEMA(UNSIGNED(size), HEX(offset), HEX(reference), UNSIGNED(index),
						    SIGNED(tid), SIGNED(cpu), PADDING(4), BLOB(data));
#undef THIS
#define THIS perfsift_auxtrace_error
#define ERROR_HEAD UNSIGNED(type), UNSIGNED(code), SIGNED(cpu), SIGNED(pid), SIGNED(tid)
static const struct schema auxtrace_error_head_schema = SCHEMA(ERROR_HEAD);
static const struct schema auxtrace_error_schema =
	SCHEMA(ERROR_HEAD, HEX(ip), UNSIGNED(time), STRING(message), SIGNED(guest_pid), SIGNED(vcpu));
#undef THIS
#define THIS perfsift_named_thread
static const struct schema named_thread_schema = SCHEMA(SIGNED(tid), FIXED_STRING(name, 16));
#undef THIS
#define THIS perfsift_stat_setting
static const struct schema stat_setting_schema = SCHEMA(UNSIGNED(tag), UNSIGNED(value));
#undef THIS
#define THIS perfsift_stat
static const struct schema stat_schema = SCHEMA(UNSIGNED(id), UNSIGNED(cpu_index), UNSIGNED(thread_index),
						UNSIGNED(value), UNSIGNED(time_enabled), UNSIGNED(time_running));
#undef THIS
#define THIS perfsift_stat_round
static const struct schema stat_round_schema = SCHEMA(UNSIGNED(type), UNSIGNED(time));
#undef THIS
#define THIS perfsift_event_update
static const struct schema event_update_schema =
	SCHEMA(UNSIGNED(kind), UNSIGNED(id), STRING(unit), NUMBER(FIELD_DOUBLE, scale), STRING(name),
	       LIST(cpus, 0, i32_schema));
#undef THIS
#define THIS perfsift_time_conv
static const struct schema time_conv_schema = {
	FIELDS(UNSIGNED(shift), UNSIGNED(multiplier), UNSIGNED(zero), UNSIGNED(cycles), HEX(mask), UNSIGNED(has_zero),
	       UNSIGNED(is_short)),
	.required = 3,
};
#undef THIS
#define THIS perfsift_feature
static const struct schema feature_schema = SCHEMA(UNSIGNED(id), BLOB(data));
#undef THIS
#define THIS perfsift_pair
static const struct schema bpf_pair_schema = SCHEMA(FIXED_STRING(name, 64), FIXED_STRING(value, 256));
#undef THIS
#define THIS perfsift_bpf_metadata
static const struct schema bpf_metadata_schema = SCHEMA(FIXED_STRING(program, 512), LIST(entries, 8, bpf_pair_schema));
#undef THIS
#define THIS perfsift_schedstat_cpu
static const struct schema schedstat_cpu_schema =
	SCHEMA(UNSIGNED(time), UNSIGNED(cpu), UNSIGNED(version), PADDING(2), UNSIGNED(yields), PADDING(4),
	       UNSIGNED(schedules), UNSIGNED(went_idle), UNSIGNED(wakeups), UNSIGNED(local_wakeups), UNSIGNED(run_time),
	       UNSIGNED(wait_time), UNSIGNED(slices));
#undef THIS
#define THIS perfsift_schedstat_domain
static const struct schema schedstat_domain_schema =
	SCHEMA(UNSIGNED(time), UNSIGNED(cpu), UNSIGNED(version), UNSIGNED(domain), LIST(counters, 0, u32_schema));
#undef THIS

/* Bodies that are nothing but a list. */
#define ONLY_LIST(name_, item)                                                                 \
	{                                                                                      \
		FIELDS({ .name = (name_), .kind = FIELD_LIST, .stored = 8, .inner = &(item) }) \
	}
static const struct schema id_index_schema = ONLY_LIST("entries", id_entry_schema);
static const struct schema thread_map_schema = ONLY_LIST("threads", named_thread_schema);
static const struct schema cpu_map_schema = ONLY_LIST("cpus", i32_schema);
static const struct schema stat_config_schema = ONLY_LIST("settings", stat_setting_schema);
const struct schema blob_schema = { FIELDS({ .name = "data", .kind = FIELD_BLOB }) };

static void decode_attr(struct cursor *in, struct perfsift_record *record, const struct body_context *context)
{
	struct cursor peek = *in;
	take_u32(&peek);
	u32 size = take_u32(&peek);
	record->attr.attr = take_attr(in, size ? size : SMALLEST_ATTR_SIZE);
	record->attr.ids = take_words(in, cursor_left(in) / sizeof(u64), context->arena);
}

static void decode_event_type(struct cursor *in, struct perfsift_record *record, const struct body_context *context)
{
	record->event_type.config = take_u64(in);
	record->event_type.name = take_sized_string(in, cursor_left(in), context->arena);
}

static void decode_tracing_data(struct cursor *in, struct perfsift_record *record, const struct body_context *context)
{
	u32 size = take_u32(in);
	/* simpleperf puts the data right here; perf puts it after the record, which may be padded. */
	u16 record_size = load_u16(record->bytes.items + 6, in->swap);
	if (record->type == PERFSIFT_TRACING_DATA && record->bytes.count > record_size)
		take_bytes(in, record_size - RECORD_HEADER_SIZE - sizeof(size));
	record->data = take_byte_list(in, size);
}

struct perfsift_file_id take_file_id(struct cursor *in, u16 misc, struct arena *arena)
{
	struct perfsift_file_id file = { .pid = (i32)take_u32(in), .cpu_mode = cpu_mode_of(misc) };
	const u8 *id = take_bytes(in, 24);
	if (id)
		file.build_id = build_id_of(id, misc & MISC_BUILD_ID_SIZE ? id[20] : 20);
	file.path = take_sized_string(in, cursor_left(in), arena);
	return file;
}

static void decode_build_id(struct cursor *in, struct perfsift_record *record, const struct body_context *context)
{
	record->build_id = take_file_id(in, record->misc, context->arena);
}

static void decode_id_index(struct cursor *in, struct perfsift_record *record, const struct body_context *context)
{
	take_list(in, &id_entry_head_schema, take_u64(in), &record->id_index, context->arena);
	if (cursor_left(in) < record->id_index.count * 2 * sizeof(u64))
		return;
	struct perfsift_id_entry *entries = (struct perfsift_id_entry *)record->id_index.items;
	for (size_t i = 0; i < record->id_index.count; i++) {
		entries[i].guest_pid = (i64)take_u64(in);
		entries[i].vcpu = (i64)take_u64(in);
	}
}

static void decode_auxtrace_error(struct cursor *in, struct perfsift_record *record, const struct body_context *context)
{
	struct perfsift_auxtrace_error *error = &record->auxtrace_error;
	take_struct(in, &auxtrace_error_head_schema, error, context->arena);
	u32 version = take_u32(in);
	error->ip = take_u64(in);
	error->time = version >= 1 ? take_u64(in) : 0;
	error->message = take_sized_string(in, MIN(cursor_left(in), 64), context->arena);
	if (version >= 2) {
		error->guest_pid = (i32)take_u32(in);
		error->vcpu = (i32)take_u32(in);
	}
}

static perfsift_ints take_cpu_list(struct cursor *in, struct arena *arena)
{
	size_t count = checked_count(in, take_u16(in), sizeof(u16));
	i32 *cpus = ARENA_ARRAY(arena, i32, count);
	for (size_t i = 0; i < count; i++) {
		u16 cpu = take_u16(in);
		cpus[i] = cpu == UINT16_MAX ? -1 : cpu;
	}
	return (perfsift_ints){ cpus, count };
}

static perfsift_ints take_cpu_mask(struct cursor *in, struct arena *arena)
{
	u16 words = take_u16(in);
	size_t word_size = take_u16(in) == sizeof(u32) ? sizeof(u32) : sizeof(u64);
	take_bytes(in, word_size - sizeof(u32));
	size_t bits = checked_count(in, words, word_size) * word_size * 8, count = 0;
	i32 *cpus = ARENA_ARRAY(arena, i32, bits);
	for (size_t first = 0; first < bits; first += word_size * 8)
		for (u64 word = word_size == sizeof(u32) ? take_u32(in) : take_u64(in); word; word &= word - 1)
			cpus[count++] = (i32)first + __builtin_ctzll(word);
	return (perfsift_ints){ cpus, count };
}

static perfsift_ints take_cpu_range(struct cursor *in, struct arena *arena)
{
	enum { MOST_CPUS = 16384 };
	bool has_any = take_u8(in);
	take_u8(in);
	i32 first = (i16)take_u16(in), last = (i16)take_u16(in);
	size_t count = 0;
	if (last - first >= MOST_CPUS)
		cursor_fail(in);
	i32 *cpus = ARENA_ARRAY(arena, i32, in->overrun ? 1 : MAX(last - first, 0) + 2);
	if (has_any)
		cpus[count++] = -1;
	for (i32 cpu = MAX(first, 0); !in->overrun && cpu <= last; cpu++)
		cpus[count++] = cpu;
	return (perfsift_ints){ cpus, count };
}

static perfsift_ints take_cpu_map(struct cursor *in, struct arena *arena)
{
	switch (take_u16(in)) {
	case 0:
		return take_cpu_list(in, arena);
	case 1:
		return take_cpu_mask(in, arena);
	case 2:
		return take_cpu_range(in, arena);
	default:
		return (perfsift_ints){ 0 };
	}
}

static void decode_cpu_map(struct cursor *in, struct perfsift_record *record, const struct body_context *context)
{
	record->cpu_map = take_cpu_map(in, context->arena);
}

static void decode_event_update(struct cursor *in, struct perfsift_record *record, const struct body_context *context)
{
	struct perfsift_event_update *update = &record->event_update;
	update->kind = take_u64(in);
	update->id = take_u64(in);
	if (update->kind == PERFSIFT_UPDATE_UNIT)
		update->unit = take_sized_string(in, cursor_left(in), context->arena);
	else if (update->kind == PERFSIFT_UPDATE_SCALE)
		memcpy(&update->scale, &(u64){ take_u64(in) }, sizeof(update->scale));
	else if (update->kind == PERFSIFT_UPDATE_NAME)
		update->name = take_sized_string(in, cursor_left(in), context->arena);
	else if (update->kind == PERFSIFT_UPDATE_CPUS)
		update->cpus = take_cpu_map(in, context->arena);
}

static void decode_compressed2(struct cursor *in, struct perfsift_record *record, const struct body_context *context)
{
	record->data = take_byte_list(in, take_u64(in));
}

#define TOOL(name) [PERFSIFT_##name - FIRST_TOOL_RECORD]
const struct record_type tool_record_types[] = {
	TOOL(ATTR) = { "ATTR", &attr_record_schema, decode_attr },
	TOOL(EVENT_TYPE) = { "EVENT_TYPE", &event_type_schema, decode_event_type },
	TOOL(TRACING_DATA) = { "TRACING_DATA", &blob_schema, decode_tracing_data },
	TOOL(BUILD_ID) = { "BUILD_ID", &file_id_schema, decode_build_id, .changes_state = true },
	TOOL(FINISHED_ROUND) = { "FINISHED_ROUND" },
	TOOL(ID_INDEX) = { "ID_INDEX", &id_index_schema, decode_id_index },
	TOOL(AUXTRACE_INFO) = { "AUXTRACE_INFO", &auxtrace_info_schema },
	TOOL(AUXTRACE) = { "AUXTRACE", &auxtrace_schema },
	TOOL(AUXTRACE_ERROR) = { "AUXTRACE_ERROR", &auxtrace_error_schema, decode_auxtrace_error },
	TOOL(THREAD_MAP) = { "THREAD_MAP", &thread_map_schema },
	TOOL(CPU_MAP) = { "CPU_MAP", &cpu_map_schema, decode_cpu_map },
	TOOL(STAT_CONFIG) = { "STAT_CONFIG", &stat_config_schema },
	TOOL(STAT) = { "STAT", &stat_schema },
	TOOL(STAT_ROUND) = { "STAT_ROUND", &stat_round_schema },
	TOOL(EVENT_UPDATE) = { "EVENT_UPDATE", &event_update_schema, decode_event_update },
	TOOL(TIME_CONV) = { "TIME_CONV", &time_conv_schema },
	TOOL(FEATURE) = { "FEATURE", &feature_schema },
	TOOL(COMPRESSED) = { "COMPRESSED", &blob_schema },
	TOOL(FINISHED_INIT) = { "FINISHED_INIT" },
	TOOL(COMPRESSED2) = { "COMPRESSED2", &blob_schema, decode_compressed2 },
	TOOL(BPF_METADATA) = { "BPF_METADATA", &bpf_metadata_schema },
	TOOL(SCHEDSTAT_CPU) = { "SCHEDSTAT_CPU", &schedstat_cpu_schema },
	TOOL(SCHEDSTAT_DOMAIN) = { "SCHEDSTAT_DOMAIN", &schedstat_domain_schema },
};

const struct record_type *record_type_of(u32 type)
{
	static const struct record_type simpleperf_tracing = { "SIMPLEPERF_TRACING_DATA", &blob_schema,
							       decode_tracing_data };
	if (type && type < COUNT_OF(kernel_record_types))
		return &kernel_record_types[type];
	if (type - FIRST_TOOL_RECORD < COUNT_OF(tool_record_types))
		return &tool_record_types[type - FIRST_TOOL_RECORD];
	return type == SIMPLEPERF_TRACING_DATA ? &simpleperf_tracing : NULL;
}

u32 record_type_named(const char *name)
{
	static const char prefix[] = "PERF_RECORD_";
	if (strncasecmp(name, prefix, strlen(prefix)) == 0)
		name += strlen(prefix);
	for (u32 type = 1; type < FIRST_TOOL_RECORD + COUNT_OF(tool_record_types); type++)
		if (record_type_of(type) && strcasecmp(record_type_of(type)->name, name) == 0)
			return type;
	return 0;
}
