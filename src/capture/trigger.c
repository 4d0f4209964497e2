#include "capture/trigger.h"

#include "base/maps_line.h"
#include "base/text.h"
#include "binary/demangle.h"
#include "binary/dwarf_file.h"
#include "capture/picker.h"

#include <ctype.h>
#include <sys/mman.h>

#define STOP_INDICATOR "magic_trace_stop_indicator"

static struct image *image_at(struct trigger *trigger, const char *path)
{
	trigger->catalog.recording = &trigger->recording;
	struct binary *binary = catalog_given_file(&trigger->catalog, path, &given_program_kind);
	binary_load(binary);
	return binary->image;
}

static struct error *pick_function(struct trigger *trigger, const char *program)
{
	const struct image *image = image_at(trigger, program);
	struct arena *arena = &trigger->catalog.arena;
	AUTO_FREE string_vector labels = { 0 };
	AUTO_FREE string_vector names = { 0 };
	AUTO(buffer_free) struct buffer label = { 0 };
	for (u32 i = 0; image && i < image->symbols.ranges.all.count; i++, label.size = 0) {
		GElf_Sym symbol;
		const char *name = elf_symbol_entry(&image->symbols, i, &symbol);
		if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || (names.count && equal(*vector_last(&names), name)))
			continue;
		put_demangled(&label, name);
		vector_push(&names, name);
		vector_push(&labels, equal(buffer_string(&label), name) ?
					     name :
					     arena_format(arena, "%s  %s", label.bytes, name));
	}
	size_t chosen = 0;
	TRY(pick(&labels, "function", "-trigger", &chosen));
	trigger->text = trigger->name = names.items[chosen];
	return NULL;
}

/* Cuts ":123" from the end. */
static u64 cut_number(char *text)
{
	char *colon = strrchr(text, ':');
	if (!colon || !colon[1] || colon[1 + strspn(colon + 1, "0123456789")])
		return 0;
	*colon = '\0';
	return strtoull(colon + 1, NULL, 10);
}

static bool cut_prefix(char **text, const char *prefix)
{
	bool has_it = starts_with(*text, prefix);
	*text += has_it ? strlen(prefix) : 0;
	return has_it;
}

struct error *trigger_parse(struct trigger *trigger, const char *text, const char *program)
{
	if (equal(text, "?") || equal(text, "symbol:?"))
		return pick_function(trigger, program);
	trigger->text = equal(text, ".") ? STOP_INDICATOR : text;
	char *name = arena_string(&trigger->catalog.arena, trigger->text), *end;
	bool is_symbol = cut_prefix(&name, "symbol:"), is_line = !is_symbol && cut_prefix(&name, "line:");
	trigger->name = name;
	if (!is_symbol && !is_line &&
	    (cut_prefix(&name, "addr:") || starts_with(name, "0x") || (isdigit((u8)*name) && !strchr(name, ':')))) {
		trigger->kind = TRIGGER_ADDRESS;
		trigger->number = strtoull(name, &end, 16);
		return *end || !trigger->number ? error_usage("-trigger: '%s' is not a hex address", name) : NULL;
	}
	if (!is_symbol && (trigger->column = cut_number(name))) {
		trigger->kind = TRIGGER_LINE;
		if (!(trigger->number = cut_number(name)))
			SWAP(trigger->number, trigger->column);
	}
	return is_line && trigger->kind != TRIGGER_LINE ? error_usage("-trigger: '%s' is not FILE:LINE", name) : NULL;
}

/* With or without its version, and demangled with or without its parameters. */
static bool is_called(const char *name, const char *wanted, struct buffer *scratch)
{
	size_t size = strcspn(name, "@");
	if (equal(name, wanted) || (strncmp(name, wanted, size) == 0 && !wanted[size] && name[size + 1] == '@'))
		return true;
	scratch->size = 0;
	put_demangled(scratch, name);
	return starts_with(wanted, buffer_string(scratch)) && strchr("(", wanted[scratch->size]);
}

static struct error *find_symbol(const struct trigger *trigger, const struct image *image, u64 *address)
{
	AUTO(buffer_free) struct buffer scratch = { 0 };
	const char *found = NULL;
	for (u32 i = 0; i < image->symbols.ranges.all.count; i++) {
		GElf_Sym symbol;
		const char *name = elf_symbol_entry(&image->symbols, i, &symbol);
		if (GELF_ST_TYPE(symbol.st_info) == STT_OBJECT || strstr(name, ".cold") ||
		    symbol.st_value == *address || !is_called(name, trigger->name, &scratch))
			continue;
		if (GELF_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC)
			return error_new("-trigger: %s only chooses, once, among versions for different CPUs; name one "
					 "of those, or a caller",
					 trigger->text);
		/* Older versions of a library's function are there only for older programs. */
		if (found && !strchr(name, '@') && !strchr(found, '@'))
			return error_new("-trigger: %s is both %s at %#" PRIx64 " and %s at %#" PRIx64
					 "; give the mangled name or the address",
					 trigger->text, found, *address, name, symbol.st_value);
		if (!found || strstr(name, "@@")) {
			found = name;
			*address = symbol.st_value;
		}
	}
	return NULL;
}

static bool is_at_line(const struct trigger *trigger, Dwarf_Line *line)
{
	int number = 0, column = 0;
	bool is_statement = false, is_end = true;
	dwarf_lineno(line, &number);
	dwarf_linecol(line, &column);
	dwarf_linebeginstatement(line, &is_statement);
	dwarf_lineendsequence(line, &is_end);
	const char *file =
		(u64)number == trigger->number && is_statement && !is_end ? dwarf_linesrc(line, NULL, NULL) : NULL;
	if (!file || !ends_with(file, trigger->name) || (trigger->column && (u64)column != trigger->column))
		return false;
	size_t before = strlen(file) - strlen(trigger->name);
	return !before || file[before - 1] == '/';
}

/* The lowest address of the line. */
static u64 find_line(const struct trigger *trigger, struct image *image)
{
	static const char *const sections[] = { ".debug_info", ".debug_abbrev",	     ".debug_line", ".debug_line_str",
						".debug_str",  ".debug_str_offsets", NULL };
	AUTO(dwarf_file_close) struct dwarf_file file = { 0 };
	const struct elf_file *debug = image_dwarf_file(image);
	if (!debug || !dwarf_file_open(&file, debug, sections))
		return 0;
	Dwarf_Addr lowest = 0, address;
	Dwarf_Die unit;
	for (Dwarf_CU *at = NULL; dwarf_get_units(file.dwarf, at, &at, NULL, NULL, &unit, NULL) == 0;) {
		Dwarf_Lines *lines;
		size_t count;
		for (size_t i = 0; (i || dwarf_getsrclines(&unit, &lines, &count) == 0) && i < count; i++)
			if (is_at_line(trigger, dwarf_onesrcline(lines, i)) &&
			    dwarf_lineaddr(dwarf_onesrcline(lines, i), &address) == 0 &&
			    elf_bytes_at(image->file, address).count && address > sizeof(GElf_Ehdr) &&
			    (!lowest || address < lowest))
				lowest = address;
	}
	return lowest;
}

struct error *trigger_find(struct trigger *trigger, const char *path, u64 *offset)
{
	struct image *image = image_at(trigger, path);
	u64 address = trigger->kind == TRIGGER_ADDRESS ? trigger->number : 0;
	*offset = 0;
	if (!image)
		return NULL;
	if (trigger->kind == TRIGGER_SYMBOL)
		TRY(find_symbol(trigger, image, &address));
	else if (trigger->kind == TRIGGER_LINE)
		address = find_line(trigger, image);
	FOR_EACH (segment, &image->file->segments)
		if (address && segment->p_flags & PF_X && address - segment->p_vaddr < segment->p_filesz)
			*offset = address - segment->p_vaddr + segment->p_offset;
	return NULL;
}

struct error *trigger_not_found(const struct trigger *trigger)
{
	static const char *const cures[] = {
		[TRIGGER_SYMBOL] =
			"has no such function; it may be inlined or stripped, and -trigger '?' lists the program's",
		[TRIGGER_ADDRESS] = "has no code there",
		[TRIGGER_LINE] = "has no code for that line; build with -g",
	};
	return error_new("-trigger %s: what is loaded %s", trigger->text, cures[trigger->kind]);
}

static struct error *look_in_mapping(struct trigger *trigger, const char *path, struct maps_line line, bool is_program,
				     u64 *address)
{
	u64 offset = 0;
	/* An address is one that the program was linked for, or else one in the process. */
	if (is_program || trigger->kind != TRIGGER_ADDRESS)
		TRY(trigger_find(trigger, path, &offset));
	if (offset && offset - line.offset < line.end - line.start)
		*address = line.start + offset - line.offset;
	else if (trigger->kind == TRIGGER_ADDRESS && trigger->number >= line.start && trigger->number < line.end)
		*address = trigger->number;
	return NULL;
}

struct error *trigger_find_in_process(struct trigger *trigger, int pid, u64 *address, struct perfsift_mmap *place)
{
	struct arena *arena = &trigger->catalog.arena;
	const char *program = arena_format(arena, "/proc/%d/exe", pid);
	struct stat status;
	AUTO(file_unload) struct file_content maps = { 0 };
	if (stat(program, &status) != 0 || !file_load(arena_format(arena, "/proc/%d/maps", pid), &maps))
		return error_new("cannot look into process %d: %m; be its user, or root", pid);
	*address = 0;
	for (int is_program = 1; is_program >= 0; is_program--) {
		FOR_EACH_WORD (text, arena_copy(arena, maps.bytes, maps.size), "\n") {
			struct maps_line line;
			if (!parse_maps_line(text, &line) || !line.is_executable ||
			    (line.inode == status.st_ino) != is_program)
				continue;
			const char *path =
				is_program ? program : arena_format(arena, "/proc/%d/root%s", pid, line.path);
			TRY(look_in_mapping(trigger, path, line, is_program, address));
			if (!*address)
				continue;
			const struct image *image = image_at(trigger, path);
			*place = (struct perfsift_mmap){ pid,
							 pid,
							 line.start,
							 line.end - line.start,
							 line.offset,
							 .prot = PROT_READ | PROT_EXEC,
							 .flags = MAP_PRIVATE,
							 .path = *line.path ? line.path : "//anon" };
			place->build_id = image ? image->file->build_id : place->build_id;
			return NULL;
		}
	}
	return trigger_not_found(trigger);
}

void trigger_free(struct trigger *trigger)
{
	catalog_free(&trigger->catalog);
}
