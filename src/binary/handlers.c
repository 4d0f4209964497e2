#include "binary/handlers.h"

#include "binary/eh_frame.h"

const struct ranges *image_guarded_calls(struct image *image)
{
	if (once_begin(&image->has_guarded_calls)) {
		read_guarded_calls(image->file, &image->guarded_calls);
		once_end(&image->has_guarded_calls);
	}
	return &image->guarded_calls;
}

bool binary_lands_at(struct binary *binary, u64 return_offset, u64 pad_offset)
{
	struct probe call = probe_at(return_offset - 1);
	struct image *image = binary_image_at(binary, &call);
	const struct ranges *calls = image ? image_guarded_calls(image) : NULL;
	u32 index = calls ? range_at(calls, &call) : NO_RANGE;
	return index != NO_RANGE && range_start(calls, index) + (i32)range_source(calls, index) - call.address ==
					    pad_offset - (return_offset - 1);
}

/* A note has the address that .stapsdt.base was linked for, and then a list of each kind that ends with 0. */
static void read_traps(const struct elf_file *file, struct ranges *traps)
{
	const struct elf_section *notes = elf_section_named(file, ".note.ocaml_eh"),
				 *base = elf_section_named(file, ".stapsdt.base");
	struct cursor in = elf_cursor(file, notes && base ? notes->stored : (perfsift_bytes){ 0 });
	while (cursor_left(&in)) {
		struct cursor note = take_note(&in).content;
		u64 slide = base->header.sh_addr - take_u64(&note);
		for (enum trap kind = TRAP_ENTER; kind <= TRAP_POP; kind++)
			for (u64 address; (address = take_u64(&note));)
				ranges_add(traps, address + slide, 0, kind);
	}
	ranges_seal(traps);
}

const struct ranges *binary_traps(struct binary *binary)
{
	binary_load(binary);
	struct image *image = binary->image;
	if (image && once_begin(&image->has_traps)) {
		read_traps(image->file, &image->traps);
		once_end(&image->has_traps);
	}
	return image && image->traps.all.count ? &image->traps : NULL;
}
