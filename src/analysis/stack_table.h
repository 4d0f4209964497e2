/* Stacks as viewers store them: each node is a function and the node that called it, which comes before it. */
#pragma once

#include "analysis/sequence.h"
#include "base/numbering.h"

#define NO_NODE UINT32_MAX

/* Starts zeroed but for the first two. */
struct stack_table {
	const struct sequence *sequence;
	bool starts_with_threads;
	struct numbering functions; /* of the sequence's */
	u32_vector parents, node_functions;
	MAP(u32) nodes; /* by parent and function; plus 1 */
	u32_vector last_path; /* the nodes of the last stack, from its root */
};

/* The stack's innermost node, which is added if need be. */
u32 node_of_stack(struct stack_table *table, const struct stack *stack);
/* Adds the event's stacks. `totals` gets the weight under each node, and that of all is returned. */
struct weight weigh_nodes(struct stack_table *table, size_t event, weight_vector *totals);
void stack_table_clear(struct stack_table *table);
void stack_table_free(struct stack_table *table);

static inline const struct function *function_in(const struct stack_table *table, u32 number)
{
	return function_numbered(table->sequence, table->functions.ids.items[number]);
}
