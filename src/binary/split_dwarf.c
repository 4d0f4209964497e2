#include "binary/split_dwarf.h"

#include "base/text.h"
#include "binary/search.h"

#include <dwarf.h>

static const struct {
	const char *name;
	u32 column; /* its number in a package's index */
} kinds[SPLIT_KINDS] = {
	[SPLIT_INFO] = { ".debug_info.dwo", DW_SECT_INFO },
	[SPLIT_ABBREV] = { ".debug_abbrev.dwo", DW_SECT_ABBREV },
	[SPLIT_STR_OFFSETS] = { ".debug_str_offsets.dwo", DW_SECT_STR_OFFSETS },
	[SPLIT_RNGLISTS] = { ".debug_rnglists.dwo", DW_SECT_RNGLISTS },
	[SPLIT_STR] = { ".debug_str.dwo" },
};

static perfsift_bytes slice(perfsift_bytes whole, u64 offset, u64 size)
{
	if (offset >= whole.count)
		return (perfsift_bytes){ 0 };
	return (perfsift_bytes){ whole.items + offset, MIN(size, whole.count - offset) };
}

/* Narrows a package's `sections` to those of the unit `id`. False if its index does not list that unit. */
static bool slice_package(const struct elf_file *package, u64 id, perfsift_bytes sections[SPLIT_KINDS])
{
	const struct elf_section *index = elf_section_named(package, ".debug_cu_index");
	struct cursor in = elf_cursor(package, index ? index->stored : (perfsift_bytes){ 0 });
	take_u32(&in);
	u64 row_size = (u64)take_u32(&in) * sizeof(u32), rows = take_u32(&in), slots = take_u32(&in), row = 0;
	struct cursor ids = take_cursor(&in, slots * sizeof(u64)), row_numbers = take_cursor(&in, slots * sizeof(u32));
	while (!row && cursor_left(&row_numbers)) {
		u32 number = take_u32(&row_numbers);
		row = take_u64(&ids) == id ? number : 0;
	}
	struct cursor columns = take_cursor(&in, row_size);
	struct cursor offsets = take_cursor(&in, rows * row_size), sizes = take_cursor(&in, rows * row_size);
	take_bytes(&offsets, (row - 1) * row_size);
	take_bytes(&sizes, (row - 1) * row_size);
	while (row && cursor_left(&columns)) {
		u32 column = take_u32(&columns), offset = take_u32(&offsets), size = take_u32(&sizes);
		for (int kind = 0; kind < SPLIT_KINDS; kind++)
			if (column && kinds[kind].column == column)
				sections[kind] = slice(sections[kind], offset, size);
	}
	return row && !sizes.overrun;
}

static bool package_has(const struct elf_file *package, u64 id)
{
	return slice_package(package, id, (perfsift_bytes[SPLIT_KINDS]){ 0 });
}

static bool find_root(Dwarf *dwarf, u64 id, Dwarf_Die *root)
{
	for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, NULL, NULL, NULL) == 0;) {
		u64 found = 0;
		u8 type = 0;
		if (dwarf_cu_info(unit, NULL, &type, root, NULL, &found, NULL, NULL) == 0 &&
		    type == DW_UT_split_compile && found == id)
			return true;
	}
	return false;
}

static void read_sections(struct dwarf_file *owner, const struct elf_file *file, perfsift_bytes sections[SPLIT_KINDS])
{
	for (int kind = 0; kind < SPLIT_KINDS; kind++)
		sections[kind] = debug_section(owner, file, kinds[kind].name);
}

static bool object_has(const struct elf_file *object, u64 id)
{
	AUTO(dwarf_file_close) struct dwarf_file unit = { 0 };
	return dwarf_file_open(&unit, object,
			       (const char *[]){ kinds[SPLIT_INFO].name, kinds[SPLIT_ABBREV].name, NULL }) &&
	       find_root(unit.dwarf, id, &(Dwarf_Die){ 0 });
}

/* DWARF 5 took over GNU's attributes under new numbers. */
static Dwarf_Attribute *attribute_of(Dwarf_Die *die, unsigned standard, unsigned gnu, Dwarf_Attribute *attribute)
{
	return dwarf_attr(die, dwarf_hasattr(die, standard) ? standard : gnu, attribute);
}

static perfsift_bytes from_base(perfsift_bytes section, Dwarf_Die *skeleton, unsigned standard, unsigned gnu)
{
	Dwarf_Word base = 0;
	dwarf_formudata(attribute_of(skeleton, standard, gnu, &(Dwarf_Attribute){ 0 }), &base);
	return slice(section, base, UINT64_MAX);
}

static const struct elf_file *obtain(struct split_dwarf *split, const char *role, const char *name,
				     const char *directory, bool (*is_wanted)(const struct elf_file *found, u64 id),
				     u64 id)
{
	struct catalog *catalog = split->binary->catalog;
	struct member member = companion_member(split->binary, split->file, role);
	struct elf_file *file = is_packed(catalog) ?
					packed_elf(catalog, member) :
					find_split_file(split->binary, split->file, name, directory, is_wanted, id);
	if (note_elf(catalog, member, file))
		vector_push(&split->files, file);
	return file;
}

static bool find_in_package(struct split_dwarf *split, u64 id, perfsift_bytes sections[SPLIT_KINDS])
{
	if (!split->package) {
		AUTO_FREE char *name = format_string("%s.dwp", split->binary->path);
		split->package = obtain(split, "dwp", name, NULL, package_has, id);
		if (split->package)
			read_sections(&split->package_content, split->package, split->package_sections);
	}
	memcpy(sections, split->package_sections, sizeof(split->package_sections));
	return split->package && slice_package(split->package, id, sections);
}

static bool find_in_object(struct split_dwarf *split, Dwarf_Die *skeleton, u64 id, struct dwarf_file *unit,
			   perfsift_bytes sections[SPLIT_KINDS])
{
	Dwarf_Attribute attribute;
	const char *name = dwarf_formstring(attribute_of(skeleton, DW_AT_dwo_name, DW_AT_GNU_dwo_name, &attribute));
	const char *directory = dwarf_formstring(dwarf_attr(skeleton, DW_AT_comp_dir, &attribute));
	AUTO_FREE char *role = format_string("%016" PRIx64 ".dwo", id);
	const struct elf_file *object = name ? obtain(split, role, name, directory, object_has, id) : NULL;
	if (object)
		read_sections(unit, object, sections);
	return object;
}

bool open_split_unit(struct split_dwarf *split, Dwarf_Die *skeleton, struct dwarf_file *unit, Dwarf_Die *root)
{
	u64 id = 0;
	perfsift_bytes sections[SPLIT_KINDS];
	dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, NULL, &id, NULL, NULL);
	if (!find_in_package(split, id, sections) && !find_in_object(split, skeleton, id, unit, sections))
		return false;
	dwarf_file_begin(unit, split->file);
	for (int kind = 0; kind < SPLIT_KINDS; kind++)
		dwarf_file_add(unit, kinds[kind].name, sections[kind]);
	/* With its part of the program's tables, the unit can be read as if it stood alone. */
	dwarf_file_add(unit, ".debug_addr.dwo",
		       from_base(split->addresses, skeleton, DW_AT_addr_base, DW_AT_GNU_addr_base));
	dwarf_file_add(unit, ".debug_ranges.dwo",
		       from_base(split->ranges, skeleton, DW_AT_GNU_ranges_base, DW_AT_GNU_ranges_base));
	return dwarf_file_finish(unit) && find_root(unit->dwarf, id, root);
}

void split_dwarf_free(struct split_dwarf *split)
{
	dwarf_file_close(&split->package_content);
	FOR_EACH (file, &split->files)
		elf_file_close(*file);
	vector_free(&split->files);
}
