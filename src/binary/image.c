#include "binary/image.h"

#include "binary/eh_frame.h"
#include "binary/plt.h"
#include "binary/search.h"

struct image *image_new(const struct catalog *catalog, struct elf_file *file)
{
	if (!file)
		return NULL;
	struct image *image = NEW(struct image);
	image->file = file;
	if (!elf_symbols_add(&image->symbols, file, SHT_SYMTAB)) {
		image->debug = find_debug_file(catalog, file);
		/* perf reads .dynsym only from the file that has .symtab, and that decides between aliases. */
		elf_symbols_add(&image->symbols, image->debug, SHT_SYMTAB);
	}
	elf_symbols_add(&image->symbols, image->symbols.sources.count && image->debug ? image->debug : file, SHT_DYNSYM);
	ranges_seal(&image->symbols.ranges);
	return image;
}

void image_free(void *tables)
{
	struct image *image = tables;
	if (!image)
		return;
	elf_symbols_free(&image->symbols);
	ranges_free(&image->bounds);
	elf_file_close(image->file);
	elf_file_close(image->debug);
	free(image);
}

static u32 function_bounds_at(struct image *image, u64 address)
{
	if (once_begin(&image->has_bounds)) {
		read_function_bounds(image->file, &image->bounds);
		once_end(&image->has_bounds);
	}
	return range_holding(&image->bounds, range_before(&image->bounds, address), address);
}

struct symbol image_find(struct image *image, u64 address)
{
	const struct elf_section *stubs = plt_section_at(image->file, address);
	if (stubs) {
		u64 start = plt_stub_start(image->file, stubs, address);
		return (struct symbol){ SYMBOL_STUB, (u32)(start - stubs->header.sh_addr + stubs->header.sh_offset), start };
	}
	bool is_label;
	u32 index = elf_symbol_at(&image->symbols, address, &is_label);
	u64 start = index == NO_RANGE ? 0 : range_start(&image->symbols.ranges, index);
	if (index != NO_RANGE && !is_label)
		return (struct symbol){ SYMBOL_NAMED, index, start };
	/* A label does not name the stripped functions that happen to follow it. */
	u32 bounds = function_bounds_at(image, address);
	if (bounds != NO_RANGE && (!is_label || range_start(&image->bounds, bounds) > start))
		return (struct symbol){ SYMBOL_UNNAMED, bounds, range_start(&image->bounds, bounds) };
	return is_label ? (struct symbol){ SYMBOL_NAMED, index, start } : (struct symbol){ SYMBOL_NONE };
}

void put_image_name(struct buffer *out, const struct binary *binary, const struct image *image, struct symbol symbol)
{
	bool demangle = !binary->catalog->options.keep_mangled;
	u64 address;
	if (symbol.kind == SYMBOL_NAMED) {
		put_elf_symbol(out, &image->symbols, symbol.index, demangle);
	} else if (symbol.kind == SYMBOL_UNNAMED) {
		put_format(out, "%s+0x%" PRIx64, binary->name, range_start(&image->bounds, symbol.index));
	} else if (elf_address_of_offset(image->file, symbol.index, &address)) {
		put_plt_name(out, image->file, &image->symbols, address, demangle);
	}
}

static bool ends_with_x86_call(const u8 *end)
{
	if (end[-5] == 0xe8)
		return true;
	/* An indirect call is ff, a ModRM byte whose middle field is 2, and up to five more. */
	for (int size = 2; size <= 7; size++)
		if (end[-size] == 0xff && bit_field(end[1 - size], 3, 3) == 2)
			return true;
	return false;
}

bool image_follows_call(const struct image *image, u64 address)
{
	enum { LOOK_BACK = 8 };
	perfsift_bytes code = elf_bytes_at(image->file, address - LOOK_BACK);
	if (code.count < LOOK_BACK)
		return true;
	u32 last = load_u32(code.items + LOOK_BACK - 4, false);
	switch (image->file->header.e_machine) {
	case EM_X86_64:
	case EM_386:
		return ends_with_x86_call(code.items + LOOK_BACK);
	case EM_AARCH64:
		return (last & 0xfc000000) == 0x94000000 || (last & 0xfefff000) == 0xd63f0000; /* bl, or a form of blr */
	default:
		return true;
	}
}
