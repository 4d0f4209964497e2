#include "binary/image.h"

#include "binary/eh_frame.h"
#include "binary/instruction.h"
#include "binary/plt.h"
#include "binary/search.h"

/* The debug file, which is looked for when it is first needed. */
static const struct elf_file *debug_file(struct image *image)
{
	if (once_begin(&image->has_looked_for_debug)) {
		image->debug = find_debug_file(image->binary, image->file);
		once_end(&image->has_looked_for_debug);
	}
	return image->debug;
}

const struct elf_file *image_dwarf_file(struct image *image)
{
	if (once_begin(&image->has_looked_for_dwarf)) {
		const struct elf_file *file =
			elf_has_section(image->file, ".debug_info") ? image->file : debug_file(image);
		/* A module's DWARF would have to be relocated first. */
		image->dwarf = file && elf_has_dwarf(file) && file->header.e_type != ET_REL ? file : NULL;
		once_end(&image->has_looked_for_dwarf);
	}
	return image->dwarf;
}

static void load_symbols(struct image *image)
{
	struct elf_symbols *symbols = &image->symbols;
	const struct elf_file *full = elf_section_of_type(image->file, SHT_SYMTAB) ? image->file : debug_file(image);
	if (!elf_symbols_add(symbols, full, SHT_SYMTAB)) {
		/* MiniDebugInfo has the functions that .dynsym lacks. */
		const struct elf_section *mini = elf_section_named(image->file, ".gnu_debugdata");
		image->mini_debug = mini ? elf_file_of_compressed("MiniDebugInfo", mini->stored) : NULL;
		elf_symbols_add(symbols, image->mini_debug, SHT_SYMTAB);
		full = image->file;
	}
	/* perf reads .dynsym only from the file that has .symtab, and that decides between aliases. */
	elf_symbols_add(symbols, full, SHT_DYNSYM);
	ranges_seal(&symbols->ranges);
}

static struct image *find_or_add_image(struct binary *binary, struct elf_file *file)
{
	struct catalog *catalog = binary->catalog;
	struct store *store = store_of(catalog);
	const struct stat *status = &file->inode.status;
	/* A stripped copy has the build id of the whole one, but not its size. */
	u64 key[5] = { hash_bytes(&file->build_id, sizeof(file->build_id)), file->content.count };
	if (!file->build_id.size) {
		key[2] = status->st_ino ? status->st_ino : (uintptr_t)binary;
		key[3] = status->st_dev;
		key[4] = hash_bytes(&status->st_mtim, sizeof(status->st_mtim));
	}
	LOCK_SCOPE(&store->mutex);
	u32 index = intern(&store->image_keys, key, sizeof(key));
	if (index == store->images.count) {
		vector_push(&store->images, NEW(struct image));
		*store->images.items[index] = (struct image){ binary, file };
		catalog->has_added_images = true;
	} else {
		vector_push(&catalog->spare_files, file);
	}
	return store->images.items[index];
}

struct image *image_of(struct binary *binary, struct elf_file *file)
{
	if (!file)
		return NULL;
	binary->origin = file->path;
	struct image *image = binary->image = find_or_add_image(binary, file);
	if (once_begin(&image->is_loaded)) {
		load_symbols(image);
		once_end(&image->is_loaded);
	}
	return image;
}

void image_free(struct image *image)
{
	debug_info_close(image->source);
	cfi_close(&image->cfi);
	elf_symbols_free(&image->symbols);
	ranges_free(&image->bounds);
	ranges_free(&image->guarded_calls);
	ranges_free(&image->traps);
	elf_file_close(image->file);
	elf_file_close(image->debug);
	elf_file_close(image->mini_debug);
	free(image);
}

static u32 function_bounds_at(struct image *image, struct probe *probe)
{
	if (once_begin(&image->has_bounds)) {
		read_function_bounds(image->file, &image->bounds);
		once_end(&image->has_bounds);
	}
	return range_at(&image->bounds, probe);
}

struct symbol image_find(struct image *image, struct probe *probe)
{
	const struct elf_section *stubs = plt_section_at(image->file, probe);
	if (stubs) {
		probe_is_in(probe, probe->address & ~(u64)7, 8);
		u64 start = plt_stub_start(image->file, stubs, probe->address);
		return (struct symbol){ SYMBOL_STUB, (u32)(start - stubs->header.sh_addr + stubs->header.sh_offset),
					start };
	}
	bool is_label;
	u32 index = elf_symbol_at(&image->symbols, probe, &is_label);
	u64 start = index == NO_RANGE ? 0 : range_start(&image->symbols.ranges, index);
	if (index != NO_RANGE && !is_label)
		return (struct symbol){ SYMBOL_NAMED, index, start };
	/* A label does not name the stripped functions that happen to follow it. */
	u32 bounds = function_bounds_at(image, probe);
	if (bounds != NO_RANGE && (!is_label || range_start(&image->bounds, bounds) > start))
		return (struct symbol){ SYMBOL_UNNAMED, bounds, range_start(&image->bounds, bounds) };
	return is_label ? (struct symbol){ SYMBOL_NAMED, index, start } : (struct symbol){ SYMBOL_NONE };
}

void put_image_name(struct buffer *out, const struct binary *binary, const struct image *image, struct symbol symbol)
{
	bool demangle = !binary->catalog->options.keep_mangled;
	struct probe stub = { symbol.index };
	if (symbol.kind == SYMBOL_NAMED) {
		put_elf_symbol(out, &image->symbols, symbol.index, demangle);
	} else if (symbol.kind == SYMBOL_UNNAMED) {
		put_format(out, "%s+0x%" PRIx64, binary->name, range_start(&image->bounds, symbol.index));
	} else if (elf_offset_to_address(image->file, &stub)) {
		put_plt_name(out, image->file, &image->symbols, stub.address, demangle);
	}
}

bool image_follows_call(const struct image *image, u64 address)
{
	enum { LOOK_BACK = 8 };
	bool is_label;
	elf_symbol_at(&image->symbols, &(struct probe){ address - 1 }, &is_label);
	/* Code under one label simply runs on into the next. */
	if (is_label)
		return false;
	perfsift_bytes code = elf_bytes_at(image->file, address - LOOK_BACK);
	if (code.count < LOOK_BACK)
		return true;
	switch (image->file->header.e_machine) {
	case EM_X86_64:
	case EM_386:
		return ends_with_x86_call(code.items + LOOK_BACK);
	case EM_AARCH64:
		return ends_with_arm64_call(code.items + LOOK_BACK);
	default:
		return true;
	}
}
