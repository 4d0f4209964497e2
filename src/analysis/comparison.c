#include "analysis/comparison.h"

#include "analysis/report.h"
#include "base/text.h"

/* A change of fewer standard errors may be chance. Many functions are compared at once, so two would be too few. */
enum { STANDARD_ERRORS = 3 };
/* Below this the test does not hold. */
enum { FEWEST_SAMPLES = 10 };

/* Without what may differ in the next build: the suffix of a compiler's copy, or the offset of unnamed code. */
static void put_lasting_name(struct buffer *out, const struct function *function)
{
	static const char *const suffixes[] = { " [clone ", ".constprop.", ".isra.", ".part.",
						".cold",    ".lto_priv.",  ".llvm." };
	if (function->kind == CODE_UNKNOWN && *function->name != '[') {
		put_format(out, "[%s]", function->binary);
		return;
	}
	size_t size = strlen(function->name);
	for (size_t i = 0; i < COUNT_OF(suffixes) && function->kind != CODE_JIT; i++) {
		const char *suffix = strstr(function->name, suffixes[i]);
		size = suffix ? MIN(size, (size_t)(suffix - function->name)) : size;
	}
	put_bytes(out, function->name, size);
}

void hash_paths(const struct stack_table *table, u64_vector *hashes)
{
	AUTO_FREE u64_vector of_functions = { 0 };
	AUTO(buffer_free) struct buffer name = { 0 };
	for (u32 i = 0; i < table->functions.ids.count; i++) {
		name.size = 0;
		put_lasting_name(&name, function_in(table, i));
		vector_push(&of_functions, hash_bytes(buffer_string(&name), name.size));
	}
	for (size_t node = 0; node < table->parents.count; node++) {
		u32 parent = table->parents.items[node];
		u64 hash = parent == NO_NODE ?
				   0 :
				   hash_bytes((u64[]){ hashes->items[parent],
						       of_functions.items[table->node_functions.items[node]] },
					      2 * sizeof(u64));
		vector_push(hashes, hash);
	}
}

static void add_paths(struct comparison *comparison, enum side side, const struct sequence *sequence, size_t event)
{
	AUTO(stack_table_free) struct stack_table table = { sequence, true };
	AUTO_FREE weight_vector totals = { 0 };
	AUTO_FREE u64_vector hashes = { 0 };
	comparison->totals[side] = weigh_nodes(&table, event, &totals);
	hash_paths(&table, &hashes);
	for (size_t node = 0; node < totals.count; node++)
		weight_add(&map_at(&comparison->paths, hashes.items[node])->self[side], totals.items[node]);
}

void add_side(struct comparison *comparison, enum side side, const struct sequence *sequence, size_t event)
{
	AUTO(buffer_free) struct buffer name = { 0 };
	FOR_EACH (stack, &sequence->stacks) {
		if (context_of(sequence->profile, stack)->event != event)
			continue;
		name.size = 0;
		put_lasting_name(&name, function_numbered(sequence, sequence->frame_functions.items[stack->self]));
		u32 index = intern(&comparison->names, buffer_string(&name), name.size);
		vector_extend_to(&comparison->changes, (size_t)index + 1);
		comparison->changes.items[index].name = interned_bytes(&comparison->names, index);
		weight_add(&comparison->changes.items[index].self[side], stack->weight);
	}
	add_paths(comparison, side, sequence, event);
}

/* The usual test of two proportions. */
void judge_change(const struct comparison *comparison, struct change *change)
{
	const struct weight *totals = comparison->totals;
	double before = (double)totals[BEFORE].samples, after = (double)totals[AFTER].samples;
	u64 samples = change->self[BEFORE].samples + change->self[AFTER].samples;
	double pooled = (double)samples / (before + after);
	double variance = pooled * (1 - pooled) * (1 / before + 1 / after);
	change->points = percent_of(change->self[AFTER].period, totals[AFTER].period) -
			 percent_of(change->self[BEFORE].period, totals[BEFORE].period);
	change->is_noise = samples < FEWEST_SAMPLES ||
			   change->points * change->points <= STANDARD_ERRORS * STANDARD_ERRORS * variance * 100 * 100;
}

static int compare_changes(const void *left, const void *right)
{
	const struct change *a = left, *b = right;
	int order = a->is_noise != b->is_noise ? COMPARE(a->is_noise, b->is_noise) :
						 COMPARE(b->points * b->points, a->points * a->points);
	return order ? order : strcmp(a->name, b->name);
}

void rank_changes(struct comparison *comparison)
{
	FOR_EACH (change, &comparison->changes)
		judge_change(comparison, change);
	vector_sort(&comparison->changes, compare_changes);
}

void comparison_free(struct comparison *comparison)
{
	interner_free(&comparison->names);
	vector_free(&comparison->changes);
	map_free(&comparison->paths);
}
