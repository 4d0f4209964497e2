#include "output/timeline/timeline_file.h"

#include "base/text.h"

static void add_slices(void *context, const struct timeline *timeline, const struct slice *slices, size_t count)
{
	struct timeline_file *file = context;
	file->format->add_slices(file->state, &file->compressor.block, timeline, slices, count);
}

static void add_mark(void *context, const struct timeline *timeline, const struct mark *mark)
{
	struct timeline_file *file = context;
	file->format->add_mark(file->state, &file->compressor.block, timeline, mark);
}

static bool flush(void *context)
{
	return compressor_flush(&((struct timeline_file *)context)->compressor);
}

struct timeline_writer timeline_file_open(struct timeline_file *file, struct sink *sink, unsigned threads)
{
	const char *name = sink->name;
	bool is_json = ends_with(name, ".json") || ends_with(name, ".json.gz") || ends_with(name, ".json.zst");
	file->format = is_json ? &json_format : &fxt_format;
	file->state = allocate(1, file->format->state_size);
	file->compressor = (struct compressor){ sink, compression_by_name(name), threads };
	file->format->begin(file->state, &file->compressor.block);
	return (struct timeline_writer){ add_slices, add_mark, flush, file };
}

void timeline_file_finish(struct timeline_file *file, const struct timeline *timeline)
{
	file->format->end(file->state, &file->compressor.block, timeline);
	compressor_finish(&file->compressor);
}

void timeline_file_close(struct timeline_file *file)
{
	file->compressor.block.size = 0;
	compressor_finish(&file->compressor);
	if (file->format)
		file->format->free(file->state);
	free(file->state);
}
