/* Kernel modules, looked up by the distance from where they were loaded. */
#include "binary/kernel.h"

struct module {
	const struct kallsyms *kallsyms;
};

static bool is_own(const struct binary *binary, const struct kallsyms *kallsyms, u32 index)
{
	return index != NO_RANGE &&
	       line_equals(kallsyms_entry(kallsyms, &kallsyms->modules, index).module, binary->name);
}

/* A module lands somewhere else each time that it is loaded, so a list is good only if it has it at the same place. */
static bool lists_same_load(const struct binary *binary, const struct kallsyms *kallsyms)
{
	enum { MOST_PADDING = 64 };
	u32 first =
		kallsyms ? range_before(&kallsyms->modules, &(struct probe){ binary->start + MOST_PADDING }) : NO_RANGE;
	return is_own(binary, kallsyms, first) && range_start(&kallsyms->modules, first) >= binary->start;
}

static void load(struct binary *binary)
{
	struct kernel *kernel = kernel_of(binary->catalog);
	const struct kallsyms *kallsyms = kernel ? &kernel->kallsyms : NULL;
	if (kernel && !lists_same_load(binary, kallsyms))
		kallsyms = live_kallsyms(kernel);
	if (!lists_same_load(binary, kallsyms)) {
		binary_set_problem(binary, PROBLEM_MISSING,
				   "it was not found; give --kallsyms a copy from the same boot");
		return;
	}
	struct module *module = binary->tables = NEW(struct module);
	module->kallsyms = kallsyms;
}

static struct symbol find(struct binary *binary, struct probe *probe)
{
	const struct kallsyms *kallsyms = ((struct module *)binary->tables)->kallsyms;
	probe->address += binary->start;
	u32 index = range_before(&kallsyms->modules, probe);
	if (!is_own(binary, kallsyms, index))
		return (struct symbol){ SYMBOL_NONE };
	return (struct symbol){ SYMBOL_NAMED, index, range_start(&kallsyms->modules, index) - binary->start };
}

static void put_name(struct buffer *out, struct binary *binary, struct symbol symbol)
{
	const struct kallsyms *kallsyms = ((struct module *)binary->tables)->kallsyms;
	put_kallsyms_name(out, kallsyms, &kallsyms->modules, symbol.index);
}

const struct binary_kind module_kind = { load, free, find, put_name, .is_kernel = true, .is_file = true };
