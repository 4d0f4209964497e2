#include "binary/scopes.h"

#include <dwarf.h>

enum { DEEPEST_NESTING = 1000 };

bool add_code_ranges(struct ranges *ranges, Dwarf_Die *die, u64 split_base, u32 source)
{
	size_t count = ranges->all.count;
	Dwarf_Addr base = 0, start, end;
	bool is_relative = split_base && dwarf_hasattr(die, DW_AT_ranges);
	for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;) {
		u64 shift = is_relative && !base ? split_base : 0;
		/* The linker puts dropped code at address 0 or 1. */
		if (start + shift > 1 && start < end)
			ranges_add(ranges, start + shift, end - start, source);
	}
	return ranges->all.count > count;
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

/* Most functions are only declared, and their abbreviation says so for all that share it. */
static bool may_have_code(struct scopes *scopes, Dwarf_Die *die)
{
	if (map_find(&scopes->codeless, (uintptr_t)die->abbrev))
		return false;
	if (dwarf_hasattr(die, DW_AT_low_pc) || dwarf_hasattr(die, DW_AT_ranges))
		return true;
	map_at(&scopes->codeless, (uintptr_t)die->abbrev);
	return false;
}

static void find_functions(struct scopes *scopes, Dwarf_Die *parent, enum reach reach, int depth)
{
	Dwarf_Die die;
	FOR_EACH_CHILD (die, parent, depth) {
		int tag = dwarf_tag(&die);
		if (tag == DW_TAG_subprogram && may_have_code(scopes, &die) &&
		    add_code_ranges(&scopes->places[reach], &die, scopes->split_base, scopes->functions.count)) {
			vector_push(&scopes->functions, (struct indexed_function){ scopes->all.count });
			vector_push(&scopes->all, (struct scope){ die, NO_SCOPE });
		}
		if (reach_into(tag) <= reach)
			find_functions(scopes, &die, reach, depth + 1);
	}
}

static void find_inlined(struct scopes *scopes, struct ranges *ranges, Dwarf_Die *parent, u32 caller, int depth)
{
	Dwarf_Die die;
	FOR_EACH_CHILD (die, parent, depth) {
		int tag = dwarf_tag(&die);
		u32 scope = caller;
		if (tag == DW_TAG_inlined_subroutine &&
		    add_code_ranges(ranges, &die, scopes->split_base, scopes->all.count)) {
			vector_push(&scopes->all, (struct scope){ die, caller });
			scope = scopes->all.count - 1;
		}
		if (is_block(tag))
			find_inlined(scopes, ranges, &die, scope, depth + 1);
	}
}

static struct scope *innermost_in(struct scopes *scopes, struct indexed_function *function, struct probe *probe)
{
	if (!function->is_indexed) {
		Dwarf_Die die = scopes->all.items[function->scope].die;
		find_inlined(scopes, &function->inlined, &die, function->scope, 0);
		ranges_seal(&function->inlined);
		function->is_indexed = true;
	}
	u32 range = range_at(&function->inlined, probe);
	return &scopes->all.items[range == NO_RANGE ? function->scope : range_source(&function->inlined, range)];
}

struct scope *scope_at(struct scopes *scopes, struct probe *probe)
{
	for (enum reach reach = 0; reach < REACHES; reach++) {
		struct ranges *places = &scopes->places[reach];
		if (scopes->searched == reach) {
			find_functions(scopes, &scopes->root, scopes->searched++, 0);
			ranges_seal(places);
		}
		u32 range = range_at(places, probe);
		if (range != NO_RANGE)
			return innermost_in(scopes, &scopes->functions.items[range_source(places, range)], probe);
	}
	return NULL;
}

void scopes_free(struct scopes *scopes)
{
	FOR_EACH (function, &scopes->functions)
		ranges_free(&function->inlined);
	for (int reach = 0; reach < REACHES; reach++)
		ranges_free(&scopes->places[reach]);
	vector_free(&scopes->functions);
	vector_free(&scopes->all);
	map_free(&scopes->codeless);
}
