#include "binary/debug_info.h"

#include "binary/ranges.h"
#include "binary/search.h"
#include "binary/split_dwarf.h"

#include <dwarf.h>

/* elfutils has no name for it. */
enum { DW_AT_GNU_discriminator = 0x2136 };

enum { DEEPEST_NESTING = 1000, LARGEST_DROPPED = 1 << 20, NO_SCOPE = UINT32_MAX };

/* A function, or an inlined copy of one. */
struct scope {
	Dwarf_Die die;
	u32 caller; /* the scope that it was inlined into */
};

struct function {
	u32 scope;
	bool is_indexed;
	struct ranges inlined; /* of scopes */
};

/*
 * Most of a unit describes types, so functions are looked for in steps. GCC puts nearly all at the top, and LLVM in
 * their namespaces; those of local classes can be anywhere.
 */
enum reach { REACH_TOP, REACH_NAMESPACES, REACH_ALL, REACHES };

struct unit {
	Dwarf_Die root;
	Dwarf_Die content; /* the root, or that of its split unit */
	enum reach searched; /* how many of `places` are made */
	struct ranges places[REACHES]; /* of the functions */
	VECTOR(struct function) functions;
	VECTOR(struct scope) scopes;
	/* The linker puts dropped code at address 0. Up to here, its lines are mixed with those of real code. */
	u64 dropped_end;
	struct dwarf_file *split;
	u64 split_base; /* what its ranges are relative to, which only the skeleton says */
};

struct debug_info {
	struct dwarf_file main, shared;
	struct elf_file *shared_file;
	struct split_dwarf split;
	VECTOR(struct unit) units;
	struct ranges ranges; /* of the units */
	struct debug_faults faults;
	size_t unit_memory;
};

static bool add_ranges(struct ranges *ranges, struct unit *unit, Dwarf_Die *die, u32 source)
{
	size_t count = ranges->all.count;
	Dwarf_Addr base = 0, start, end;
	bool is_relative = unit->split_base && dwarf_hasattr(die, DW_AT_ranges);
	for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;) {
		u64 shift = is_relative && !base ? unit->split_base : 0;
		if (start + shift <= 1)
			unit->dropped_end = MAX(unit->dropped_end, end);
		else if (start < end)
			ranges_add(ranges, start + shift, end - start, source);
	}
	return ranges->all.count > count;
}

static void index_units(struct debug_info *info)
{
	size_t header_size;
	/* By offset, since dwarf_get_units() stops at the first unit that it cannot read. */
	for (Dwarf_Off offset = 0, next;
	     dwarf_next_unit(info->main.dwarf, offset, &next, &header_size, NULL, NULL, NULL, NULL, NULL, NULL) == 0 &&
	     next > offset;
	     offset = next) {
		struct unit unit = { 0 };
		if (!dwarf_offdie(info->main.dwarf, offset + header_size, &unit.root) || dwarf_tag(&unit.root) <= 0)
			info->faults.bad_units++;
		else if (add_ranges(&info->ranges, &unit, &unit.root, info->units.count))
			vector_push(&info->units, unit);
	}
	ranges_seal(&info->ranges);
}

struct debug_info *debug_info_open(const struct binary *binary, const struct elf_file *file,
				   const struct elf_file *debug)
{
	static const char *const sections[] = { ".debug_info",	   ".debug_abbrev",
						".debug_str",	   ".debug_str_offsets",
						".debug_line",	   ".debug_line_str",
						".debug_rnglists", NULL };
	struct debug_info *info = NEW(struct debug_info);
	info->split = (struct split_dwarf){ binary, file };
	info->split.addresses = debug_section(&info->main, debug, ".debug_addr");
	info->split.ranges = debug_section(&info->main, debug, ".debug_ranges");
	dwarf_file_begin(&info->main, debug);
	dwarf_file_add(&info->main, ".debug_addr", info->split.addresses);
	dwarf_file_add(&info->main, ".debug_ranges", info->split.ranges);
	for (const char *const *name = sections; *name; name++)
		dwarf_file_add(&info->main, *name, debug_section(&info->main, debug, *name));
	if (!dwarf_file_finish(&info->main)) {
		debug_info_close(info);
		return NULL;
	}
	info->shared_file = find_shared_debug_file(binary, file, debug);
	if (info->shared_file && dwarf_file_open(&info->shared, info->shared_file, sections))
		dwarf_setalt(info->main.dwarf, info->shared.dwarf);
	else
		info->faults.lacks_shared_file = elf_section_named(debug, ".gnu_debugaltlink");
	index_units(info);
	return info;
}

void debug_info_close(struct debug_info *info)
{
	if (!info)
		return;
	FOR_EACH (unit, &info->units) {
		FOR_EACH (function, &unit->functions)
			ranges_free(&function->inlined);
		for (int reach = 0; reach < REACHES; reach++)
			ranges_free(&unit->places[reach]);
		vector_free(&unit->functions);
		vector_free(&unit->scopes);
		if (unit->split)
			dwarf_file_close(unit->split);
		free(unit->split);
	}
	vector_free(&info->units);
	ranges_free(&info->ranges);
	split_dwarf_free(&info->split);
	dwarf_file_close(&info->main);
	dwarf_file_close(&info->shared);
	elf_file_close(info->shared_file);
	free(info);
}

size_t debug_info_size(const struct debug_info *info)
{
	/* libdw's own share of a unit is about a kilobyte. */
	return info->main.inflated_size + info->shared.inflated_size + info->split.package_content.inflated_size +
	       info->units.count * KIB(1) + info->unit_memory;
}

struct debug_faults debug_info_faults(const struct debug_info *info)
{
	return info->faults;
}

static bool is_block(int tag)
{
	return tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
	       tag == DW_TAG_catch_block;
}

static enum reach reach_into(int tag)
{
	if (tag == DW_TAG_namespace || tag == DW_TAG_module)
		return REACH_NAMESPACES;
	bool is_type = tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type ||
		       tag == DW_TAG_enumeration_type;
	return is_type || tag == DW_TAG_subprogram || is_block(tag) ? REACH_ALL : REACHES;
}

#define FOR_EACH_CHILD(die, parent, depth)                                                           \
	for (int status_ = (depth) < DEEPEST_NESTING ? dwarf_child(parent, &die) : -1; status_ == 0; \
	     status_ = dwarf_siblingof(&die, &die))

static void find_functions(struct unit *unit, Dwarf_Die *parent, enum reach reach, int depth)
{
	Dwarf_Die die;
	FOR_EACH_CHILD (die, parent, depth) {
		int tag = dwarf_tag(&die);
		if (tag == DW_TAG_subprogram && add_ranges(&unit->places[reach], unit, &die, unit->functions.count)) {
			vector_push(&unit->functions, (struct function){ unit->scopes.count });
			vector_push(&unit->scopes, (struct scope){ die, NO_SCOPE });
		}
		if (reach_into(tag) <= reach)
			find_functions(unit, &die, reach, depth + 1);
	}
}

static void find_inlined(struct unit *unit, struct ranges *ranges, Dwarf_Die *parent, u32 caller, int depth)
{
	Dwarf_Die die;
	FOR_EACH_CHILD (die, parent, depth) {
		int tag = dwarf_tag(&die);
		u32 scope = caller;
		if (tag == DW_TAG_inlined_subroutine && add_ranges(ranges, unit, &die, unit->scopes.count)) {
			vector_push(&unit->scopes, (struct scope){ die, caller });
			scope = unit->scopes.count - 1;
		}
		if (is_block(tag))
			find_inlined(unit, ranges, &die, scope, depth + 1);
	}
}

static void open_unit(struct debug_info *info, struct unit *unit)
{
	u8 type = 0;
	unit->content = unit->root;
	dwarf_cu_info(unit->root.cu, NULL, &type, NULL, NULL, NULL, NULL, NULL);
	if (type == DW_UT_skeleton) {
		unit->split = NEW(struct dwarf_file);
		if (open_split_unit(&info->split, &unit->root, unit->split, &unit->content)) {
			dwarf_lowpc(&unit->root, &unit->split_base);
		} else {
			info->faults.missing_split_units++;
			unit->content = unit->root;
		}
	}
	info->unit_memory += KIB(16) + (unit->split ? unit->split->inflated_size : 0);
}

static const struct ranges *places_within(struct debug_info *info, struct unit *unit, enum reach reach)
{
	for (; unit->searched <= reach; unit->searched++) {
		struct ranges *places = &unit->places[unit->searched];
		if (!unit->searched)
			open_unit(info, unit);
		find_functions(unit, &unit->content, unit->searched, 0);
		ranges_seal(places);
		/* Their lines, which libdw keeps, take many times what this index does. */
		info->unit_memory += places->all.count * KIB(4);
	}
	return &unit->places[reach];
}

/* The innermost, or NULL. */
static struct scope *scope_at(struct debug_info *info, struct unit *unit, struct probe *probe)
{
	for (enum reach reach = 0; reach < REACHES; reach++) {
		const struct ranges *places = places_within(info, unit, reach);
		u32 range = range_at(places, probe);
		if (range == NO_RANGE)
			continue;
		struct function *function = &unit->functions.items[range_source(places, range)];
		if (!function->is_indexed) {
			Dwarf_Die die = unit->scopes.items[function->scope].die;
			find_inlined(unit, &function->inlined, &die, function->scope, 0);
			ranges_seal(&function->inlined);
			function->is_indexed = true;
		}
		range = range_at(&function->inlined, probe);
		return &unit->scopes
				.items[range == NO_RANGE ? function->scope : range_source(&function->inlined, range)];
	}
	return NULL;
}

static const char *keep(struct source_chain *source, const char *text)
{
	return text ? arena_string(&source->strings, text) : NULL;
}

static Dwarf_Addr address_of_line(Dwarf_Lines *lines, size_t index)
{
	Dwarf_Addr address = 0;
	dwarf_lineaddr(dwarf_onesrcline(lines, index), &address);
	return address;
}

static bool has_dropped_lines(struct unit *unit)
{
	Dwarf_Lines *lines;
	size_t count;
	return dwarf_getsrclines(&unit->root, &lines, &count) == 0 && count && address_of_line(lines, 0) <= 1;
}

static size_t count_lines_up_to(Dwarf_Lines *lines, size_t count, struct probe *probe)
{
	size_t low = 0;
	for (size_t high = count; low < high;) {
		size_t middle = (low + high) / 2;
		if (probe_is_past(probe, address_of_line(lines, middle)))
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct source_frame find_line(struct unit *unit, struct probe *probe, struct source_chain *source)
{
	Dwarf_Lines *lines;
	size_t count;
	if (!probe_is_past(probe, unit->dropped_end) || dwarf_getsrclines(&unit->root, &lines, &count) != 0)
		return (struct source_frame){ 0 };
	size_t low = count_lines_up_to(lines, count, probe);
	Dwarf_Line *line = low ? dwarf_onesrcline(lines, low - 1) : NULL;
	bool is_end = true;
	int number = 0;
	if (dwarf_lineendsequence(line, &is_end) != 0 || is_end || dwarf_lineno(line, &number) != 0)
		return (struct source_frame){ 0 };
	unsigned discriminator = 0;
	dwarf_linediscriminator(line, &discriminator);
	return (struct source_frame){ NULL, keep(source, dwarf_linesrc(line, NULL, NULL)), number, discriminator };
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name, Dwarf_Word otherwise)
{
	Dwarf_Word number;
	return dwarf_formudata(dwarf_attr(die, name, &(Dwarf_Attribute){ 0 }), &number) == 0 ? number : otherwise;
}

static struct source_frame call_site_of(struct unit *unit, Dwarf_Die *inlined, struct source_chain *source)
{
	Dwarf_Files *files;
	Dwarf_Word index = number_of(inlined, DW_AT_call_file, UINT64_MAX);
	if (dwarf_getsrcfiles(&unit->root, &files, NULL) != 0)
		return (struct source_frame){ 0 };
	return (struct source_frame){ .file = keep(source, dwarf_filesrc(files, index, NULL, NULL)),
				      .line = number_of(inlined, DW_AT_call_line, 0),
				      .discriminator = number_of(inlined, DW_AT_GNU_discriminator, 0) };
}

static const char *name_of(Dwarf_Die *die)
{
	static const unsigned attributes[] = { DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name };
	const char *name = NULL;
	for (size_t i = 0; !name && i < COUNT_OF(attributes); i++)
		name = dwarf_formstring(dwarf_attr_integrate(die, attributes[i], &(Dwarf_Attribute){ 0 }));
	return name;
}

static u32 first_line_of(struct scope *scope)
{
	int line = 0;
	return scope && dwarf_decl_line(&scope->die, &line) == 0 ? line : 0;
}

void debug_info_find(struct debug_info *info, struct probe *probe, bool wants_lines, struct source_chain *source)
{
	u32 range = range_at(&info->ranges, probe);
	if (range == NO_RANGE)
		return;
	struct unit *unit = &info->units.items[range_source(&info->ranges, range)];
	/* Only here can a dropped function's lines be, and only a full search finds how far they reach. */
	if (wants_lines && !probe_is_past(probe, LARGEST_DROPPED) && has_dropped_lines(unit))
		places_within(info, unit, REACH_ALL);
	struct scope *scope = scope_at(info, unit, probe);
	struct source_frame frame = wants_lines ? find_line(unit, probe, source) : (struct source_frame){ 0 };

	for (; scope && scope->caller != NO_SCOPE; scope = &unit->scopes.items[scope->caller]) {
		frame.first_line = source->wants_first_lines ? first_line_of(scope) : 0;
		frame.function = keep(source, name_of(&scope->die));
		vector_push(&source->frames, frame);
		frame = wants_lines ? call_site_of(unit, &scope->die, source) : (struct source_frame){ 0 };
	}
	frame.first_line = source->wants_first_lines ? first_line_of(scope) : 0;
	vector_push(&source->frames, frame);
}

u64 debug_info_prologue_end(struct debug_info *info, u64 start)
{
	enum { MOST_LINES = 64 };
	u32 range = range_at(&info->ranges, &(struct probe){ start });
	Dwarf_Lines *lines;
	size_t count;
	if (range == NO_RANGE ||
	    dwarf_getsrclines(&info->units.items[range_source(&info->ranges, range)].root, &lines, &count) != 0)
		return 0;
	size_t first = count_lines_up_to(lines, count, &(struct probe){ start - 1 });
	bool is_end = false;
	for (size_t i = first; i < MIN(count, first + MOST_LINES); i++)
		if (dwarf_lineprologueend(dwarf_onesrcline(lines, i), &is_end) == 0 && is_end)
			return address_of_line(lines, i);
	return 0;
}

const char *describe_faults(struct debug_faults faults)
{
	if (faults.bad_units)
		return "some units of its debug information are damaged or of an unknown version, and have no lines";
	if (faults.lacks_shared_file)
		return "the file that dwz made of its shared debug information was not found; install its debug "
		       "package";
	return faults.missing_split_units ? "some of its .dwo files were not found, so their inlined functions are "
					    "missing; put its .dwp beside it" :
					    NULL;
}
