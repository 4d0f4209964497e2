#include "analysis/stack_table.h"

static u32 child_of(struct stack_table *table, u32 parent, u32 function)
{
	u32 *node = map_at(&table->nodes, (u64)(parent + 1) << 32 | function);
	if (!*node) {
		vector_push(&table->parents, parent);
		vector_push(&table->node_functions, function);
		*node = table->parents.count;
	}
	return *node - 1;
}

u32 node_of_stack(struct stack_table *table, const struct stack *stack)
{
	const struct sequence *sequence = table->sequence;
	u32 node = NO_NODE, depth = stack->depth + table->starts_with_threads;
	size_t known = table->last_path.count;
	vector_extend_to(&table->last_path, depth);
	for (u32 level = 0, *path = table->last_path.items; level < depth; node = path[level++]) {
		u32 i = depth - 1 - level;
		u32 function = number_for(&table->functions, i == stack->depth ?
								     sequence->context_functions.items[stack->context] :
								     sequence->frame_functions.items[stack->frames[i]]);
		/* Most of a stack is that of the one before, and needs no search. */
		if (level >= known || table->parents.items[path[level]] != node ||
		    table->node_functions.items[path[level]] != function)
			path[level] = child_of(table, node, function);
	}
	return node;
}

struct weight weigh_nodes(struct stack_table *table, size_t event, weight_vector *totals)
{
	struct weight all = { 0 };
	FOR_EACH (stack, &table->sequence->stacks) {
		if (context_of(table->sequence->profile, stack)->event != event)
			continue;
		u32 node = node_of_stack(table, stack);
		vector_extend_to(totals, table->parents.count);
		weight_add(&totals->items[node], stack->weight);
	}
	for (size_t node = totals->count; node--;) {
		u32 parent = table->parents.items[node];
		weight_add(parent == NO_NODE ? &all : &totals->items[parent], totals->items[node]);
	}
	return all;
}

void stack_table_clear(struct stack_table *table)
{
	numbering_clear(&table->functions);
	map_free(&table->nodes);
	table->parents.count = table->node_functions.count = table->last_path.count = 0;
}

void stack_table_free(struct stack_table *table)
{
	numbering_free(&table->functions);
	map_free(&table->nodes);
	vector_free(&table->parents);
	vector_free(&table->node_functions);
	vector_free(&table->last_path);
}
