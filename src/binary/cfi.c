#include "binary/cfi.h"

#include <dwarf.h>

static struct expression keep_expression(const Dwarf_Op *operations, size_t count, struct arena *arena)
{
	return (struct expression){ arena_copy(arena, operations, count * sizeof(*operations)), count };
}

static bool fits(Dwarf_Word offset)
{
	return (i64)offset == (i32)offset;
}

static bool read_frame_address(Dwarf_Frame *frame, struct unwind_rule *rule, struct arena *arena)
{
	Dwarf_Op *operations;
	size_t count;
	if (dwarf_frame_cfa(frame, &operations, &count) != 0 || !count)
		return false;
	if (count == 1 && operations->atom == DW_OP_bregx && operations->number < MOST_REGISTERS &&
	    fits(operations->number2)) {
		rule->base = operations->number;
		rule->offset = (i32)operations->number2;
	} else {
		rule->expression = keep_expression(operations, count, arena);
	}
	return true;
}

static void read_saved_registers(Dwarf_Frame *frame, struct unwind_rule *rule, struct arena *arena)
{
	struct saved_register saved[MOST_REGISTERS];
	int registers = rule->machine == EM_X86_64 ? 17 : MOST_REGISTERS;
	for (int number = 0; number < registers; number++) {
		Dwarf_Op space[3], *operations;
		size_t count;
		if (dwarf_frame_register(frame, number, space, &operations, &count) != 0)
			continue;
		/* No operations mean "unchanged" without a pointer, and "undefined" with one. */
		if (!count && operations && number == rule->return_register)
			rule->kind = RULE_OUTERMOST;
		/* That the stack pointer becomes the frame's address goes without saying. */
		if (!count || (count == 2 && operations[0].atom == DW_OP_call_frame_cfa &&
			       operations[1].atom == DW_OP_stack_value))
			continue;
		struct saved_register *entry = &saved[rule->saved_count++];
		*entry = (struct saved_register){ number };
		if (count == 2 && operations[0].atom == DW_OP_call_frame_cfa &&
		    operations[1].atom == DW_OP_plus_uconst && fits(operations[1].number))
			entry->offset = (i32)operations[1].number;
		else
			entry->expression = keep_expression(operations, count, arena);
	}
	rule->saved = arena_copy(arena, saved, rule->saved_count * sizeof(*saved));
}

static void open_tables(struct cfi *cfi, const struct elf_file *file, const struct elf_file *debug)
{
	cfi->is_open = true;
	cfi->eh_frame = dwarf_getcfi_elf(file->handle);
	dwarf_file_open(&cfi->debug_frame, debug && !elf_has_section(file, ".debug_frame") ? debug : file,
			(const char *[]){ ".debug_frame", NULL });
}

struct unwind_rule cfi_find(struct cfi *cfi, const struct elf_file *file, const struct elf_file *debug,
			    struct probe *probe, struct arena *arena)
{
	if (!cfi->is_open)
		open_tables(cfi, file, debug);
	struct unwind_rule rule = { RULE_NONE, file->header.e_machine };
	AUTO_FREE Dwarf_Frame *frame = NULL;
	Dwarf_Addr start = probe->address, end = start + 1;
	if (dwarf_cfi_addrframe(cfi->eh_frame, probe->address, &frame) == 0 ||
	    dwarf_cfi_addrframe(dwarf_getcfi(cfi->debug_frame.dwarf), probe->address, &frame) == 0) {
		unsigned return_register = dwarf_frame_info(frame, &start, &end, &rule.is_signal_frame);
		rule.return_register = return_register;
		if (return_register < MOST_REGISTERS && read_frame_address(frame, &rule, arena)) {
			rule.kind = RULE_FOUND;
			read_saved_registers(frame, &rule, arena);
		}
	}
	probe_is_in(probe, start, end - start);
	return rule;
}

void cfi_close(struct cfi *cfi)
{
	dwarf_cfi_end(cfi->eh_frame);
	dwarf_file_close(&cfi->debug_frame);
	*cfi = (struct cfi){ 0 };
}
