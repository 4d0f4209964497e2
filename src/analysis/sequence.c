#include "analysis/sequence.h"

#include "analysis/titles.h"
#include "base/sort.h"

enum { STEP = 6 };

static bool is_same_stack(const struct stack *a, const struct stack *b)
{
	return a->context == b->context && a->self == b->self && a->depth == b->depth &&
	       !memcmp(a->frames, b->frames, a->depth * sizeof(u32));
}

static u32 hash_stack(const struct stack *stack)
{
	return (u32)hash_word((u64)stack->context << 32 | stack->hash);
}

/* `slots` has a hash in the upper half, and a place plus 1 in the lower. */
static u32 place_stack(struct sequence *sequence, u64 *slots, size_t mask, const struct stack *stack)
{
	u64 hash = hash_stack(stack);
	for (size_t i = hash & mask;; i = (i + 1) & mask) {
		u32 place = (u32)slots[i] - 1;
		if (!slots[i]) {
			vector_push(&sequence->stacks, *stack);
			slots[i] = hash << 32 | sequence->stacks.count;
			return sequence->stacks.count - 1;
		}
		if (slots[i] >> 32 == hash && is_same_stack(&sequence->stacks.items[place], stack)) {
			weight_add(&sequence->stacks.items[place].weight, stack->weight);
			return place;
		}
	}
}

/* Finding a stack takes three loads that each wait for the last, so those of later stacks are begun in steps. */
static void look_ahead(const struct sequence *sequence, const u64 *slots, size_t mask, const struct stack *stacks)
{
	__builtin_prefetch(&slots[hash_stack(&stacks[3 * STEP]) & mask]);
	u32 far = (u32)slots[hash_stack(&stacks[2 * STEP]) & mask], near = (u32)slots[hash_stack(&stacks[STEP]) & mask];
	__builtin_prefetch(&sequence->stacks.items[far - (far != 0)]);
	if (near) {
		__builtin_prefetch(sequence->stacks.items[near - 1].frames);
		__builtin_prefetch(stacks[STEP].frames);
	}
}

/* Each worker has its own copy of the stacks that it met. */
static void merge_stacks(struct sequence *sequence)
{

	const struct profile *profile = sequence->profile;
	size_t count = profile->stacks.count, mask = power_of_two_from(count + count / 2 + 2) - 1;
	AUTO_FREE u64 *slots = allocate_table(mask + 1, sizeof(*slots));
	vector_extend_to(&sequence->places, count);
	vector_reserve(&sequence->stacks, count);
	FOR_EACH (run, &profile->sample_runs) {
		for (u32 i = run->first_stack + run->first_new; i < run->first_stack + run->end_of_new; i++) {
			if (i + 3 * STEP < count)
				look_ahead(sequence, slots, mask, &profile->stacks.items[i]);
			sequence->places.items[i] = place_stack(sequence, slots, mask, &profile->stacks.items[i]);
		}
	}
}

static enum code_kind kind_of(const struct frame *frame)
{
	if (frame->cut || frame->caller)
		return frame->cut ? CODE_CUT : CODE_INLINED;
	if (!frame_has_name(frame))
		return frame->is_state ? CODE_OFF_CPU : CODE_UNKNOWN;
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

bool replay_next(struct replay *replay)
{
	const struct profile *profile = replay->sequence->profile;
	if (replay->next_run == profile->sample_runs.count)
		return false;
	const struct sample_run *run = &profile->sample_runs.items[replay->next_run++];
	read_run(profile, run, &replay->samples);
	FOR_EACH (sample, &replay->samples)
		sample->stack = replay->sequence->places.items[run->first_stack + sample->stack];
	return true;
}

void replay_free(struct replay *replay)
{
	vector_free(&replay->samples);
}
