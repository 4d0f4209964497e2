#include "binary/line_table.h"

#include <dwarf.h>

struct header {
	const struct line_sections *sections;
	size_t offset_size;
	u16 version;
	u8 address_step, line_range, first_special;
	int line_base;
	const u8 *operand_counts; /* of the standard opcodes, from 1 */
};

static const char *string_in(struct cursor section, u64 offset, struct cursor *in)
{
	take_bytes(&section, offset);
	const char *text = take_string(&section);
	if (section.overrun)
		cursor_fail(in);
	return text;
}

struct value {
	const char *text;
	u64 number;
};

/* The forms that the standard allows in the lists of directories and files. */
static struct value take_value(struct cursor *in, const struct header *header, u64 form)
{
	const struct line_sections *sections = header->sections;
	switch (form) {
	case DW_FORM_string:
		return (struct value){ take_string(in) };
	case DW_FORM_strp:
	case DW_FORM_line_strp:
		return (struct value){ string_in(form == DW_FORM_strp ? sections->strings : sections->line_strings,
						 take_number(in, header->offset_size), in) };
	case DW_FORM_udata:
		return (struct value){ NULL, take_leb128(in, false) };
	case DW_FORM_data1:
		return (struct value){ NULL, take_u8(in) };
	case DW_FORM_data2:
		return (struct value){ NULL, take_u16(in) };
	case DW_FORM_data4:
	case DW_FORM_data8:
		return (struct value){ NULL, take_number(in, form == DW_FORM_data4 ? 4 : 8) };
	case DW_FORM_data16:
	case DW_FORM_block:
		take_bytes(in, form == DW_FORM_block ? take_leb128(in, false) : 16);
		return (struct value){ 0 };
	default:
		cursor_fail(in);
		return (struct value){ 0 };
	}
}

/* From DWARF 5 on, a list begins by saying which fields its entries have. */
static void take_described_list(struct cursor *in, const struct header *header, struct line_table *table,
				bool is_of_files)
{
	u8 field_count = take_u8(in);
	struct cursor fields = *in;
	for (int i = 0; i < 2 * field_count; i++)
		take_leb128(in, false);
	for (size_t left = checked_count(in, take_leb128(in, false), 1); left && !in->overrun; left--) {
		struct line_file entry = { 0 };
		struct cursor field = fields;
		for (int i = 0; i < field_count; i++) {
			u64 content = take_leb128(&field, false);
			struct value value = take_value(in, header, take_leb128(&field, false));
			entry.name = content == DW_LNCT_path ? value.text : entry.name;
			entry.directory = content == DW_LNCT_directory_index ? value.number : entry.directory;
		}
		if (!entry.name)
			cursor_fail(in);
		else if (is_of_files)
			vector_push(&table->files, entry);
		else
			vector_push(&table->directories, entry.name);
	}
}

/* Before that, both lists count from 1, and end with an empty name. */
static void take_plain_lists(struct cursor *in, struct line_table *table, const char *directory)
{
	vector_push(&table->directories, directory ? directory : "");
	for (const char *name; *(name = take_string(in));)
		vector_push(&table->directories, name);
	vector_push(&table->files, (struct line_file){ 0 });
	for (const char *name; *(name = take_string(in));) {
		vector_push(&table->files, (struct line_file){ name, take_leb128(in, false) });
		take_leb128(in, false); /* its time */
		take_leb128(in, false); /* its size */
	}
}

/* Leaves `unit` at its program. */
static bool take_header(struct cursor *unit, struct header *header, struct line_table *table, const char *directory)
{
	header->version = take_u16(unit);
	if (header->version < 2 || header->version > 5)
		return false;
	take_bytes(unit, header->version >= 5 ? 2 : 0); /* the sizes of an address and a segment */
	struct cursor in = take_cursor(unit, take_number(unit, header->offset_size));
	header->address_step = take_u8(&in);
	take_bytes(&in,
		   header->version >= 4 ? 2 : 1); /* operations in an instruction, and whether rows are statements */
	header->line_base = (take_u8(&in) ^ 0x80) - 0x80;
	header->line_range = take_u8(&in);
	header->first_special = take_u8(&in);
	header->operand_counts = take_bytes(&in, (u64)header->first_special - 1);
	if (header->version >= 5) {
		take_described_list(&in, header, table, false);
		take_described_list(&in, header, table, true);
	} else {
		take_plain_lists(&in, table, directory);
	}
	return !in.overrun && header->line_range;
}

struct machine {
	struct line_table *table;
	u64 address, start; /* of the row, and of its sequence */
	struct line_row row;
	bool is_sound; /* the sequence's addresses have only gone up */
};

static void begin_sequence(struct machine *machine)
{
	machine->table->rows.count = *vector_last(&machine->table->first_rows);
	*machine = (struct machine){ machine->table, .row = { .line = 1, .file = 1 }, .is_sound = true };
}

/* Of the rows at one address, the last counts. */
ALWAYS_INLINE void add_row(struct machine *machine)
{
	struct line_table *table = machine->table;
	bool is_first = table->rows.count == *vector_last(&table->first_rows);
	machine->start = is_first ? machine->address : machine->start;
	u64 offset = machine->address - machine->start;
	machine->is_sound &= offset <= UINT32_MAX && (is_first || offset >= vector_last(&table->rows)->offset);
	machine->row.offset = (u32)offset;
	if (!is_first && vector_last(&table->rows)->offset == offset)
		machine->row.ends_prologue |= table->rows.items[--table->rows.count].ends_prologue;
	vector_push(&table->rows, machine->row);
	machine->row.discriminator = machine->row.ends_prologue = 0;
}

/* Linkers put the code that they dropped at 0 or 1, or at the very end. */
static void end_sequence(struct machine *machine)
{
	struct line_table *table = machine->table;
	add_row(machine);
	if (machine->is_sound && machine->start > 1 && machine->start < machine->address) {
		ranges_add(&table->sequences, machine->start, machine->row.offset, table->first_rows.count - 1);
		vector_push(&table->first_rows, --table->rows.count);
	}
	begin_sequence(machine);
}

static void run_extended(struct machine *machine, struct cursor in)
{
	u8 opcode = take_u8(&in);
	if (opcode == DW_LNE_end_sequence)
		end_sequence(machine);
	else if (opcode == DW_LNE_set_address)
		machine->address = take_number(&in, cursor_left(&in));
	else if (opcode == DW_LNE_set_discriminator)
		machine->row.discriminator = (u32)take_leb128(&in, false);
}

ALWAYS_INLINE void run_standard(struct machine *machine, const struct header *header, struct cursor *in, u8 opcode)
{
	switch (opcode) {
	case 0:
		run_extended(machine, take_cursor(in, take_leb128(in, false)));
		break;
	case DW_LNS_copy:
		add_row(machine);
		break;
	case DW_LNS_advance_pc:
		machine->address += take_leb128(in, false) * header->address_step;
		break;
	case DW_LNS_advance_line:
		machine->row.line += (u32)take_leb128(in, true);
		break;
	case DW_LNS_set_file:
		machine->row.file = (u32)take_leb128(in, false);
		break;
	case DW_LNS_const_add_pc:
		machine->address +=
			(u64)((UINT8_MAX - header->first_special) / header->line_range) * header->address_step;
		break;
	case DW_LNS_fixed_advance_pc:
		machine->address += take_u16(in);
		break;
	case DW_LNS_set_prologue_end:
		machine->row.ends_prologue = true;
		break;
	default:
		for (u8 left = header->operand_counts[opcode - 1]; left && !in->overrun; left--)
			take_leb128(in, false);
	}
}

static bool run_program(struct line_table *table, const struct header *header, struct cursor in)
{
	struct machine machine = { table };
	/* Few programs give more rows than this, and memory that is not touched costs nothing. */
	vector_reserve(&table->rows, cursor_left(&in) / 6);
	vector_push(&table->first_rows, 0);
	begin_sequence(&machine);
	while (cursor_left(&in)) {
		u8 opcode = take_u8(&in), special = opcode - header->first_special;
		if (opcode < header->first_special) {
			run_standard(&machine, header, &in, opcode);
			continue;
		}
		machine.address += (u64)(special / header->line_range) * header->address_step;
		machine.row.line += header->line_base + special % header->line_range;
		add_row(&machine);
	}
	return !in.overrun && table->rows.count == *vector_last(&table->first_rows);
}

bool line_table_read(struct line_table *table, const struct line_sections *sections, u64 offset, const char *directory)
{
	struct cursor in = sections->lines;
	take_bytes(&in, offset);
	u32 size = take_u32(&in);
	struct header header = { sections, size == UINT32_MAX ? sizeof(u64) : sizeof(u32) };
	struct cursor unit = take_cursor(&in, size == UINT32_MAX ? take_u64(&in) : size);
	bool is_whole = take_header(&unit, &header, table, directory) && run_program(table, &header, unit);
	ranges_seal(&table->sequences);
	return is_whole;
}

void line_table_free(struct line_table *table)
{
	FOR_EACH (file, &table->files)
		free(file->path);
	vector_free(&table->directories);
	vector_free(&table->files);
	vector_free(&table->rows);
	vector_free(&table->first_rows);
	ranges_free(&table->sequences);
}

size_t line_table_size(const struct line_table *table)
{
	return table->rows.count * sizeof(struct line_row) + table->files.capacity * sizeof(struct line_file);
}

struct place {
	const struct line_row *row, *end; /* the second is that of its sequence */
	u64 start; /* likewise */
};

static struct place place_of(const struct line_table *table, struct probe *probe)
{
	u32 sequence = range_at(&table->sequences, probe);
	if (sequence == NO_RANGE)
		return (struct place){ 0 };
	const u32 *bounds = &table->first_rows.items[range_source(&table->sequences, sequence)];
	struct place place = { table->rows.items + bounds[0], table->rows.items + bounds[1],
			       range_start(&table->sequences, sequence) };
	for (const struct line_row *after = place.end; after - place.row > 1;) {
		const struct line_row *middle = place.row + (after - place.row) / 2;
		*(probe_is_past(probe, place.start + middle->offset) ? &place.row : &after) = middle;
	}
	return place;
}

const struct line_row *line_row_at(const struct line_table *table, struct probe *probe)
{
	return place_of(table, probe).row;
}

u64 line_prologue_end(const struct line_table *table, u64 start)
{
	enum { MOST_ROWS = 64 };
	struct place place = place_of(table, &(struct probe){ start });
	for (const struct line_row *row = place.row; row != place.end && row - place.row < MOST_ROWS; row++)
		if (row->ends_prologue && place.start + row->offset >= start)
			return place.start + row->offset;
	return 0;
}

static char *joined(const char *directory, const char *name)
{
	return *name == '/' || !*directory ? format_string("%s", name) : format_string("%s/%s", directory, name);
}

const char *line_file_path(struct line_table *table, u64 index)
{
	struct line_file *file = index < table->files.count ? &table->files.items[index] : NULL;
	if (!file || !file->name || file->directory >= table->directories.count)
		return NULL;
	if (!file->path) {
		AUTO_FREE char *within =
			joined(file->directory ? table->directories.items[file->directory] : "", file->name);
		file->path = joined(table->directories.items[0], within);
	}
	return file->path;
}
