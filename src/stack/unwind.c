#include "stack/unwind.h"

#include "base/text.h"
#include "binary/image.h"
#include "stack/expression.h"

/* More than a dump of the largest size can hold. */
enum { MOST_FRAMES = 8200 };

struct abi {
	u16 machine;
	u8 sampled_ip; /* perf's number for it */
	u8 stack_pointer, frame_pointer;
	u64 address_mask; /* which takes off the signature that arm64 may put on a return address */
	const int8_t *numbers; /* DWARF's number for each of perf's first 32; NULL if they are the same */
};

static const int8_t x86_numbers[MOST_REGISTERS] = { 0, 3, 2,  1,  4,  5,  6,  7,  16, -1, -1, -1, -1, -1, -1, -1,
						    8, 9, 10, 11, 12, 13, 14, 15, -1, -1, -1, -1, -1, -1, -1, -1 };

const struct abi *abi_named(const char *architecture)
{
	static const struct abi x86 = { EM_X86_64, 8, 7, 6, UINT64_MAX, x86_numbers },
				arm = { EM_AARCH64, 32, 31, 29, BIT(48) - 1 };
	if (equal(architecture, "x86_64"))
		return &x86;
	return equal(architecture, "aarch64") || equal(architecture, "arm64") ? &arm : NULL;
}

void unwinder_free(struct unwinder *unwinder)
{
	map_free(&unwinder->rules);
	arena_free(&unwinder->arena);
}

bool needs_unwinding(const struct perfsift_record *record, const call_vector *calls)
{
	return record->event->attr.sample_type & PERF_SAMPLE_STACK_USER && record->sample.user_registers.abi &&
	       !(calls->count && calls->items[calls->count - 1].mode == PERF_RECORD_MISC_USER);
}

struct climb {
	const struct abi *abi;
	struct registers registers;
	struct stack_copy stack;
	u64 ip;
	bool is_stack_pointer_rough; /* on arm64 a frame pointer does not say where its frame ends */
};

static bool start_climb(struct climb *climb, const struct perfsift_record *record)
{
	const struct perfsift_registers *sampled = &record->sample.user_registers;
	const struct abi *abi = climb->abi;
	if (!abi || sampled->abi != PERF_SAMPLE_REGS_ABI_64)
		return false;
	u64 mask = record->event->attr.sample_regs_user;
	for (size_t i = 0; mask && i < sampled->values.count; mask &= mask - 1, i++) {
		int bit = __builtin_ctzll(mask);
		if (bit == abi->sampled_ip)
			climb->ip = sampled->values.items[i];
		if (bit < MOST_REGISTERS && (!abi->numbers || abi->numbers[bit] >= 0))
			set_register(&climb->registers, abi->numbers ? abi->numbers[bit] : bit,
				     sampled->values.items[i], true);
	}
	climb->stack.bytes = record->sample.user_stack;
	return climb->ip && read_register(&climb->registers, abi->stack_pointer, &climb->stack.start);
}

static struct unwind_rule find_rule(struct unwinder *unwinder, struct binary *binary, u64 offset)
{
	struct probe probe = probe_at(offset);
	struct image *image = binary_image_at(binary, &probe);
	if (image && image->file->header.e_machine == unwinder->abi->machine)
		return image_find_rule(image, &probe, &unwinder->arena);
	return (struct unwind_rule){ binary->kind->locate ? RULE_NO_BINARY : RULE_NONE };
}

static const struct unwind_rule *rule_at(struct unwinder *unwinder, const struct window *window, u64 address)
{
	const struct unwind_rule **rule = map_at(&unwinder->rules, place_key(window, address));
	if (unlikely(!*rule)) {
		struct unwind_rule found =
			find_rule(unwinder, window->mapping->binary, address - window->mapping->bias);
		*rule = arena_copy(&unwinder->arena, &found, sizeof(found));
	}
	return *rule;
}

static bool find_frame_address(struct climb *climb, const struct unwind_rule *rule, u64 *address)
{
	if (rule->expression.count)
		return evaluate(rule->expression, &climb->registers, &climb->stack, 0, address);
	unsigned base = rule->base;
	i64 offset = rule->offset;
	if (climb->is_stack_pointer_rough && base == climb->abi->stack_pointer) {
		/* The frame pointer points to where its former value is kept, and the rule says where that is. */
		base = MOST_REGISTERS;
		for (const struct saved_register *saved = rule->saved; saved < rule->saved + rule->saved_count;
		     saved++) {
			if (saved->number == climb->abi->frame_pointer && !saved->expression.count) {
				base = saved->number;
				offset = -(i64)saved->offset;
			}
		}
	}
	if (!read_register(&climb->registers, base, address))
		return false;
	*address += offset;
	return true;
}

static void restore(struct climb *climb, const struct saved_register *saved, u64 frame_address,
		    struct registers *caller)
{
	u64 value = frame_address + saved->offset;
	bool is_known = !saved->expression.count ||
			evaluate(saved->expression, &climb->registers, &climb->stack, frame_address, &value);
	if (is_known && !(saved->expression.count && gives_value(saved->expression))) {
		/* Rules do not tell when an epilogue has popped a register, which then has the caller's value. */
		if (value < climb->stack.start)
			return;
		is_known = read_stack(&climb->stack, value, &value);
	}
	set_register(caller, saved->number, value, is_known);
}

static bool follow_rule(struct climb *climb, const struct unwind_rule *rule)
{
	u64 frame_address, sp = climb->registers.values[climb->abi->stack_pointer], ip = climb->ip;
	if (!find_frame_address(climb, rule, &frame_address))
		return false;
	struct registers caller = climb->registers;
	set_register(&caller, climb->abi->stack_pointer, frame_address, true);
	for (size_t i = 0; i < rule->saved_count; i++)
		restore(climb, &rule->saved[i], frame_address, &caller);
	climb->registers = caller;
	climb->is_stack_pointer_rough = false;
	if (!read_register(&caller, rule->return_register, &climb->ip))
		return false;
	climb->ip &= climb->abi->address_mask;
	/* A return address serves once, or else a frame that saves none would be its own caller. */
	set_register(&climb->registers, rule->return_register, 0, false);
	return rule->is_signal_frame || frame_address > sp || (frame_address == sp && climb->ip != ip);
}

static bool follow_frame_pointer(struct climb *climb)
{
	const struct abi *abi = climb->abi;
	u64 frame, outer;
	if (!read_register(&climb->registers, abi->frame_pointer, &frame) || frame % sizeof(u64) ||
	    frame < climb->registers.values[abi->stack_pointer] || !read_stack(&climb->stack, frame, &outer) ||
	    !read_stack(&climb->stack, frame + sizeof(u64), &climb->ip))
		return false;
	climb->ip &= abi->address_mask;
	climb->registers.known = 0;
	set_register(&climb->registers, abi->frame_pointer, outer, true);
	set_register(&climb->registers, abi->stack_pointer, frame + 2 * sizeof(u64), true);
	climb->is_stack_pointer_rough = abi->machine == EM_AARCH64;
	return climb->ip;
}

static struct unwinding climb_stack(struct unwinder *unwinder, const struct view *view, struct climb *climb,
				    bool is_dump_full, call_vector *calls)
{
	struct unwinding result = { CUT_UNREADABLE };
	struct call call = { climb->ip, PERF_RECORD_MISC_USER, CALL_UNWOUND };
	for (int depth = 0; depth < MOST_FRAMES; depth++) {
		const struct window *window = window_of(unwinder->resolver, view, call);
		if (window || !depth)
			vector_push(calls, call);
		if (!window)
			return result;
		const struct unwind_rule *rule = rule_at(unwinder, window, call.address);
		if (rule->kind == RULE_OUTERMOST || rule->kind == RULE_NO_BINARY)
			return (struct unwinding){ rule->kind == RULE_OUTERMOST ? CUT_NONE : CUT_NO_BINARY,
						   result.followed_frame_pointer };
		climb->stack.was_overrun = false;
		result.cut = rule->kind == RULE_NONE ? CUT_NO_RULES : CUT_UNREADABLE;
		if (!(rule->kind == RULE_NONE ? follow_frame_pointer(climb) : follow_rule(climb, rule))) {
			result.cut = rule->kind == RULE_FOUND && is_dump_full && climb->stack.was_overrun ?
					     CUT_SMALL_DUMP :
					     result.cut;
			return result;
		}
		result.followed_frame_pointer |= rule->kind == RULE_NONE;
		if (!climb->ip)
			return (struct unwinding){ CUT_NONE, result.followed_frame_pointer };
		/* The byte before a return address is in the call. */
		call.address = climb->ip - !rule->is_signal_frame;
	}
	return result;
}

struct unwinding unwind(struct unwinder *unwinder, const struct view *view, const struct perfsift_record *record,
			call_vector *calls)
{
	struct climb climb = { unwinder->abi };
	struct unwinding result = { CUT_ARCHITECTURE };
	if (start_climb(&climb, record))
		result = climb_stack(unwinder, view, &climb,
				     record->sample.user_stack.count == record->sample.user_stack_capacity, calls);
	else if (!calls->count)
		vector_push(calls, sampled_call(record));
	if (result.cut)
		vector_push(calls, cut_call(result.cut));
	return result;
}
