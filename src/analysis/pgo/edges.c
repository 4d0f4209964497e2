#include "analysis/pgo/edges.h"

#include "analysis/pgo/basic_blocks.h"
#include "base/sort.h"

struct finder {
	struct outline *outline;
	struct edges *edges;
	struct tallies found; /* between packed places */
	string_vector names;
	MAP(u32) numbers; /* by a function's address: its place in `names`, from 1 */
	MAP(u8) kinds; /* of the instructions that were branched from */
	VECTOR(struct leap) leaps; /* by target */
	mark_vector marks;
	VECTOR(struct keyed) crossings; /* of one run */
};

/* The function's number and the offset; 0 is for outside them all. */
static u64 pack_place(struct finder *finder, const struct outlined *function, u64 offset)
{
	u32 *number = map_at(&finder->numbers, function->start);
	if (!*number) {
		vector_push(&finder->names, name_of_function(finder->outline, function));
		*number = finder->names.count;
	}
	return (u64)*number << 32 | (u32)offset;
}

static u64 place_of(struct finder *finder, u64 address, bool is_branch)
{
	const struct outlined *function = function_at(finder->outline, address);
	if (!function)
		return 0;
	const struct bolt_map *map = &finder->outline->bolt_map;
	const struct bolt_function *rewritten = bolt_function_at(map, function->start);
	u64 offset = address - function->start;
	const struct bolt_entry *entry = rewritten ? bolt_entry_at(map, rewritten, offset) : NULL;
	if (entry)
		offset = entry->input + (is_branch ? 0 : offset - entry->output);
	const struct outlined *parent = rewritten ? function_at(finder->outline, rewritten->parent) : function;
	return parent ? pack_place(finder, parent, offset) : 0;
}

static void add_edge(struct finder *finder, u64 from, u64 to, u64 count, u64 mispredicts)
{
	if (from || to)
		tally(&finder->found.leaps, ((struct leap){ from, to, 0, count, mispredicts }));
}

static u32 instruction_before(const mark_vector *marks, u32 offset)
{
	while (offset && !(marks->items[--offset] & MARK_INSTRUCTION))
		continue;
	return offset;
}

/* False if the run does not fit the code. */
static bool cross_blocks(struct finder *finder, u32 first, u32 last, bool comes_from_outside, bool is_return)
{
	const u8 *marks = finder->marks.items;
	if (last >= finder->marks.count || !(marks[first] & marks[last] & MARK_INSTRUCTION))
		return false;
	/* Where a call ends its block, the return is all that shows the way on from it. */
	u32 call = instruction_before(&finder->marks, first);
	if (first && comes_from_outside && marks[first] & MARK_BLOCK && (is_return || !(marks[first] & MARK_ENTRY)) &&
	    marks[call] & MARK_CALL)
		vector_push(&finder->crossings, (struct keyed){ call, first });
	for (u32 offset = first + 1; offset <= last; offset++) {
		if (marks[offset - 1] & MARK_LEAVES)
			return false;
		if ((marks[offset] & (MARK_BLOCK | MARK_INSTRUCTION)) == (MARK_BLOCK | MARK_INSTRUCTION))
			vector_push(&finder->crossings,
				    (struct keyed){ instruction_before(&finder->marks, offset), offset });
	}
	return true;
}

/* In rewritten code the note says where the blocks are, and each edge is between the starts that they had. */
static bool cross_rewritten_blocks(struct finder *finder, const struct bolt_function *function, u32 first, u32 last)
{
	const struct bolt_map *map = &finder->outline->bolt_map;
	const struct bolt_entry *block = bolt_entry_at(map, function, first), *end = bolt_entry_at(map, function, last);
	while (block && block->is_branch)
		block = block > &map->entries.items[function->first] ? block - 1 : NULL;
	for (const struct bolt_entry *next = block; block && next++ < end;) {
		if (!next->is_branch) {
			vector_push(&finder->crossings, (struct keyed){ block->input, next->input });
			block = next;
		}
	}
	return true;
}

static bool follow_run(struct finder *finder, const struct outlined *function, const struct leap *leap, bool is_return)
{
	const struct bolt_function *rewritten = bolt_function_at(&finder->outline->bolt_map, function->start);
	u32 first = leap->to - function->start, last = leap->end - function->start;
	finder->crossings.count = 0;
	if (leap->end < leap->to || function_at(finder->outline, leap->end) != function)
		return false;
	if (!(rewritten ? cross_rewritten_blocks(finder, rewritten, first - (is_return && first), last) :
			  cross_blocks(finder, first, last,
				       leap->from != FROM_INSIDE && leap->from - function->start >= finder->marks.count,
				       is_return)))
		return false;
	const struct outlined *parent = rewritten ? function_at(finder->outline, rewritten->parent) : function;
	u64 base = parent ? pack_place(finder, parent, 0) : 0;
	FOR_EACH (crossing, &finder->crossings)
		add_edge(finder, base ? base + crossing->key : 0, base ? base + crossing->value : 0, leap->count, 0);
	return true;
}

/* Where an indirect jump was seen to lead, a block starts, whatever table it came from. */
static void mark_function(struct finder *finder, const struct outlined *function, const struct leap *first,
			  const struct leap *end)
{
	mark_blocks(finder->outline, function, &finder->marks);
	for (const struct leap *leap = first; leap < end; leap++) {
		u64 from = leap->from - function->start, to = leap->to - function->start;
		if (from < finder->marks.count && to < finder->marks.count && finder->marks.items[from] & MARK_LEAVES &&
		    instruction_at(finder->outline->target, leap->from).kind == STEP_INDIRECT_JUMP)
			finder->marks.items[to] |= MARK_BLOCK;
	}
}

static bool is_return_at(struct finder *finder, u64 address)
{
	enum { UNKNOWN, OTHER, RETURN };
	u8 *kind = map_at(&finder->kinds, address);
	if (*kind == UNKNOWN)
		*kind = address && instruction_at(finder->outline->target, address).kind == STEP_RETURN ? RETURN :
													  OTHER;
	return *kind == RETURN;
}

/* The leaps all lead into the function, which may be NULL. */
static void follow_leaps(struct finder *finder, const struct outlined *function, const struct leap *first,
			 const struct leap *end)
{
	struct edges *edges = finder->edges;
	bool has_blocks = function && !function->is_stub;
	u64 lost_before = edges->lost_runs;
	if (has_blocks && !bolt_function_at(&finder->outline->bolt_map, function->start))
		mark_function(finder, function, first, end);
	for (const struct leap *leap = first; leap < end; leap++) {
		bool is_only_run = leap->from && leap->from <= FROM_RETURN;
		bool is_return = is_only_run ? leap->from == FROM_RETURN : is_return_at(finder, leap->from);
		if (!is_return && !is_only_run)
			add_edge(finder, place_of(finder, leap->from, true), place_of(finder, leap->to, false),
				 leap->count, leap->mispredicts);
		edges->runs += leap->end ? leap->count : 0;
		if (leap->end && has_blocks && !follow_run(finder, function, leap, is_return))
			edges->lost_runs += leap->count;
	}
	edges->functions_with_lost_runs += edges->lost_runs > lost_before;
}

static void follow_all_leaps(struct finder *finder)
{
	const struct tallies *counts = &finder->outline->target->counts;
	AUTO_VECTOR(struct keyed) order = { 0 };
	FOR_EACH_SLOT (slot, &counts->leaps)
		vector_push(&order, (struct keyed){ slot->value.to, slot - counts->leaps.slots });
	sort_keyed(order.items, order.count);
	FOR_EACH (entry, &order)
		vector_push(&finder->leaps, counts->leaps.slots[entry->value].value);
	for (size_t first = 0, end = 0; first < finder->leaps.count; first = end) {
		const struct outlined *function = function_at(finder->outline, finder->leaps.items[first].to);
		while (end < finder->leaps.count &&
		       function_at(finder->outline, finder->leaps.items[end].to) == function)
			end++;
		follow_leaps(finder, function, &finder->leaps.items[first], &finder->leaps.items[end]);
	}
}

static struct location unpack_place(const struct finder *finder, u64 place)
{
	return (struct location){ place ? finder->names.items[(place >> 32) - 1] : NULL, (u32)place };
}

static int compare_locations(struct location a, struct location b)
{
	return a.name != b.name ? (a.name && b.name ? strcmp(a.name, b.name) : COMPARE(!a.name, !b.name)) :
				  COMPARE(a.offset, b.offset);
}

static int compare_edges(const void *left, const void *right)
{
	const struct edge *a = left, *b = right;
	int order = compare_locations(a->from, b->from);
	return order ? order : compare_locations(a->to, b->to);
}

static void find_loads(struct finder *finder)
{
	FOR_EACH_SLOT (slot, &finder->outline->target->counts.loads) {
		struct edge edge = { unpack_place(finder, place_of(finder, slot->value.from, false)),
				     .count = slot->value.count };
		edge.to.name = name_of_data(finder->outline, slot->value.to, &edge.to.offset);
		if (edge.from.name && edge.to.name)
			vector_push(&finder->edges->loads, edge);
	}
	vector_sort(&finder->edges->loads, compare_edges);
}

void find_edges(struct outline *outline, bool are_plain_samples, struct edges *edges)
{
	struct finder finder = { outline, edges };
	if (are_plain_samples) {
		FOR_EACH_SLOT (slot, &outline->target->counts.leaps)
			add_edge(&finder, 0, place_of(&finder, slot->value.to, false), slot->value.count, 0);
	} else {
		follow_all_leaps(&finder);
		find_loads(&finder);
	}
	FOR_EACH_SLOT (slot, &finder.found.leaps)
		vector_push(&edges->code, (struct edge){ unpack_place(&finder, slot->value.from),
							 unpack_place(&finder, slot->value.to), slot->value.count,
							 slot->value.mispredicts });
	vector_sort(&edges->code, compare_edges);
	edges->functions = finder.names.count;
	tallies_free(&finder.found);
	vector_free(&finder.leaps);
	vector_free(&finder.marks);
	vector_free(&finder.crossings);
	vector_free(&finder.names);
	map_free(&finder.numbers);
	map_free(&finder.kinds);
}

void edges_free(struct edges *edges)
{
	vector_free(&edges->code);
	vector_free(&edges->loads);
}
