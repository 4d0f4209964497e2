#include "stack/sources.h"

#include "binary/demangle.h"
#include "binary/image.h"

static u32 add_levels(struct frames *frames, u32 function, const struct source_chain *source)
{
	bool keeps_mangled = frame_at(frames, function)->binary->catalog->options.keep_mangled;
	size_t count = source->frames.count;
	AUTO(buffer_free) struct buffer label = { 0 };
	u32 id = function;
	for (size_t i = count; i-- > 0;) {
		const struct source_frame *level = &source->frames.items[i];
		bool is_inlined = i + 1 < count, has_line = level->file;
		label.size = 0;
		if (is_inlined)
			(keeps_mangled ? put_string : put_demangled)(&label,
								     level->function ? level->function : UNKNOWN_LABEL);
		if (is_inlined || has_line)
			id = refined_frame_id(frames, id, is_inlined ? buffer_string(&label) : NULL,
					      has_line ? level->file : NULL, has_line ? level->line : 0);
	}
	return id;
}

/* False if it would have had to wait, and may not. */
static bool keep_promise(struct sources *sources, struct promise *promise, bool waits)
{
	struct source_chain *source = &sources->found;
	source->frames.count = 0;
	source->is_impatient = !waits;
	arena_recycle(&source->strings);
	struct probe probe = probe_at(promise->address);
	if (!image_find_source(promise->image, &probe, promise->details, source))
		return false;
	promise->frame = source->frames.count ? add_levels(sources->resolver->frames, promise->function, source) :
						promise->function;
	return true;
}

static u32 look_up(struct sources *sources, const struct window *window, struct call call, unsigned details, u64 key)
{
	u32 function = frame_in(sources->resolver, window, call);
	struct symbol symbol = frame_at(sources->resolver->frames, function)->symbol;
	u64 offset = call.address - window->mapping->bias;
	struct probe probe = probe_at(offset - (call.kind == CALL_RETURN && offset != symbol.start));
	struct image *image = binary_image_at(window->mapping->binary, &probe);
	window->directory->has_no_source = image ? !image_dwarf_file(image) : !window->mapping->binary->image;
	if (!image || window->directory->has_no_source)
		return function;
	struct promise place = { key, image, probe.address, function, details };
	if (keep_promise(sources, &place, false))
		return place.frame;
	vector_push(&sources->promises, place);
	return PROMISED | (sources->promises.count - 1);
}

static bool keep_old_promise(struct sources *sources, struct promise *promise, bool waits)
{
	if (!promise->frame && keep_promise(sources, promise, waits))
		*map_at(&sources->frames, promise->key) = promise->frame;
	return promise->frame;
}

void keep_promises(struct sources *sources, bool waits)
{
	/* While one part of the DWARF is busy, others may be free. */
	for (size_t i = sources->kept_promises; waits && i < sources->promises.count; i++)
		keep_old_promise(sources, &sources->promises.items[i], false);
	while (sources->kept_promises < sources->promises.count &&
	       keep_old_promise(sources, &sources->promises.items[sources->kept_promises], waits))
		sources->kept_promises++;
}

u32 frame_or_promise(struct sources *sources, const struct view *view, struct call call, unsigned details)
{
	const struct window *window = window_of(sources->resolver, view, call);
	if (!window || window->directory->has_no_source)
		return frame_in(sources->resolver, window, call);
	u64 key = source_key(window, call, details);
	u32 *id = map_at(&sources->frames, key);
	if (unlikely(!*id))
		*id = look_up(sources, window, call, details, key);
	return *id;
}

u32 detailed_frame_of(struct sources *sources, const struct view *view, struct call call, unsigned details)
{
	u32 id = frame_or_promise(sources, view, call, details);
	if (unlikely(id & PROMISED))
		keep_promises(sources, true);
	return final_frame(sources, id);
}

void sources_free(struct sources *sources)
{
	map_free(&sources->frames);
	vector_free(&sources->promises);
	vector_free(&sources->found.frames);
	arena_free(&sources->found.strings);
}
