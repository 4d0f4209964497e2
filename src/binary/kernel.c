#include "binary/kernel.h"

#include "base/text.h"
#include "binary/search.h"

#include <sys/utsname.h>

#define LIVE_KALLSYMS "/proc/kallsyms"

static struct perfsift_build_id running_build_id(void)
{
	return build_id_in_file("/sys/kernel/notes");
}

/* The mapping is called [kernel.kallsyms]_text, or after whichever symbol perf took the address of. */
const char *kernel_anchor_name(const struct binary *binary)
{
	const char *bracket = strchr(binary->path, ']');
	return bracket && bracket[1] ? bracket + 1 : "_text";
}

/* Without a build id, this tells builds apart: the recorded mapping must end just where a part of the kernel does. */
static bool has_recorded_size(const struct binary *binary, const struct kernel *kernel)
{
	const struct ranges *symbols = &kernel->kallsyms.kernel;
	u64 end = binary->start + binary->size - kernel->slide;
	for (u32 i = range_before(symbols, &(struct probe){ end }); i != NO_RANGE && range_start(symbols, i) == end;
	     i--) {
		struct line name = kallsyms_entry(&kernel->kallsyms, symbols, i).name;
		if (line_equals(name, "_etext") || line_equals(name, "_edata") || line_equals(name, "_end"))
			return true;
	}
	return false;
}

/* For `path`, NULL means the pack's. */
static bool load_kallsyms(struct catalog *catalog, const char *path, struct member member, struct kallsyms *kallsyms)
{
	*kallsyms = (struct kallsyms){ 0 };
	return path ? store_lend_kallsyms(store_of(catalog), path, kallsyms) :
		      packed_content(catalog, member, &kallsyms->text) && kallsyms_parse(kallsyms);
}

static bool try_kallsyms(struct binary *binary, struct kernel *kernel, const char *path, bool must_fit)
{
	struct file_content *text = &kernel->kallsyms.text;
	struct member member = binary_member(binary, "kallsyms");
	u64 anchor = binary->anchor;
	if (!load_kallsyms(binary->catalog, path, member, &kernel->kallsyms))
		return false;
	bool is_placed = !binary->anchor || kallsyms_address(&kernel->kallsyms, kernel_anchor_name(binary), &anchor);
	kernel->slide = binary->anchor - anchor;
	if (!is_placed || (must_fit && !has_recorded_size(binary, kernel))) {
		kallsyms_free(&kernel->kallsyms);
		return false;
	}
	note_content(binary->catalog, member, text->bytes, text->size);
	binary->origin = kernel->path = format_string("%s", path ? path : "the pack");
	return true;
}

static bool try_cached_kallsyms(struct binary *binary, struct kernel *kernel, const struct perfsift_build_id *id)
{
	AUTO_FREE char *cache = cache_directory(binary->catalog);
	AUTO_FREE char *old_path = format_string("%s/" KERNEL_NAME "/%s", cache, build_id_text(id).text);
	AUTO_FREE char *path = format_string("%s/kallsyms", old_path);
	bool must_fit = !binary->identity.build_id.size;
	return id->size &&
	       (try_kallsyms(binary, kernel, path, must_fit) || try_kallsyms(binary, kernel, old_path, must_fit));
}

/* `perf record --kcore` keeps a copy with the recording. */
static bool try_recorded_kallsyms(struct binary *binary, struct kernel *kernel)
{
	const char *directory = binary->catalog->recording->directory;
	AUTO_FREE char *path = format_string("%s/kcore_dir/kallsyms", directory ? directory : "");
	return kernel->has_recorded_modules = directory && try_kallsyms(binary, kernel, path, false);
}

static bool try_running_kernel(struct binary *binary, struct kernel *kernel)
{
	const struct perfsift_build_id *id = &binary->identity.build_id, running = running_build_id();
	const char *release = binary->catalog->recording->metadata.os_release;
	struct utsname here;
	if (id->size ? !same_build_id(id, &running) : release && uname(&here) == 0 && !equal(release, here.release))
		return false;
	/* The kernel takes ten times longer to write its list than we take to read a copy. */
	kernel->is_running =
		try_cached_kallsyms(binary, kernel, &running) || try_kallsyms(binary, kernel, LIVE_KALLSYMS, !id->size);
	return kernel->is_running;
}

static bool try_vmlinux(struct binary *binary, struct kernel *kernel)
{
	struct catalog *catalog = binary->catalog;
	struct member member = binary_member(binary, "vmlinux");
	struct image *image =
		image_of(binary, is_packed(catalog) && !catalog->options.vmlinux ? packed_elf(catalog, member) :
										   find_vmlinux(binary));
	u64 anchor = binary->anchor;
	if (!image || (anchor && !elf_symbol_address(&image->symbols, kernel_anchor_name(binary), &anchor))) {
		binary->image = NULL;
		return false;
	}
	note_elf(catalog, member, image->file);
	kernel->vmlinux = image;
	kernel->slide = binary->anchor - anchor;
	return true;
}

static bool try_what_was_given(struct binary *binary, struct kernel *kernel)
{
	const struct search_options *options = &binary->catalog->options;
	kernel->has_recorded_modules = true;
	if (options->kallsyms ? try_kallsyms(binary, kernel, options->kallsyms, false) : try_vmlinux(binary, kernel))
		return true;
	binary_set_problem(binary, PROBLEM_MISMATCH, "%s does not give the address of %s",
			   options->kallsyms ? options->kallsyms : options->vmlinux, kernel_anchor_name(binary));
	return false;
}

static bool try_everywhere(struct binary *binary, struct kernel *kernel)
{
	if (is_packed(binary->catalog)) {
		kernel->has_recorded_modules = true;
		binary_set_problem(binary, PROBLEM_MISSING, "its symbols were not found when the pack was made");
		return try_kallsyms(binary, kernel, NULL, false) || try_vmlinux(binary, kernel);
	}
	if (!binary->anchor) {
		binary_set_problem(binary, PROBLEM_MISMATCH,
				   "perf record was not allowed to see where the kernel was (kernel.kptr_restrict); "
				   "give --kallsyms a copy of " LIVE_KALLSYMS " from the same boot");
		return false;
	}
	/* A list is much quicker to read, but only vmlinux has lines and code. */
	bool wants_file = binary->catalog->options.wants_lines || binary->catalog->recording->pt.event;
	if ((wants_file && try_vmlinux(binary, kernel)) || try_recorded_kallsyms(binary, kernel) ||
	    try_running_kernel(binary, kernel) || try_cached_kallsyms(binary, kernel, &binary->identity.build_id) ||
	    (!wants_file && try_vmlinux(binary, kernel)))
		return true;
	free(MOVE(binary->explanation));
	binary_set_problem(binary, PROBLEM_MISSING,
			   "no symbols of the recorded build could be read (it is not the running kernel, or "
			   "kernel.kptr_restrict hides them); give --vmlinux or --kallsyms");
	return false;
}

static void unload(void *tables)
{
	struct kernel *kernel = tables;
	free(kernel->path);
	kallsyms_free(&kernel->kallsyms);
	kallsyms_free(&kernel->live);
	free(kernel);
}

static void load(struct binary *binary)
{
	const struct search_options *options = &binary->catalog->options;
	struct kernel *kernel = NEW(struct kernel);
	if (options->kallsyms || options->vmlinux ? try_what_was_given(binary, kernel) : try_everywhere(binary, kernel))
		binary->tables = kernel;
	else
		unload(kernel);
}

static struct symbol find_listed(const struct ranges *symbols, struct probe *probe)
{
	u32 index = range_before(symbols, probe);
	/* Each symbol ends where the next starts, and the last one within a page. */
	if (index == NO_RANGE ||
	    (index + 1 == symbols->all.count && !probe_is_in(probe, range_start(symbols, index), KIB(4))))
		return (struct symbol){ SYMBOL_NONE };
	return (struct symbol){ SYMBOL_NAMED, index, range_start(symbols, index) };
}

static struct symbol find(struct binary *binary, struct probe *probe)
{
	const struct kernel *kernel = binary->tables;
	probe->address -= kernel->slide;
	struct symbol symbol =
		kernel->vmlinux ? image_find(kernel->vmlinux, probe) : find_listed(&kernel->kallsyms.kernel, probe);
	symbol.start += kernel->slide;
	return symbol;
}

static void put_name(struct buffer *out, struct binary *binary, struct symbol symbol)
{
	const struct kernel *kernel = binary->tables;
	if (kernel->vmlinux)
		put_image_name(out, binary, kernel->vmlinux, symbol);
	else
		put_kallsyms_name(out, &kernel->kallsyms, &kernel->kallsyms.kernel, symbol.index);
}

static bool locate(const struct binary *binary, struct probe *probe)
{
	probe->address -= ((const struct kernel *)binary->tables)->slide;
	return binary->image;
}

static const struct elf_file *recorded_kcore(struct catalog *catalog)
{
	if (once_begin(&catalog->has_looked_for_kcore)) {
		const char *directory = catalog->recording->directory;
		AUTO_FREE char *path = format_string("%s/kcore_dir/kcore", directory ? directory : "");
		struct member member = { "kcore" };
		catalog->kcore = note_elf(catalog, member,
					  is_packed(catalog) ? packed_elf(catalog, member) :
					  directory	     ? elf_file_open(path) :
							       NULL);
		once_end(&catalog->has_looked_for_kcore);
	}
	return catalog->kcore;
}

perfsift_bytes kcore_code_at(struct binary *binary, u64 offset)
{
	const struct elf_file *kcore = recorded_kcore(binary->catalog);
	return kcore ? elf_bytes_at(kcore, offset + (binary->kind == &kernel_kind ? 0 : binary->start)) :
		       (perfsift_bytes){ 0 };
}

/* The kernel patches itself as it starts, so a copy of its memory is better than its file. */
static perfsift_bytes code_at(struct binary *binary, u64 address)
{
	perfsift_bytes code = kcore_code_at(binary, address);
	return code.count ? code : image_code_at(binary, address);
}

const struct binary_kind kernel_kind = { "kernel", load, unload, find, put_name, locate, code_at, .is_kernel = true };

struct kernel *kernel_of(const struct catalog *catalog)
{
	struct binary *binary = catalog->kernel;
	if (binary)
		binary_load(binary);
	return binary ? binary->tables : NULL;
}

u64 kernel_address_of(const struct catalog *catalog, const char *name)
{
	const struct kernel *kernel = kernel_of(catalog);
	u64 address;
	return kernel && (kernel->vmlinux ? elf_symbol_address(&kernel->vmlinux->symbols, name, &address) :
					    kallsyms_address(&kernel->kallsyms, name, &address)) ?
		       address + kernel->slide :
		       0;
}

bool is_from_running_kernel(const struct catalog *catalog)
{
	const struct binary *binary = catalog->kernel;
	const struct perfsift_metadata *metadata = &catalog->recording->metadata;
	if (binary && binary->identity.build_id.size) {
		struct perfsift_build_id running = running_build_id();
		return same_build_id(&binary->identity.build_id, &running);
	}
	struct utsname here;
	if (metadata->os_release && uname(&here) == 0)
		return equal(metadata->os_release, here.release) &&
		       (!metadata->arch || equal(metadata->arch, here.machine));
	return kernel_of(catalog) && kernel_of(catalog)->is_running;
}

const struct kallsyms *live_kallsyms(struct catalog *catalog)
{
	struct kernel *kernel = kernel_of(catalog);
	struct file_content *text = &kernel->live.text;
	if (once_begin(&kernel->has_live)) {
		struct member member = binary_member(catalog->kernel, "modules");
		bool is_running = !is_packed(catalog) && (kernel->is_running || is_from_running_kernel(catalog));
		if (load_kallsyms(catalog, is_running ? LIVE_KALLSYMS : NULL, member, &kernel->live))
			note_content(catalog, member, text->bytes, text->size);
		once_end(&kernel->has_live);
	}
	return kernel->live.kernel.all.count ? &kernel->live : NULL;
}
