/* Kernel modules, looked up by the distance from where they were loaded: in their .ko file, or else in kallsyms. */
#include "binary/kernel.h"
#include "binary/search.h"

struct module {
	struct image *image; /* or else: */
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

static bool is_loaded_build(const struct binary *binary)
{
	AUTO_FREE char *path = format_string("/sys/module/%.*s/notes/.note.gnu.build-id", (int)strlen(binary->name) - 2,
					     binary->name + 1);
	struct perfsift_build_id loaded = build_id_in_file(path);
	return !binary->identity.build_id.size || same_build_id(&binary->identity.build_id, &loaded);
}

static const struct kallsyms *find_list(struct binary *binary)
{
	struct kernel *kernel = kernel_of(binary->catalog);
	struct member member = binary_member(binary, "listed");
	struct file_content mark;
	if (!kernel || (is_packed(binary->catalog) && !packed_content(binary->catalog, member, &mark)))
		return NULL;
	/* perf's cached list is from whenever it first met this kernel, and may have another build of the module. */
	const struct kallsyms *kallsyms = kernel->has_recorded_modules ? &kernel->kallsyms : NULL;
	if (!lists_same_load(binary, kallsyms) && (is_packed(binary->catalog) || is_loaded_build(binary)))
		kallsyms = live_kallsyms(binary->catalog);
	if (!lists_same_load(binary, kallsyms))
		return NULL;
	note_content(binary->catalog, member, (const u8 *)"\n", 1);
	binary->origin = "kallsyms";
	return kallsyms;
}

static void load(struct binary *binary)
{
	struct module module = { image_of(binary, find_binary_file(binary)) };
	module.kallsyms = module.image ? NULL : find_list(binary);
	if (module.image || module.kallsyms)
		binary->tables = memcpy(NEW(struct module), &module, sizeof(module));
}

static struct symbol find(struct binary *binary, struct probe *probe)
{
	const struct module *module = binary->tables;
	if (module->image)
		return image_find(module->image, probe);
	probe->address += binary->start;
	u32 index = range_before(&module->kallsyms->modules, probe);
	if (!is_own(binary, module->kallsyms, index))
		return (struct symbol){ SYMBOL_NONE };
	return (struct symbol){ SYMBOL_NAMED, index, range_start(&module->kallsyms->modules, index) - binary->start };
}

static void put_name(struct buffer *out, struct binary *binary, struct symbol symbol)
{
	const struct module *module = binary->tables;
	if (module->image)
		put_image_name(out, binary, module->image, symbol);
	else
		put_kallsyms_name(out, module->kallsyms, &module->kallsyms->modules, symbol.index);
}

const struct binary_kind module_kind = { "module",	    load,	    free, find, put_name, .code = kcore_code_at,
					 .is_kernel = true, .is_file = true };
