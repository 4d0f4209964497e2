/* GCC's .afdo, version 2: words of 32 bits, and counters of two. */
#include "output/pgo/profiles.h"

enum { MAGIC = 0x67636461, VERSION = 2, INDIRECT_CALL = 7, WORKING_SETS = 128 };
#define TAG_NAMES 0xaa000000
#define TAG_FUNCTIONS 0xac000000
#define TAG_MODULES 0xae000000
#define TAG_WORKING_SET 0xaf000000

static void put_word(struct buffer *out, u32 word)
{
	put_bytes(out, &word, sizeof(word));
}

static void put_counter(struct buffer *out, u64 counter)
{
	put_bytes(out, &counter, sizeof(counter));
}

static void put_section(struct buffer *out, u32 tag, struct buffer *content)
{
	put_word(out, tag);
	put_word(out, content->size / sizeof(u32));
	put_bytes(out, content->bytes, content->size);
	content->size = 0;
}

static u32 name_number(struct interner *names, const char *name)
{
	return intern(names, name, strlen(name));
}

static void put_function(struct buffer *out, struct interner *names, const struct source_node *function)
{
	u32 lines = 0;
	FOR_EACH (node, &function->children)
		lines += (*node)->kind == NODE_LINE;
	put_word(out, name_number(names, function->name));
	put_word(out, lines);
	put_word(out, function->children.count - lines);
	FOR_EACH (entry, &function->children) {
		const struct source_node *node = *entry;
		put_word(out, node->place.line << 16 | node->place.discriminator);
		if (node->kind == NODE_FUNCTION) {
			put_function(out, names, node);
			continue;
		}
		put_word(out, node->children.count);
		put_counter(out, node->count);
		FOR_EACH (callee, &node->children) {
			put_word(out, INDIRECT_CALL);
			put_counter(out, name_number(names, (*callee)->name));
			put_counter(out, (*callee)->count);
		}
	}
}

void put_gcc_profile(struct buffer *out, const struct source_profile *profile)
{
	AUTO(interner_free) struct interner names = { 0 };
	AUTO(buffer_free) struct buffer functions = { 0 };
	AUTO(buffer_free) struct buffer section = { 0 };
	name_number(&names, "");
	put_word(&functions, profile->root.children.count);
	FOR_EACH (function, &profile->root.children) {
		put_counter(&functions, (*function)->entries);
		put_function(&functions, &names, *function);
	}
	put_bytes(out, (u32[]){ MAGIC, VERSION, 0 }, 3 * sizeof(u32));
	put_word(&section, names.entries.count);
	FOR_EACH (name, &names.entries) {
		put_word(&section, name->size + 1);
		put_bytes(&section, name->bytes, name->size + 1);
	}
	put_section(out, TAG_NAMES, &section);
	put_section(out, TAG_FUNCTIONS, &functions);
	put_word(&section, 0);
	put_section(out, TAG_MODULES, &section);
	/* GCC works out for itself what is hot. */
	put_repeated(&section, 0, WORKING_SETS * (sizeof(u32) + sizeof(u64)));
	put_section(out, TAG_WORKING_SET, &section);
}
