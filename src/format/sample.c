#include "format/sample.h"

#define THIS perfsift_counter
static const struct schema counter_schema = SCHEMA(UNSIGNED(value), UNSIGNED(id), UNSIGNED(lost));
#undef THIS
#define THIS perfsift_counters
const struct schema counters_schema =
	SCHEMA(UNSIGNED(time_enabled), UNSIGNED(time_running), LIST(values, 0, counter_schema));
#undef THIS
#define THIS perfsift_branch
static const struct schema branch_schema = SCHEMA(HEX(from), HEX(to), HEX(flags));
#undef THIS
#define THIS perfsift_registers
static const struct schema registers_schema =
	SCHEMA(UNSIGNED(abi), LIST(values, 0, address_schema), UNSIGNED(vector_words), UNSIGNED(predicate_words),
	       LIST(vectors, 0, address_schema), LIST(predicates, 0, address_schema));
#undef THIS

#define THIS perfsift_sample
#define WORD(kind, member, bits) MEMBER(kind, member, .stored = sizeof(((struct THIS *)0)->member), .only_with = (bits))
#define PART(kind, member, schema, bits) MEMBER(kind, member, .inner = (schema), .only_with = (bits))
const struct schema sample_schema = SCHEMA(
	WORD(FIELD_HEX, ip, PERF_SAMPLE_IP), WORD(FIELD_HEX, addr, PERF_SAMPLE_ADDR), UNSIGNED(period),
	PART(FIELD_STRUCT, counters, &counters_schema, PERF_SAMPLE_READ),
	PART(FIELD_LIST, callchain, &address_schema, PERF_SAMPLE_CALLCHAIN),
	PART(FIELD_BYTES, raw, NULL, PERF_SAMPLE_RAW), WORD(FIELD_SIGNED, branch_index, PERF_SAMPLE_BRANCH_STACK),
	PART(FIELD_LIST, branches, &branch_schema, PERF_SAMPLE_BRANCH_STACK),
	PART(FIELD_LIST, branch_counters, &address_schema, PERF_SAMPLE_BRANCH_STACK),
	PART(FIELD_STRUCT, user_registers, &registers_schema, PERF_SAMPLE_REGS_USER),
	WORD(FIELD_UNSIGNED, user_stack_capacity, PERF_SAMPLE_STACK_USER),
	PART(FIELD_BLOB, user_stack, NULL, PERF_SAMPLE_STACK_USER),
	WORD(FIELD_UNSIGNED, weight, PERF_SAMPLE_WEIGHT_TYPE), WORD(FIELD_UNSIGNED, weight2, PERF_SAMPLE_WEIGHT_STRUCT),
	WORD(FIELD_UNSIGNED, weight3, PERF_SAMPLE_WEIGHT_STRUCT), WORD(FIELD_HEX, data_src, PERF_SAMPLE_DATA_SRC),
	WORD(FIELD_HEX, transaction, PERF_SAMPLE_TRANSACTION),
	PART(FIELD_STRUCT, intr_registers, &registers_schema, PERF_SAMPLE_REGS_INTR),
	WORD(FIELD_HEX, phys_addr, PERF_SAMPLE_PHYS_ADDR), WORD(FIELD_UNSIGNED, cgroup, PERF_SAMPLE_CGROUP),
	WORD(FIELD_UNSIGNED, data_page_size, PERF_SAMPLE_DATA_PAGE_SIZE),
	WORD(FIELD_UNSIGNED, code_page_size, PERF_SAMPLE_CODE_PAGE_SIZE), PART(FIELD_BLOB, aux, NULL, PERF_SAMPLE_AUX));

static u64 take_u64_if(struct cursor *in, u64 present)
{
	return present ? take_u64(in) : 0;
}

void take_counters(struct cursor *in, u64 read_format, struct perfsift_counters *counters, struct arena *arena)
{
	bool is_group = read_format & PERF_FORMAT_GROUP;
	u64 first = take_u64(in);
	counters->time_enabled = take_u64_if(in, read_format & PERF_FORMAT_TOTAL_TIME_ENABLED);
	counters->time_running = take_u64_if(in, read_format & PERF_FORMAT_TOTAL_TIME_RUNNING);
	size_t count = is_group ? checked_count(in, first, sizeof(u64)) : 1;
	struct perfsift_counter *values = ARENA_ARRAY(arena, struct perfsift_counter, count);
	for (size_t i = 0; i < count; i++) {
		values[i].value = is_group ? take_u64(in) : first;
		values[i].id = take_u64_if(in, read_format & PERF_FORMAT_ID);
		values[i].lost = take_u64_if(in, read_format & PERF_FORMAT_LOST);
	}
	counters->values.items = values;
	counters->values.count = count;
}

static void take_branches(struct cursor *in, u64 type, struct perfsift_sample *sample, struct arena *arena)
{
	size_t count = checked_count(in, take_u64(in), sizeof(struct perfsift_branch));
	sample->branch_index = take_u64_if(in, type & PERF_SAMPLE_BRANCH_HW_INDEX);
	perfsift_words words = take_words(in, count * 3, arena);
	/* Swapped words are our own copy, and so can be changed. */
	for (size_t i = 2; in->swap && i < words.count; i += 3) {
		static const u8 widths[] = { 1, 1, 1, 1, 16, 4, 2, 4, 3 };
		((u64 *)words.items)[i] = reorder_bit_fields(words.items[i], widths, COUNT_OF(widths));
	}
	sample->branches.items = (const struct perfsift_branch *)words.items;
	sample->branches.count = words.count / 3;
	if (type & BRANCH_SAMPLE_COUNTERS)
		sample->branch_counters = take_words(in, count, arena);
}

static u64 saturating_product(u64 a, u64 b)
{
	u64 product;
	return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

static struct perfsift_registers take_registers(struct cursor *in, u64 mask, struct arena *arena)
{
	struct perfsift_registers registers = { .abi = take_u64(in) };
	if (registers.abi)
		registers.values = take_words(in, __builtin_popcountll(mask), arena);
	if (registers.abi & REGISTERS_HAVE_SIMD) {
		u64 vectors = take_u64(in);
		registers.vector_words = take_u64(in);
		u64 predicates = take_u64(in);
		registers.predicate_words = take_u64(in);
		registers.vectors = take_words(in, saturating_product(vectors, registers.vector_words), arena);
		registers.predicates = take_words(in, saturating_product(predicates, registers.predicate_words), arena);
	}
	return registers;
}

static void take_user_stack(struct cursor *in, struct perfsift_sample *sample)
{
	sample->user_stack_capacity = take_u64(in);
	sample->user_stack = take_byte_list(in, sample->user_stack_capacity);
	u64 used = take_u64_if(in, sample->user_stack_capacity);
	if (used > sample->user_stack.count)
		cursor_fail(in);
	else
		sample->user_stack.count = used;
}

static void take_weight(struct cursor *in, bool is_struct, struct perfsift_sample *sample)
{
	u64 word = take_u64(in);
	sample->weight = is_struct ? (u32)word : word;
	sample->weight2 = is_struct ? bit_field(word, 32, 16) : 0;
	sample->weight3 = is_struct ? bit_field(word, 48, 16) : 0;
}

static __attribute__((noinline)) void take_after_callchain(struct cursor *in, const struct perfsift_attr *attr,
							   struct perfsift_sample *sample, struct arena *arena)
{
	u64 type = attr->sample_type;
	if (type & PERF_SAMPLE_RAW)
		sample->raw = take_byte_list(in, take_u32(in));
	if (type & PERF_SAMPLE_BRANCH_STACK)
		take_branches(in, attr->branch_sample_type, sample, arena);
	if (type & PERF_SAMPLE_REGS_USER)
		sample->user_registers = take_registers(in, attr->sample_regs_user, arena);
	if (type & PERF_SAMPLE_STACK_USER)
		take_user_stack(in, sample);
	if (type & PERF_SAMPLE_WEIGHT_TYPE)
		take_weight(in, type & PERF_SAMPLE_WEIGHT_STRUCT, sample);
	sample->data_src = take_u64_if(in, type & PERF_SAMPLE_DATA_SRC);
	sample->transaction = take_u64_if(in, type & PERF_SAMPLE_TRANSACTION);
	if (type & PERF_SAMPLE_REGS_INTR)
		sample->intr_registers = take_registers(in, attr->sample_regs_intr, arena);
	sample->phys_addr = take_u64_if(in, type & PERF_SAMPLE_PHYS_ADDR);
	sample->cgroup = take_u64_if(in, type & PERF_SAMPLE_CGROUP);
	sample->data_page_size = take_u64_if(in, type & PERF_SAMPLE_DATA_PAGE_SIZE);
	sample->code_page_size = take_u64_if(in, type & PERF_SAMPLE_CODE_PAGE_SIZE);
	if (type & PERF_SAMPLE_AUX)
		sample->aux = take_byte_list(in, take_u64(in));
}

void take_sample_rest(struct cursor *in, const struct perfsift_attr *attr, struct perfsift_sample *sample,
		      struct arena *arena)
{
	if (attr->sample_type & PERF_SAMPLE_READ)
		take_counters(in, attr->read_format, &sample->counters, arena);
	if (attr->sample_type & PERF_SAMPLE_CALLCHAIN)
		sample->callchain = take_words(in, take_u64(in), arena);
	/* Every field that is stored later has a bit from PERF_SAMPLE_RAW up. */
	if (attr->sample_type >= PERF_SAMPLE_RAW)
		take_after_callchain(in, attr, sample, arena);
}
