#include "analysis/pgo/outline.h"

#include "base/text.h"
#include "binary/eh_frame.h"
#include "binary/plt.h"

static GElf_Sym symbol_numbered(const struct outline *outline, u32 number)
{
	GElf_Sym symbol = { 0 };
	gelf_getsym(outline->table->entries, (int)number, &symbol);
	return symbol;
}

const char *plain_name(const struct outline *outline, u32 symbol)
{
	return symbol ? elf_string(outline->file, outline->table->header.sh_link,
				   symbol_numbered(outline, symbol).st_name) :
			"";
}

static void list_symbols(struct outline *outline)
{
	size_t count = outline->table->entries->d_size / gelf_fsize(outline->file->handle, ELF_T_SYM, 1, EV_CURRENT);
	vector_extend_to(&outline->files, count);
	for (u32 number = 1, file = 0; number < count; number++) {
		GElf_Sym symbol = symbol_numbered(outline, number);
		const struct elf_section *section = elf_section_at(outline->file, symbol.st_shndx);
		unsigned type = GELF_ST_TYPE(symbol.st_info);
		outline->files.items[number] = file = type == STT_FILE ? number : file;
		/* Arm's $x and $d only say where code and data are. */
		if (section && section->header.sh_flags & SHF_ALLOC && type != STT_SECTION && type != STT_TLS &&
		    (type != STT_NOTYPE || !strchr("$", *plain_name(outline, number))))
			vector_push(&outline->symbols, (struct keyed){ symbol.st_value, number });
	}
	sort_keyed(outline->symbols.items, outline->symbols.count);
}

static u32 next_ordinal(struct outline *outline, u32_vector *counts, const char *name, size_t size)
{
	u32 index = intern(&outline->local_names, name, size);
	vector_extend_to(counts, (size_t)index + 1);
	return ++counts->items[index];
}

/* Local symbols of one name are numbered in the order of their addresses. */
static void number_locals(struct outline *outline)
{
	AUTO_FREE u32_vector counts = { 0 };
	AUTO(buffer_free) struct buffer name = { 0 };
	vector_extend_to(&outline->ordinals, outline->files.count);
	FOR_EACH (entry, &outline->symbols) {
		u32 number = entry->value;
		if (GELF_ST_BIND(symbol_numbered(outline, number).st_info) != STB_LOCAL)
			continue;
		name.size = 0;
		put_string(&name, plain_name(outline, number));
		/* BOLT reorders functions, and so knows them in its own output by their files too. */
		const char *file =
			outline->bolt_map.functions.count ? plain_name(outline, outline->files.items[number]) : "";
		if (*file)
			put_format(&name, "/%s", file);
		outline->ordinals.items[number] = next_ordinal(outline, &counts, name.bytes, name.size);
	}
}

/* Assembly code has symbols with no type and no size. Only the first and the global ones start functions. */
static bool starts_function(const GElf_Sym *symbol, const struct outlined *last)
{
	bool is_label = GELF_ST_TYPE(symbol->st_info) == STT_NOTYPE && GELF_ST_BIND(symbol->st_info) == STB_LOCAL;
	if (!last || symbol->st_size)
		return true;
	return last->size ? symbol->st_value >= last->start + last->size : !is_label;
}

static void add_symbol(struct outline *outline, u32 number)
{
	GElf_Sym symbol = symbol_numbered(outline, number);
	const GElf_Shdr *section = &elf_section_at(outline->file, symbol.st_shndx)->header;
	struct outlined *last = outline->functions.count ? vector_last(&outline->functions) : NULL;
	if (!(section->sh_flags & SHF_EXECINSTR) || GELF_ST_TYPE(symbol.st_info) == STT_OBJECT)
		ranges_add(&outline->data, symbol.st_value, symbol.st_size, number);
	else if (last && last->start == symbol.st_value)
		last->size = MAX(last->size, symbol.st_size);
	else if (symbol.st_value - section->sh_addr < section->sh_size && starts_function(&symbol, last))
		vector_push(&outline->functions, (struct outlined){ symbol.st_value, symbol.st_size, number });
}

static int compare_starts(const void *left, const void *right)
{
	return COMPARE(((const struct outlined *)left)->start, ((const struct outlined *)right)->start);
}

static void add_unnamed_functions(struct outline *outline)
{
	AUTO(ranges_free) struct ranges bounds = { 0 };
	read_function_bounds(outline->target->image->file, &bounds);
	size_t named = outline->functions.count;
	for (u32 i = 0, next = 0; i < bounds.all.count; i++) {
		u64 start = range_start(&bounds, i);
		while (next < named && outline->functions.items[next].start <= start)
			next++;
		struct outlined *before = next ? &outline->functions.items[next - 1] : NULL;
		if (before && before->start == start)
			before->size = MAX(before->size, range_size(&bounds, i));
		else if ((!before || start >= before->start + before->size) &&
			 !plt_section_at(outline->target->image->file, &(struct probe){ start }))
			vector_push(&outline->functions, (struct outlined){ start, range_size(&bounds, i) });
	}
	if (outline->functions.count > named)
		vector_sort(&outline->functions, compare_starts);
}

struct error *outline_read(struct outline *outline)
{
	const struct image *image = outline->target->image;
	outline->file = image->symbols.sources.count ? image->symbols.sources.items->file : NULL;
	outline->table = outline->file ? image->symbols.sources.items->table : NULL;
	if (!outline->table || outline->table->header.sh_type != SHT_SYMTAB)
		return error_new("%s: it is stripped; give the file as it was linked", outline->target->path);
	if (!read_bolt_map(image->file, &outline->bolt_map))
		return error_new(
			"%s: its .note.bolt_bat is damaged, or not as BOLT 22 writes it; profile the original instead",
			outline->target->path);
	if (!outline->bolt_map.functions.count && elf_section_named(image->file, ".note.bolt_info"))
		return error_new("%s: BOLT rewrote it without -enable-bat, so a profile of it fits no input; profile "
				 "the original instead",
				 outline->target->path);
	list_symbols(outline);
	number_locals(outline);
	FOR_EACH (entry, &outline->symbols)
		add_symbol(outline, entry->value);
	ranges_seal(&outline->data);
	add_unnamed_functions(outline);
	/* A damaged symbol may claim any size. */
	FOR_EACH (function, &outline->functions)
		function->size = MIN(function->size, elf_bytes_at(image->file, function->start).count);
	return NULL;
}

static bool is_in_same_section(const struct outline *outline, u64 first, u64 second)
{
	FOR_EACH (section, &outline->target->image->file->sections)
		if (section->header.sh_flags & SHF_EXECINSTR &&
		    first - section->header.sh_addr < section->header.sh_size)
			return second - section->header.sh_addr < section->header.sh_size;
	return false;
}

/* BOLT does not read the .rela.plt of a static program, and takes all its stubs for one function. */
static bool has_named_stubs(const struct elf_file *file)
{
	return elf_section_named(file, ".dynamic") || !elf_section_named(file, ".rela.plt");
}

const struct outlined *function_at(struct outline *outline, u64 address)
{
	size_t low = 0;
	for (size_t high = address ? outline->functions.count : 0; low < high;) {
		size_t middle = (low + high) / 2;
		if (outline->functions.items[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	const struct outlined *before = low ? &outline->functions.items[low - 1] : NULL;
	if (!address || (before && address - before->start < before->size))
		return before;
	const struct elf_file *file = outline->target->image->file;
	const struct elf_section *stubs = plt_section_at(file, &(struct probe){ address });
	if (before && is_in_same_section(outline, before->start, address))
		return before;
	if (!stubs)
		return NULL;
	outline->stub =
		(struct outlined){ has_named_stubs(file) ? plt_stub_start(file, stubs, address) : stubs->header.sh_addr,
				   .is_stub = true };
	return &outline->stub;
}

static const char *name_of_symbol(struct outline *outline, u32 number)
{
	const char *name = plain_name(outline, number),
		   *file = outline->bolt_map.functions.count ? plain_name(outline, outline->files.items[number]) : "";
	u32 ordinal = outline->ordinals.items[number];
	return ordinal ? arena_format(&outline->arena, "%s%s%s/%u", name, *file ? "/" : "", file, ordinal) : name;
}

static const char *name_of_stub(struct outline *outline, u64 start)
{
	const struct image *image = outline->target->image;
	AUTO(buffer_free) struct buffer name = { 0 };
	if (has_named_stubs(image->file)) {
		const struct outlined *resolver = function_at(outline, plt_resolver(image->file, start));
		if (resolver && resolver->symbol)
			return arena_format(&outline->arena, "%s@PLT", name_of_symbol(outline, resolver->symbol));
		put_plt_name(&name, image->file, &image->symbols, start, false);
	}
	if (ends_with(buffer_string(&name), "@plt"))
		return arena_format(&outline->arena, "%.*s@PLT", (int)strcspn(name.bytes, "@"), name.bytes);
	return arena_format(&outline->arena, "__BOLT_PSEUDO_%s",
			    plt_section_at(image->file, &(struct probe){ start })->name);
}

const char *name_of_function(struct outline *outline, const struct outlined *function)
{
	const char **name = map_at(&outline->names, function->start);
	if (!*name)
		*name = function->is_stub ? name_of_stub(outline, function->start) :
			function->symbol  ? name_of_symbol(outline, function->symbol) :
					    arena_format(&outline->arena, "__BOLT_FDE_FUNCat%" PRIx64, function->start);
	return *name;
}

const char *name_of_data(struct outline *outline, u64 address, u64 *offset)
{
	u32 index = range_at(&outline->data, &(struct probe){ address });
	if (index == NO_RANGE)
		return NULL;
	*offset = address - range_start(&outline->data, index);
	const char **name = map_at(&outline->names, address - *offset);
	return *name ? *name :
		       (*name = name_of_symbol(outline,
					       range_source(&outline->data, first_alias(&outline->data, index))));
}

void outline_free(struct outline *outline)
{
	vector_free(&outline->symbols);
	vector_free(&outline->functions);
	ranges_free(&outline->data);
	interner_free(&outline->local_names);
	vector_free(&outline->ordinals);
	vector_free(&outline->files);
	map_free(&outline->names);
	bolt_map_free(&outline->bolt_map);
	arena_free(&outline->arena);
}
