#include "analysis/pgo/basic_blocks.h"

#include "base/sort.h"
#include "base/text.h"
#include "binary/handlers.h"

#define LARGEST_FUNCTION MIB(64)

struct marker {
	struct outline *outline;
	u64 start;
	mark_vector *marks;
	VECTOR(struct keyed) tables; /* an address, and the size of an entry */
	bool has_indirect_jump;
};

static bool mark_at(struct marker *marker, u64 address, unsigned mark)
{
	bool is_inside = address - marker->start < marker->marks->count;
	if (is_inside)
		marker->marks->items[address - marker->start] |= mark;
	return is_inside;
}

static unsigned marks_of(struct instruction instruction)
{
	bool is_call = instruction.kind == STEP_CALL || instruction.kind == STEP_INDIRECT_CALL;
	bool leaves = instruction.kind == STEP_JUMP || instruction.kind == STEP_RETURN ||
		      instruction.kind == STEP_INDIRECT_JUMP;
	return MARK_INSTRUCTION | (is_call ? MARK_CALL : 0) | (leaves ? MARK_LEAVES : 0);
}

/* Marks its instructions if it is the function's own code, and where its branches lead in any case. */
static void follow_code(struct marker *marker, u64 start, u64 size, u64_vector *other_targets)
{
	bool follows_condition = false;
	for (u64 address = start; address - start < size;) {
		struct instruction instruction = instruction_at(marker->outline->target, address);
		if (instruction.kind == STEP_INVALID)
			return;
		/* A conditional jump and a plain one just after it end one block, unless either is a tail call. */
		bool is_inner_jump = instruction.kind == STEP_JUMP &&
				     address + instruction.size + instruction.distance - start < size;
		mark_at(marker, address,
			marks_of(instruction) | (follows_condition && !is_inner_jump ? MARK_BLOCK : 0));
		address += instruction.size;
		follows_condition = instruction.kind == STEP_CONDITIONAL;
		if (marks_of(instruction) & MARK_LEAVES)
			mark_at(marker, address, MARK_BLOCK);
		bool is_direct = instruction.kind == STEP_JUMP || follows_condition;
		if (is_direct &&
		    !mark_at(marker, address + instruction.distance, MARK_BLOCK | (other_targets ? 0 : MARK_ENTRY)) &&
		    other_targets) {
			vector_push(other_targets, address + instruction.distance);
			mark_at(marker, address, MARK_BLOCK);
		}
		marker->has_indirect_jump |= instruction.kind == STEP_INDIRECT_JUMP;
		if (instruction.table == TABLE_OF_DISTANCES)
			vector_push(&marker->tables, (struct keyed){ address + instruction.table_place, sizeof(i32) });
		else if (instruction.table == TABLE_OF_ADDRESSES)
			vector_push(&marker->tables, (struct keyed){ (i64)instruction.table_place, sizeof(u64) });
	}
}

static bool is_cold_part(struct marker *marker, const struct outlined *function)
{
	return function && strstr(plain_name(marker->outline, function->symbol), ".cold");
}

/* A table ends at the next one, or at the first entry that does not lead to an instruction of the function. */
static void follow_table(struct marker *marker, const struct keyed *table, u64 limit)
{
	const struct elf_file *file = marker->outline->target->image->file;
	struct cursor in = elf_cursor(file, elf_bytes_at(file, table->key));
	for (u64 at = table->key; at < limit && cursor_left(&in) >= table->value; at += table->value) {
		u64 to = table->value == sizeof(u64) ? take_u64(&in) : table->key + (i32)take_u32(&in),
		    offset = to - marker->start;
		if (offset < marker->marks->count && marker->marks->items[offset] & MARK_INSTRUCTION)
			marker->marks->items[offset] |= MARK_BLOCK;
		else if (offset != marker->marks->count && !is_cold_part(marker, function_at(marker->outline, to)))
			return;
	}
}

static void follow_tables(struct marker *marker)
{
	sort_keyed(marker->tables.items, marker->tables.count);
	for (size_t i = 0; marker->has_indirect_jump && i < marker->tables.count; i++)
		follow_table(marker, &marker->tables.items[i],
			     i + 1 < marker->tables.count ? marker->tables.items[i + 1].key : UINT64_MAX);
}

static void follow_cold_parts(struct marker *marker, const u64_vector *targets)
{
	u64 last = 0;
	FOR_EACH (address, targets) {
		const struct outlined *part = function_at(marker->outline, *address);
		if (is_cold_part(marker, part) && part->start != last && part->start != marker->start)
			follow_code(marker, last = part->start, MIN(part->size, LARGEST_FUNCTION), NULL);
	}
}

/* Landing pads, and symbols. */
static void mark_entries(struct marker *marker)
{
	const struct ranges *calls = image_guarded_calls(marker->outline->target->image);
	u64 end = marker->start + marker->marks->count;
	for (u32 i = count_keys_up_to(calls->all.items, calls->all.count, marker->start - 1);
	     i < calls->all.count && range_start(calls, i) < end; i++)
		if (range_size(calls, i))
			mark_at(marker, range_start(calls, i) + (i32)range_source(calls, i), MARK_BLOCK | MARK_ENTRY);
	const struct outline *outline = marker->outline;
	size_t i = count_keys_up_to(outline->symbols.items, outline->symbols.count, marker->start - 1);
	while (i < outline->symbols.count && mark_at(marker, outline->symbols.items[i].key, MARK_BLOCK | MARK_ENTRY))
		i++;
}

void mark_blocks(struct outline *outline, const struct outlined *function, mark_vector *marks)
{
	struct marker marker = { outline, function->start, marks };
	const struct outlined *next =
		function + 1 < outline->functions.items + outline->functions.count ? function + 1 : NULL;
	AUTO_FREE u64_vector other_targets = { 0 };
	marks->count = 0;
	vector_extend_to(
		marks, MIN(function->size || !next ? function->size : next->start - function->start, LARGEST_FUNCTION));
	follow_code(&marker, marker.start, marks->count, &other_targets);
	follow_cold_parts(&marker, &other_targets);
	follow_tables(&marker);
	mark_entries(&marker);
	vector_free(&marker.tables);
}
