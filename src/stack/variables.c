/*
 * A variable that starts as zero is in no file, and so is in no mapping of one. So a program is placed by its code,
 * which is mapped close by, and that tells where all its other segments are.
 */
#include "stack/variables.h"
#include "binary/image.h"

/* The most mappings that a linker puts on one side of the code. */
enum { FARTHEST = 8 };

static const struct mapping *nearest_code(const struct mapping *space, u64 address, bool is_after)
{
	for (int i = 0; i < FARTHEST; i++) {
		const struct mapping *mapping = space_neighbour(space, address, is_after);
		if (!mapping || (mapping->is_code && mapping->binary && mapping->binary->kind == &program_kind))
			return mapping;
		address = mapping->start - !is_after;
	}
	return NULL;
}

/* Turns it into the address that it was linked for. False if it is in none of the file's segments. */
static bool place_by_code(const struct elf_file *file, const struct mapping *code, u64 *address)
{
	const GElf_Phdr *text = NULL;
	FOR_EACH (segment, &file->segments)
		if (segment->p_flags & PF_X && segment->p_offset < code->end - code->bias &&
		    code->start - code->bias < range_end(segment->p_offset, segment->p_filesz))
			text = segment;
	if (!text)
		return false;
	*address += text->p_vaddr - text->p_offset - code->bias;
	FOR_EACH (segment, &file->segments)
		if (*address - segment->p_vaddr < segment->p_memsz)
			return true;
	return false;
}

static bool find_beside(const struct mapping *code, const struct mapping *own, u64 address, struct variable *found)
{
	if (!code || (own && own->binary->kind != &memory_kind && own->binary != code->binary))
		return false;
	binary_load(code->binary);
	const struct image *image = code->binary->image;
	if (!image || !place_by_code(image->file, code, &address))
		return false;
	bool is_label;
	u32 index = elf_symbol_at(&image->symbols, &(struct probe){ address }, &is_label);
	*found = (struct variable){ code->binary,
				    { index == NO_RANGE || is_label ? SYMBOL_NONE : SYMBOL_NAMED, index } };
	return true;
}

struct variable variable_at(const struct view *view, u64 address)
{
	const struct mapping *own = space_find(view->user, address);
	struct variable found = { own ? own->binary : NULL };
	if (!find_beside(nearest_code(view->user, address, false), own, address, &found) && own &&
	    own->binary->kind == &program_kind)
		find_beside(nearest_code(view->user, address, true), own, address, &found);
	return found;
}
