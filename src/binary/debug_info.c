#include "binary/debug_info.h"

#include "base/threads.h"
#include "binary/line_table.h"
#include "binary/scopes.h"
#include "binary/search.h"
#include "binary/split_dwarf.h"

#include <dwarf.h>

/* elfutils has no name for it. */
enum { DW_AT_GNU_discriminator = 0x2136 };

enum section { INFO, ABBREV, STR, STR_OFFSETS, LINE_STR, RNGLISTS, ADDR, RANGES, SECTIONS };

static const char *const section_names[SECTIONS] = { ".debug_info",	   ".debug_abbrev",   ".debug_str",
						     ".debug_str_offsets", ".debug_line_str", ".debug_rnglists",
						     ".debug_addr",	   ".debug_ranges" };

/* A handle of libdw serves one thread at a time, so the units are dealt out to several. */
enum { MOST_READERS = 8 };
/* Each reader keeps about a kilobyte for every unit, its own or not, so many are only for large units. */
#define UNIT_OVERHEAD KIB(1)
#define UNIT_SIZE_PER_READER KIB(16)

struct reader {
	pthread_mutex_t mutex; /* for its units too */
	struct dwarf_file main, shared;
};

/* One that was hit. */
struct open_unit {
	Dwarf_Die root;
	struct dwarf_file split;
	struct scopes scopes;
	bool has_lines;
	struct line_table lines;
	size_t size; /* as last counted */
};

struct unit {
	Dwarf_Off root;
	struct open_unit *open;
};

struct sections {
	const struct elf_file *file;
	perfsift_bytes content[SECTIONS];
};

struct debug_info {
	struct sections main, shared;
	struct elf_file *shared_file;
	VECTOR(struct unit) units;
	struct ranges ranges; /* of the units */
	struct reader readers[MOST_READERS];
	size_t reader_count;
	atomic_size_t size;
	atomic_uint faults;

	pthread_mutex_t mutex; /* for the rest */
	struct dwarf_file inflated;
	struct split_dwarf split;
	bool has_line_sections;
	struct line_sections line_sections;
};

static perfsift_bytes read_section(struct debug_info *info, const struct elf_file *file, const char *name)
{
	size_t before = info->inflated.inflated_size;
	perfsift_bytes content = debug_section(&info->inflated, file, name);
	info->size += info->inflated.inflated_size - before;
	return content;
}

static void read_sections(struct debug_info *info, struct sections *sections, const struct elf_file *file)
{
	sections->file = file;
	for (int section = 0; file && section < SECTIONS; section++)
		sections->content[section] = read_section(info, file, section_names[section]);
}

static bool open_sections(struct dwarf_file *file, const struct sections *sections)
{
	dwarf_file_begin(file, sections->file);
	for (int section = 0; section < SECTIONS; section++)
		dwarf_file_add(file, section_names[section], sections->content[section]);
	return dwarf_file_finish(file);
}

static void open_reader(struct debug_info *info, struct reader *reader)
{
	if (open_sections(&reader->main, &info->main) && info->shared.file &&
	    open_sections(&reader->shared, &info->shared))
		dwarf_setalt(reader->main.dwarf, reader->shared.dwarf);
	info->size += info->units.count * UNIT_OVERHEAD;
}

static void index_units(struct debug_info *info, Dwarf *dwarf)
{
	size_t header_size, count = 1;
	/* By offset, since dwarf_get_units() stops at the first unit that it cannot read. */
	for (Dwarf_Off offset = 0, next;
	     dwarf_next_unit(dwarf, offset, &next, &header_size, NULL, NULL, NULL, NULL, NULL, NULL) == 0 &&
	     next > offset;
	     offset = next, count++) {
		Dwarf_Die root;
		if (!dwarf_offdie(dwarf, offset + header_size, &root) || dwarf_tag(&root) <= 0)
			info->faults |= FAULT_BAD_UNIT;
		else if (add_code_ranges(&info->ranges, &root, 0, info->units.count))
			vector_push(&info->units, (struct unit){ offset + header_size });
	}
	ranges_seal(&info->ranges);
	info->size += count * UNIT_OVERHEAD;
	info->reader_count = MIN(info->main.content[INFO].count / count / UNIT_SIZE_PER_READER + 1, MOST_READERS);
}

struct debug_info *debug_info_open(const struct binary *binary, const struct elf_file *file,
				   const struct elf_file *debug)
{
	struct debug_info *info = NEW(struct debug_info);
	read_sections(info, &info->main, debug);
	info->split = (struct split_dwarf){ binary, file, info->main.content[ADDR], info->main.content[RANGES] };
	info->shared_file = find_shared_debug_file(binary, file, debug);
	read_sections(info, &info->shared, info->shared_file);
	open_reader(info, info->readers);
	if (!info->readers->main.dwarf) {
		debug_info_close(info);
		return NULL;
	}
	if (!info->readers->shared.dwarf && elf_section_named(debug, ".gnu_debugaltlink"))
		info->faults |= FAULT_NO_SHARED_FILE;
	index_units(info, info->readers->main.dwarf);
	return info;
}

static void close_unit(struct open_unit *unit)
{
	if (!unit)
		return;
	scopes_free(&unit->scopes);
	line_table_free(&unit->lines);
	dwarf_file_close(&unit->split);
	free(unit);
}

void debug_info_close(struct debug_info *info)
{
	if (!info)
		return;
	FOR_EACH (unit, &info->units)
		close_unit(unit->open);
	vector_free(&info->units);
	ranges_free(&info->ranges);
	split_dwarf_free(&info->split);
	for (size_t i = 0; i < MOST_READERS; i++) {
		dwarf_file_close(&info->readers[i].main);
		dwarf_file_close(&info->readers[i].shared);
	}
	dwarf_file_close(&info->inflated);
	elf_file_close(info->shared_file);
	free(info);
}

size_t debug_info_size(const struct debug_info *info)
{
	return info->size;
}

unsigned debug_info_faults(const struct debug_info *info)
{
	return info->faults;
}

static void open_split(struct debug_info *info, struct open_unit *unit)
{
	LOCK_SCOPE(&info->mutex);
	size_t before = info->split.package_content.inflated_size;
	Dwarf_Die content;
	if (open_split_unit(&info->split, &unit->root, &unit->split, &content)) {
		unit->scopes.root = content;
		dwarf_lowpc(&unit->root, &unit->scopes.split_base);
	} else {
		info->faults |= FAULT_NO_SPLIT_UNIT;
	}
	info->size += info->split.package_content.inflated_size - before + unit->split.inflated_size;
}

/* The reader's lock is held. */
static struct open_unit *open_unit(struct debug_info *info, struct reader *reader, struct unit *unit)
{
	if (unit->open)
		return unit->open;
	if (!reader->main.elf)
		open_reader(info, reader);
	struct open_unit *open = unit->open = NEW(struct open_unit);
	u8 type = 0;
	dwarf_offdie(reader->main.dwarf, unit->root, &open->root);
	open->scopes.root = open->root;
	dwarf_cu_info(open->root.cu, NULL, &type, NULL, NULL, NULL, NULL, NULL);
	if (type == DW_UT_skeleton)
		open_split(info, open);
	return open;
}

static void count_size(struct debug_info *info, struct open_unit *unit)
{
	/* The first part is libdw's, for the unit's abbreviations. */
	size_t size = KIB(16) + unit->scopes.all.capacity * 2 * sizeof(struct scope) + line_table_size(&unit->lines);
	if (size != unit->size)
		info->size += size - unit->size;
	unit->size = size;
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name, Dwarf_Word otherwise)
{
	Dwarf_Word number;
	return dwarf_formudata(dwarf_attr(die, name, &(Dwarf_Attribute){ 0 }), &number) == 0 ? number : otherwise;
}

/* These are not inflated until a line is wanted. */
static const struct line_sections *line_sections_of(struct debug_info *info)
{
	LOCK_SCOPE(&info->mutex);
	const struct elf_file *file = info->main.file;
	if (!info->has_line_sections)
		info->line_sections = (struct line_sections){ elf_cursor(file, read_section(info, file, ".debug_line")),
							      elf_cursor(file, info->main.content[STR]),
							      elf_cursor(file, info->main.content[LINE_STR]) };
	info->has_line_sections = true;
	return &info->line_sections;
}

/* libdw decodes this attribute only if it has been given .debug_line. */
static bool find_line_offset(const struct sections *sections, Dwarf_Die *root, u64 *offset)
{
	Dwarf_Attribute attribute;
	u8 size;
	if (!dwarf_attr(root, DW_AT_stmt_list, &attribute) ||
	    dwarf_cu_info(root->cu, NULL, NULL, NULL, NULL, NULL, NULL, &size) != 0)
		return false;
	struct cursor in = elf_cursor(sections->file, sections->content[INFO]);
	take_bytes(&in, attribute.valp - in.next);
	*offset = take_number(&in, size);
	return !in.overrun;
}

static struct line_table *lines_of(struct debug_info *info, struct open_unit *unit)
{
	if (unit->has_lines)
		return &unit->lines;
	unit->has_lines = true;
	u64 offset;
	const char *directory = dwarf_formstring(dwarf_attr(&unit->root, DW_AT_comp_dir, &(Dwarf_Attribute){ 0 }));
	if (find_line_offset(&info->main, &unit->root, &offset) &&
	    !line_table_read(&unit->lines, line_sections_of(info), offset, directory))
		info->faults |= FAULT_BAD_UNIT;
	return &unit->lines;
}

static const char *keep(struct source_chain *source, const char *text)
{
	return text ? arena_string(&source->strings, text) : NULL;
}

static struct source_frame find_line(struct line_table *lines, struct probe *probe, struct source_chain *source)
{
	const struct line_row *row = line_row_at(lines, probe);
	return row ? (struct source_frame){ NULL, keep(source, line_file_path(lines, row->file)), row->line,
					    row->discriminator } :
		     (struct source_frame){ 0 };
}

static struct source_frame call_site_of(struct line_table *lines, Dwarf_Die *inlined, struct source_chain *source)
{
	return (struct source_frame){
		.file = keep(source, line_file_path(lines, number_of(inlined, DW_AT_call_file, UINT64_MAX))),
		.line = number_of(inlined, DW_AT_call_line, 0),
		.discriminator = number_of(inlined, DW_AT_GNU_discriminator, 0)
	};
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

static void list_levels(struct debug_info *info, struct open_unit *unit, struct probe *probe, unsigned details,
			struct source_chain *source)
{
	struct line_table *lines = details & WITH_LINES ? lines_of(info, unit) : NULL;
	struct scope *scope = details & WITH_INLINES ? scope_at(&unit->scopes, probe) : NULL;
	struct source_frame frame = lines ? find_line(lines, probe, source) : (struct source_frame){ 0 };
	for (; scope && scope->caller != NO_SCOPE; scope = &unit->scopes.all.items[scope->caller]) {
		frame.first_line = details & WITH_FIRST_LINES ? first_line_of(scope) : 0;
		frame.function = keep(source, name_of(&scope->die));
		vector_push(&source->frames, frame);
		frame = lines ? call_site_of(lines, &scope->die, source) : (struct source_frame){ 0 };
	}
	frame.first_line = details & WITH_FIRST_LINES ? first_line_of(scope) : 0;
	vector_push(&source->frames, frame);
}

/* NULL if no unit has the address. */
static struct unit *unit_at(struct debug_info *info, struct probe *probe, struct reader **reader)
{
	u32 range = range_at(&info->ranges, probe);
	if (range == NO_RANGE)
		return NULL;
	u32 index = range_source(&info->ranges, range);
	*reader = &info->readers[index % info->reader_count];
	return &info->units.items[index];
}

bool debug_info_find(struct debug_info *info, struct probe *probe, unsigned details, struct source_chain *source)
{
	struct reader *reader;
	struct unit *unit = unit_at(info, probe, &reader);
	if (!unit)
		return true;
	if (!lock_if(&reader->mutex, !source->is_impatient))
		return false;
	struct open_unit *open = open_unit(info, reader, unit);
	list_levels(info, open, probe, details, source);
	count_size(info, open);
	pthread_mutex_unlock(&reader->mutex);
	return true;
}

u64 debug_info_prologue_end(struct debug_info *info, u64 start)
{
	struct reader *reader;
	struct unit *unit = unit_at(info, &(struct probe){ start }, &reader);
	if (!unit)
		return 0;
	LOCK_SCOPE(&reader->mutex);
	struct open_unit *open = open_unit(info, reader, unit);
	u64 end = line_prologue_end(lines_of(info, open), start);
	count_size(info, open);
	return end;
}

const char *describe_faults(unsigned faults)
{
	if (faults & FAULT_BAD_UNIT)
		return "some units of its debug information are damaged or of an unknown version, and have no lines";
	if (faults & FAULT_NO_SHARED_FILE)
		return "the file that dwz made of its shared debug information was not found; install its debug "
		       "package";
	return faults & FAULT_NO_SPLIT_UNIT ? "some of its .dwo files were not found, so their inlined functions are "
					      "missing; put its .dwp beside it" :
					      NULL;
}
