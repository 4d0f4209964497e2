#include "analysis/pgo/source_profile.h"

#include "base/sort.h"

struct builder {
	struct outline *outline;
	struct source_profile *profile;
	struct source_chain chain;
	struct probe probe; /* for which `chain` holds */
};

static struct source_node *child_of(struct source_profile *profile, struct source_node *parent,
				    struct source_node wanted)
{
	u64 key[] = { (uintptr_t)parent, (u64)wanted.place.line << 32 | wanted.place.discriminator,
		      (uintptr_t)wanted.name };
	u32 index = intern(&profile->keys, key, sizeof(key));
	if (index == profile->nodes.count) {
		vector_push(&profile->nodes, arena_copy(&profile->arena, &wanted, sizeof(wanted)));
		vector_push(&parent->children, *vector_last(&profile->nodes));
	}
	return profile->nodes.items[index];
}

/* As the compiler knew it before it made parts and copies of it. The suffix for unique names is part of the name. */
static const char *source_name(struct source_profile *profile, const char *name)
{
	const char *unique = strstr(name, ".__uniq."), *rest = unique ? unique + strlen(".__uniq.") : name;
	return intern_copy(&profile->names, name, rest - name + strcspn(rest, ".@"));
}

/* LLVM packs up to three numbers into a discriminator, each in 1, 7 or 14 bits. */
static u32 take_component(u32 *bits)
{
	u32 all = *bits;
	*bits >>= all & 1 ? 1 : all & 0x40 ? 14 : 7;
	return all & 1 ? 0 : all & 0x40 ? (all >> 2 & 0xfe0) | (all >> 1 & 0x1f) : all >> 1 & 0x1f;
}

/* `copies` is how many times over the instruction does the line's work, as in an unrolled loop. */
static struct source_place place_in(const struct source_profile *profile, const struct source_frame *frame, u32 *copies)
{
	u32 bits = profile->compiler == FOR_LLVM ? frame->discriminator : 0, discriminator = take_component(&bits);
	*copies = take_component(&bits);
	*copies = MAX(*copies, 1);
	return (struct source_place){ (frame->line - frame->first_line) & 0xffff, discriminator };
}

static struct source_node *function_node(struct builder *builder, const struct outlined *function)
{
	const char *name = function && !function->is_stub ? plain_name(builder->outline, function->symbol) : "";
	return *name ? child_of(builder->profile, &builder->profile->root,
				(struct source_node){ NODE_FUNCTION, .name = source_name(builder->profile, name) }) :
		       NULL;
}

/* Adds the count to each function on the way. NULL if the address has no line. */
static struct source_node *count_at(struct builder *builder, const struct outlined *function, u64 address, u64 count)
{
	struct source_profile *profile = builder->profile;
	if (address - builder->probe.address > builder->probe.ahead) {
		builder->probe = probe_at(address);
		builder->chain.frames.count = 0;
		arena_recycle(&builder->chain.strings);
		image_find_source(builder->outline->target->image, &builder->probe,
				  WITH_LINES | WITH_INLINES | WITH_FIRST_LINES, &builder->chain);
	}
	size_t depth = builder->chain.frames.count;
	struct source_node *node = depth && builder->chain.frames.items->file ? function_node(builder, function) : NULL;
	profile->counted += count;
	profile->counted_without_line += node ? 0 : count;
	u32 copies = 1;
	while (node && depth--) {
		const struct source_frame *frame = &builder->chain.frames.items[depth];
		struct source_node wanted = { depth ? NODE_FUNCTION : NODE_LINE, place_in(profile, frame, &copies) };
		wanted.name = depth ? source_name(profile, frame[-1].function ? frame[-1].function : "?") : NULL;
		node->count += count;
		node = child_of(profile, node, wanted);
	}
	/* A line's instructions all run as often as it does. */
	if (node)
		node->count = MAX(node->count, count * copies);
	return node;
}

/* `changes` has the addresses in the function at which the number of runs changes, and by how much. */
static void count_function(struct builder *builder, const struct outlined *function, const struct keyed *changes,
			   const struct keyed *end)
{
	u64 count = 0;
	for (u64 address = function->start; address < function->start + function->size;) {
		struct instruction instruction = instruction_at(builder->outline->target, address);
		for (; changes < end && changes->key <= address; changes++)
			count += changes->value;
		if (instruction.kind != STEP_INVALID)
			count_at(builder, function, address, count);
		address += MAX(instruction.size, 1);
	}
}

static void count_runs(struct builder *builder, bool are_plain_samples)
{
	struct outline *outline = builder->outline;
	AUTO_VECTOR(struct keyed) changes = { 0 };
	FOR_EACH_SLOT (slot, &outline->target->counts.leaps) {
		u64 start = slot->value.to, last = are_plain_samples ? start : slot->value.end;
		const struct outlined *function = start && start <= last ? function_at(outline, start) : NULL;
		if (function && !function->is_stub && last - function->start < function->size) {
			vector_push(&changes, (struct keyed){ start, slot->value.count });
			vector_push(&changes, (struct keyed){ last + 1, -slot->value.count });
		}
	}
	sort_keyed(changes.items, changes.count);
	for (size_t first = 0, end = 0; first < changes.count; first = end) {
		const struct outlined *function = function_at(outline, changes.items[first].key);
		/* Where functions overlap, the end of a run may be left over from the one before. */
		if ((i64)changes.items[end++].value < 0)
			continue;
		while (end < changes.count &&
		       changes.items[end].key - ((i64)changes.items[end].value < 0) < function->start + function->size)
			end++;
		count_function(builder, function, &changes.items[first], &changes.items[end]);
	}
}

static void count_calls(struct builder *builder)
{
	struct outline *outline = builder->outline;
	FOR_EACH_SLOT (slot, &outline->target->counts.leaps) {
		const struct leap *leap = &slot->value;
		const struct outlined *callee = function_at(outline, leap->to);
		if (!callee || callee->start != leap->to || strstr(plain_name(outline, callee->symbol), ".cold"))
			continue;
		struct source_node *called = function_node(builder, callee);
		const struct outlined *caller = called ? function_at(outline, leap->from) : NULL;
		/* A loop may start where its function does. */
		if (!called ||
		    (caller == callee && instruction_at(outline->target, leap->from).kind == STEP_CONDITIONAL))
			continue;
		called->entries += leap->count;
		struct source_node *line = caller ? count_at(builder, caller, leap->from, 0) : NULL;
		if (line)
			child_of(builder->profile, line, (struct source_node){ NODE_CALLEE, .name = called->name })
				->count += leap->count;
	}
}

static int compare_nodes(const void *left, const void *right)
{
	const struct source_node *a = *(struct source_node *const *)left, *b = *(struct source_node *const *)right;
	u64 x[] = { a->kind, a->place.line, a->place.discriminator, ~a->count },
	    y[] = { b->kind, b->place.line, b->place.discriminator, ~b->count };
	for (size_t i = 0; i < COUNT_OF(x); i++)
		if (x[i] != y[i])
			return COMPARE(x[i], y[i]);
	return strcmp(a->name, b->name);
}

struct error *build_source_profile(struct outline *outline, bool are_plain_samples, struct source_profile *profile)
{
	const struct target *target = outline->target;
	if (!image_dwarf_file(target->image))
		return error_new("%s: it has no debug information; build it with -g, and for clang with "
				 "-fdebug-info-for-profiling too",
				 target->path);
	if (outline->bolt_map.functions.count)
		return error_new("%s: BOLT has rewritten it; profile the compiler's own output instead", target->path);
	struct builder builder = { outline, profile };
	count_runs(&builder, are_plain_samples);
	if (!are_plain_samples)
		count_calls(&builder);
	vector_free(&builder.chain.frames);
	arena_free(&builder.chain.strings);
	size_t kept = 0;
	FOR_EACH (function, &profile->root.children)
		if ((*function)->count)
			profile->root.children.items[kept++] = *function;
	profile->root.children.count = kept;
	vector_sort(&profile->root.children, compare_nodes);
	FOR_EACH (node, &profile->nodes)
		vector_sort(&(*node)->children, compare_nodes);
	return kept ? NULL :
		      error_new("%s: none of the code that was sampled has source lines; build it with -g",
				target->path);
}

void source_profile_free(struct source_profile *profile)
{
	FOR_EACH (node, &profile->nodes)
		vector_free(&(*node)->children);
	vector_free(&profile->root.children);
	vector_free(&profile->nodes);
	interner_free(&profile->names);
	interner_free(&profile->keys);
	arena_free(&profile->arena);
}
