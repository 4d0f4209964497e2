#include "format/header.h"

#include "base/buffer.h"
#include "format/features.h"

#include <unistd.h>

enum { HEADER_SIZE_WITHOUT_FEATURES = 72, SECTION_SIZE = 16, MAX_IDS = 4 << 20 };
#define MAX_SECTION_SIZE MIB(256)

struct section {
	u64 offset, size;
};

struct file {
	struct recording *recording;
	int fd;
	u64 size;
};

static const char *guess_content(const u8 *bytes, size_t size)
{
	if (size >= 4 && memcmp(bytes, "\177ELF", 4) == 0)
		return "it is a program; give the file that `perf record` wrote";
	return size ? "it does not start with PERFILE2" : "it is empty";
}

struct error *read_preamble(struct recording *recording, const u8 *bytes, size_t size)
{
	bool has_magic = size >= sizeof(u64);
	bool is_reversed = has_magic && (!memcmp(bytes, "2ELIFREP", 8) || !memcmp(bytes, "ELIFFREP", 8));
	recording->is_old_format = has_magic && (!memcmp(bytes, "PERFFILE", 8) || !memcmp(bytes, "ELIFFREP", 8));
	if (!has_magic || !(is_reversed || recording->is_old_format || !memcmp(bytes, "PERFILE2", 8)))
		return error_new("%s: not a perf recording: %s", recording->name, guess_content(bytes, size));
	if (size < PREAMBLE_SIZE)
		return error_new("%s: at offset %zu, the file ends inside its header", recording->name, size);
	/* The old magic number is a string, so only the size that follows it tells the byte order. */
	bool swap = recording->is_old_format ? load_u64(bytes + 8, false) > UINT32_MAX : is_reversed;
	events_init(&recording->events, swap);
	recording->is_piped = load_u64(bytes + 8, swap) == PREAMBLE_SIZE;
	return NULL;
}

static struct section take_section(struct cursor *in)
{
	u64 offset = take_u64(in);
	return (struct section){ offset, take_u64(in) };
}

/* A cursor over `section`, read into `bytes`. It starts out overrun if the section is not all in the file. */
static struct cursor read_section(const struct file *file, struct section section, struct buffer *bytes)
{
	bool fits = section.size <= MAX_SECTION_SIZE && range_end(section.offset, section.size) <= file->size;
	if (section.size && (!fits || pread(file->fd, buffer_room(bytes, section.size), section.size,
					    (off_t)section.offset) != (ssize_t)section.size))
		return (struct cursor){ .overrun = true };
	return cursor_over(bytes->bytes, section.size, file->recording->events.swap);
}

struct error *add_event(struct recording *recording, const struct perfsift_attr *attr, perfsift_words ids, u64 offset)
{
	if (recording->events.id_count + ids.count > MAX_IDS || !events_add(&recording->events, attr, ids))
		return error_new("%s: at offset %" PRIu64 ", there are more than %d events or %d event ids",
				 recording->name, offset, MAX_EVENTS, MAX_IDS);
	return NULL;
}

static struct error *read_event(const struct file *file, struct cursor *table, u64 stride, u64 offset)
{
	struct recording *recording = file->recording;
	struct perfsift_attr attr = take_attr(table, stride - SECTION_SIZE);
	struct section place = take_section(table);
	AUTO(buffer_free) struct buffer bytes = { 0 };
	struct cursor in = read_section(file, place, &bytes);
	if (in.overrun)
		damage_note(&recording->damage, recording->name, offset, 0, "an event's ids lie outside the file");
	AUTO(arena_free) struct arena arena = { 0 };
	return add_event(recording, &attr, take_words(&in, cursor_left(&in) / sizeof(u64), &arena), offset);
}

static struct error *read_events(const struct file *file, struct section attrs, u64 stride)
{
	const char *name = file->recording->name;
	AUTO(buffer_free) struct buffer bytes = { 0 };
	struct cursor table = read_section(file, attrs, &bytes);
	if (table.overrun || attrs.size < SMALLEST_ATTR_SIZE + SECTION_SIZE)
		return error_new("%s: at offset %" PRIu64
				 ", the table of events is %s, and no record can be read without it",
				 name, attrs.offset, table.overrun ? "cut off" : "empty");
	if (!stride)
		stride = (u64)load_u32(table.next + sizeof(u32), table.swap) + SECTION_SIZE;
	if (stride < SMALLEST_ATTR_SIZE + SECTION_SIZE || stride > attrs.size)
		return error_new("%s: at offset 16, the size of an event, %" PRIu64 " bytes, is impossible", name,
				 stride);
	for (u64 offset = attrs.offset; cursor_left(&table) >= stride; offset += stride)
		TRY(read_event(file, &table, stride, offset));
	return NULL;
}

/* The names of tracepoints, before there was a feature section for them. */
static void read_event_types(const struct file *file, struct section types)
{
	AUTO(buffer_free) struct buffer bytes = { 0 };
	struct cursor in = read_section(file, types, &bytes);
	enum { NAME_SIZE = 64 };
	for (int i = 0; i < 1024 && cursor_left(&in) >= sizeof(u64) + NAME_SIZE; i++) {
		u64 config = take_u64(&in);
		events_name_tracepoint(&file->recording->events, config,
				       take_sized_string(&in, NAME_SIZE, &file->recording->arena));
	}
}

/* The bitmap is an array of the recording machine's longs. Every writer sets a bit in the first 32. */
static void take_feature_bitmap(struct cursor *in, u64 bitmap[4])
{
	for (int i = 0; i < 4; i++)
		bitmap[i] = take_u64(in);
	if (in->swap && !(u32)bitmap[0])
		for (int i = 0; i < 4; i++)
			bitmap[i] = bitmap[i] << 32 | bitmap[i] >> 32;
}

static void read_features(const struct file *file, const u64 bitmap[4], u64 table_offset)
{
	struct recording *recording = file->recording;
	AUTO(buffer_free) struct buffer bytes = { 0 };
	bool is_cut = false;
	for (unsigned id = 0; id < FEATURE_LIMIT; id++) {
		if (!(bitmap[id / 64] >> (id % 64) & 1))
			continue;
		struct cursor entry = read_section(file, (struct section){ table_offset, SECTION_SIZE }, &bytes);
		struct section place = take_section(&entry);
		table_offset += SECTION_SIZE;
		bool is_lost = entry.overrun || (place.size && range_end(place.offset, place.size) > file->size);
		struct cursor in = read_section(file, feature_of(id) ? place : (struct section){ 0 }, &bytes);
		if (!is_lost && !in.overrun)
			read_feature(recording, id, take_byte_list(&in, cursor_left(&in)), place.offset);
		is_cut |= is_lost || in.overrun;
	}
	if (is_cut)
		damage_note(&recording->damage, recording->name, file->size, 0,
			    "the file ends before the last of its feature sections");
}

struct error *read_file_header(struct recording *recording, int fd, u64 file_size)
{
	struct file file = { recording, fd, file_size };
	AUTO(buffer_free) struct buffer bytes = { 0 };
	struct cursor in = read_section(&file, (struct section){ 0, MIN(file_size, FILE_HEADER_SIZE) }, &bytes);
	take_u64(&in);
	u64 header_size = take_u64(&in), stride = take_u64(&in), bitmap[4] = { 0 };
	struct section attrs = take_section(&in), data = take_section(&in), types = take_section(&in);
	if (header_size > HEADER_SIZE_WITHOUT_FEATURES)
		take_feature_bitmap(&in, bitmap);
	if (in.overrun)
		return error_new("%s: at offset %" PRIu64 ", the file ends inside its header", recording->name,
				 file_size);
	TRY(read_events(&file, attrs, stride));
	if (data.offset < HEADER_SIZE_WITHOUT_FEATURES)
		return error_new("%s: at offset 40, the header puts the data inside itself", recording->name);
	recording->data_offset = data.offset;
	recording->data_size = data.size;
	recording->is_unfinished = !data.size;
	/* Without its end there are no features to find. The scanner says so when it gets there. */
	if (data.size && range_end(data.offset, data.size) <= file_size)
		read_features(&file, bitmap, data.offset + data.size);
	describe_events(recording);
	read_event_types(&file, types);
	return NULL;
}
