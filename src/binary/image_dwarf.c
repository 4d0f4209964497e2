/* The parts of an image that come from DWARF: source lines, and unwind rules. */
#include "binary/image.h"

#include <sys/resource.h>

static size_t memory_budget(const struct catalog *catalog)
{
	struct rlimit limit;
	if (catalog->options.memory_limit)
		return catalog->options.memory_limit;
	u64 memory = (u64)sysconf(_SC_PHYS_PAGES) * getpagesize();
	return (getrlimit(RLIMIT_AS, &limit) == 0 ? MIN(memory, limit.rlim_cur) : memory) / 4;
}

/* The image's lock is held. */
static void account_for_source(struct image *image)
{
	size_t size = image->source ? debug_info_size(image->source) : 0;
	store_of(image->binary->catalog)->source_size += size - image->source_size;
	image->source_size = size;
}

/* The one that has gone unused longest, other than `busy`, with its lock held; or NULL. */
static struct image *lock_idlest(struct store *store, const struct image *busy)
{
	LOCK_SCOPE(&store->mutex);
	struct image *idlest = NULL;
	FOR_EACH (image, &store->images)
		if (*image != busy && (*image)->last_use && (!idlest || (*image)->last_use < idlest->last_use))
			idlest = *image;
	if (!idlest || !lock_if(&idlest->source_mutex, false))
		return NULL;
	if (!idlest->source_users)
		return idlest;
	pthread_mutex_unlock(&idlest->source_mutex);
	return NULL;
}

static void make_room(struct catalog *catalog, const struct image *busy)
{
	/* A pack is written from the files that are open. */
	for (struct image *idlest; !catalog->options.notes_files &&
				   store_of(catalog)->source_size > memory_budget(catalog) &&
				   (idlest = lock_idlest(store_of(catalog), busy));) {
		debug_info_close(MOVE(idlest->source));
		account_for_source(idlest);
		idlest->last_use = 0;
		pthread_mutex_unlock(&idlest->source_mutex);
	}
}

/* False if it would have had to wait, and may not. Unless `source` stays NULL, end_use() must follow. */
static bool begin_use(struct image *image, bool waits, struct debug_info **source)
{
	const struct elf_file *debug = image_dwarf_file(image);
	if (!debug)
		return true;
	if (!lock_if(&image->source_mutex, waits))
		return false;
	if (!image->source && !image->has_no_source)
		image->source = debug_info_open(image->binary, image->file, debug);
	*source = image->source;
	image->has_no_source = !image->source;
	image->source_users += image->source != NULL;
	pthread_mutex_unlock(&image->source_mutex);
	return true;
}

static void end_use(struct image *image)
{
	LOCK_SCOPE(&image->source_mutex);
	struct catalog *catalog = image->binary->catalog;
	image->source_users--;
	image->faults |= debug_info_faults(image->source);
	image->last_use = ++store_of(catalog)->source_uses;
	if (debug_info_size(image->source) != image->source_size) {
		account_for_source(image);
		make_room(catalog, image);
	}
}

bool image_find_source(struct image *image, struct probe *probe, unsigned details, struct source_chain *source)
{
	struct debug_info *info = NULL;
	if (!begin_use(image, !source->is_impatient, &info))
		return false;
	if (!info)
		return true;
	bool is_done = debug_info_find(info, probe, details, source);
	end_use(image);
	return is_done;
}

u64 image_prologue_end(struct image *image, u64 start)
{
	struct debug_info *info = NULL;
	begin_use(image, true, &info);
	if (!info)
		return 0;
	u64 end = debug_info_prologue_end(info, start);
	end_use(image);
	return end;
}

/* The dynamic linker's entry point has no rule to say that it is the outermost frame, and no size. */
static bool is_entry_code(const struct image *image, u64 address)
{
	enum { ENTRY_CODE_SIZE = 128 };
	u64 entry = image->file->header.e_entry;
	bool is_label;
	u32 symbol = elf_symbol_at(&image->symbols, &(struct probe){ address }, &is_label);
	return entry && address - entry < ENTRY_CODE_SIZE &&
	       (symbol == NO_RANGE || is_label || range_start(&image->symbols.ranges, symbol) == entry);
}

struct unwind_rule image_find_rule(struct image *image, struct probe *probe, struct arena *arena)
{
	const struct elf_file *debug = image_dwarf_file(image);
	LOCK_SCOPE(&image->cfi_mutex);
	struct unwind_rule rule = cfi_find(&image->cfi, image->file, debug, probe, arena);
	if (rule.kind == RULE_NONE && is_entry_code(image, probe->address))
		rule.kind = RULE_OUTERMOST;
	return rule;
}
