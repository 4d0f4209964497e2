/* LLVM's sample profile, as text. */
#include "output/escape.h"
#include "output/pgo/profiles.h"

static void put_named(struct buffer *out, const struct source_node *node)
{
	put_printable(out, node->name);
	put_char(out, ':');
	put_decimal(out, node->count);
}

static void put_body(struct buffer *out, const struct source_node *function, int depth)
{
	FOR_EACH (entry, &function->children) {
		const struct source_node *node = *entry;
		put_repeated(out, ' ', depth);
		put_decimal(out, node->place.line);
		if (node->place.discriminator)
			put_format(out, ".%u", node->place.discriminator);
		put_string(out, ": ");
		node->kind == NODE_LINE ? put_decimal(out, node->count) : put_named(out, node);
		for (size_t i = 0; node->kind == NODE_LINE && i < node->children.count; i++) {
			put_char(out, ' ');
			put_named(out, node->children.items[i]);
		}
		put_char(out, '\n');
		if (node->kind == NODE_FUNCTION)
			put_body(out, node, depth + 1);
	}
}

void put_llvm_profile(struct buffer *out, const struct source_profile *profile)
{
	FOR_EACH (function, &profile->root.children) {
		put_named(out, *function);
		put_format(out, ":%" PRIu64 "\n", (*function)->entries);
		put_body(out, *function, 1);
	}
}
