#include "analysis/sequence.h"

#include "analysis/titles.h"
#include "base/sort.h"

static bool is_same_stack(const struct stack *a, const struct stack *b)
{
	return a->context == b->context && a->self == b->self && a->depth == b->depth &&
	       !memcmp(a->frames, b->frames, a->depth * sizeof(u32));
}

/* Each worker has its own copy of the stacks that it met. */
static void merge_stacks(struct sequence *sequence)
{
	const struct profile *profile = sequence->profile;
	AUTO_VECTOR(struct keyed) order = { 0 };
	for (size_t i = 0; i < profile->stacks.count; i++)
		vector_push(&order, (struct keyed){ profile->stack_order.items[i], i });
	sort_keyed(order.items, order.count);
	vector_extend_to(&sequence->places, order.count);
	MAP(u32) known = { 0 };
	FOR_EACH (entry, &order) {
		const struct stack *stack = &profile->stacks.items[entry->value];
		u64 key = hash_bytes(stack->frames, stack->depth * sizeof(u32)) + ((u64)stack->context << 32);
		u32 *number = map_at(&known, key);
		while (*number && !is_same_stack(&sequence->stacks.items[*number - 1], stack))
			number = map_at(&known, ++key);
		if (*number) {
			weight_add(&sequence->stacks.items[*number - 1].weight, stack->weight);
		} else {
			vector_push(&sequence->stacks, *stack);
			*number = sequence->stacks.count;
		}
		sequence->places.items[entry->value] = *number - 1;
	}
	map_free(&known);
}

static enum code_kind kind_of(const struct frame *frame)
{
	if (frame->cut || frame->caller)
		return frame->cut ? CODE_CUT : CODE_INLINED;
	if (!frame_has_name(frame))
		return CODE_UNKNOWN;
	return frame->binary->kind->is_kernel ? CODE_KERNEL : frame->binary->kind->is_jit ? CODE_JIT : CODE_USER;
}

static u32 add_function(struct sequence *sequence, const char *name, const char *binary, enum code_kind kind)
{
	struct function function = { name, intern_string(&sequence->title_table, binary), kind };
	return intern(&sequence->functions, &function, sizeof(function));
}

static void find_functions(struct sequence *sequence)
{
	for (u32 id = 0; id < sequence->titles.count; id++) {
		const struct frame *frame = frame_at(sequence->profile->frames, id);
		/* Each process has JIT code of its own, but its functions are the same ones. */
		const char *binary = kind_of(frame) == CODE_JIT ? "[JIT]" : frame_binary_name(frame);
		vector_push(&sequence->frame_functions,
			    add_function(sequence, title_of(sequence, id), binary, kind_of(frame)));
	}
	FOR_EACH (entry, &sequence->profile->contexts.entries) {
		const char *comm = intern_string(&sequence->title_table, ((const struct context *)entry->bytes)->comm);
		vector_push(&sequence->context_functions, add_function(sequence, comm, "", CODE_THREAD));
	}
}

void build_sequence(struct sequence *sequence)
{
	merge_stacks(sequence);
	intern_frame_titles(sequence->profile, &sequence->title_table, &sequence->titles);
	find_functions(sequence);
}

void sequence_free(struct sequence *sequence)
{
	vector_free(&sequence->stacks);
	vector_free(&sequence->places);
	interner_free(&sequence->title_table);
	vector_free(&sequence->titles);
	interner_free(&sequence->functions);
	vector_free(&sequence->frame_functions);
	vector_free(&sequence->context_functions);
}
