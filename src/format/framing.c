#include "format/framing.h"

const char RECORD_CUT_SHORT[] = "the data ends inside a record";

/* How many records in a row it takes to believe that we are back in step. */
enum { SOUND_RUN = 3 };

/* Of the record `ahead` bytes past `next`, whose header is at hand. */
static u64 extent_at(struct source *source, u64 ahead, bool swap)
{
	struct record_header header = header_at(source->next + ahead, swap);
	if (header.type >= FIRST_SIMPLEPERF_RECORD)
		return (u64)header.misc << 16 | header.size;
	size_t width = header.type == PERFSIFT_AUXTRACE ? sizeof(u64) : sizeof(u32);
	/* A longer TRACING_DATA is simpleperf's, with the data inside. */
	bool has_payload =
		header.type == PERFSIFT_AUXTRACE || (header.type == PERFSIFT_TRACING_DATA && header.size <= 16);
	if (!has_payload || header.size < RECORD_HEADER_SIZE + width || !source_need(source, ahead + header.size))
		return header.size;
	const u8 *body = source->next + ahead + RECORD_HEADER_SIZE;
	return range_end(header.size, width == sizeof(u64) ? load_u64(body, swap) : load_u32(body, swap));
}

u64 record_extent(struct source *source, bool swap)
{
	return extent_at(source, 0, swap);
}

/* A future perf will number its records after today's. */
static bool is_possible_type(u32 type)
{
	return (type && type < 256) || type - FIRST_SIMPLEPERF_RECORD < 256;
}

static const char *fault_at(struct source *source, u64 ahead, const struct events *events)
{
	if (!source_need(source, ahead + RECORD_HEADER_SIZE))
		return RECORD_CUT_SHORT;
	struct record_header header = header_at(source->next + ahead, events->swap);
	if (!is_possible_type(header.type))
		return "there is no record where one should start";
	u64 size = extent_at(source, ahead, events->swap);
	if (size < RECORD_HEADER_SIZE || size > (source->kind == SOURCE_ZSTD ? UINT16_MAX : MAX_RECORD_EXTENT) ||
	    (header.type == PERFSIFT_FINISHED_ROUND && size != RECORD_HEADER_SIZE))
		return "a record has an impossible size";
	if (!source_need(source, ahead + size))
		return RECORD_CUT_SHORT;
	if (header.type != PERFSIFT_SAMPLE)
		return NULL;
	const struct event *event = event_of_sample(events, source->next + ahead, size);
	if (!event)
		return "a sample belongs to no event of the recording";
	return sample_fits(event, source->next + ahead, size, events->swap) ? NULL :
									      "a sample's size does not fit its event";
}

/* Whether `count` records of known types follow, `ahead` bytes past `next`. The end of the data may cut that short. */
static bool is_sound_run(struct source *source, u64 ahead, int count, const struct events *events)
{
	for (int i = 0; i < count; i++) {
		if (!source_need(source, ahead + RECORD_HEADER_SIZE))
			return i > 0 && source_left(source) == ahead;
		if (!record_type_of(header_at(source->next + ahead, events->swap).type) ||
		    extent_at(source, ahead, events->swap) > MIB(64) || fault_at(source, ahead, events))
			return false;
		ahead += extent_at(source, ahead, events->swap);
	}
	return true;
}

const char *framing_fault(struct source *source, const struct events *events)
{
	const char *fault = fault_at(source, 0, events);
	if (fault || record_type_of(header_at(source->next, events->swap).type))
		return fault;
	/* Garbage can pass for a record of an unknown type, but then no record follows it. */
	u64 size = record_extent(source, events->swap);
	fault = fault_at(source, size, events);
	return fault && fault != RECORD_CUT_SHORT ? "there is no record where one should start" : NULL;
}

bool find_sound_records(struct source *source, const struct events *events)
{
	while (source_need(source, 1 + RECORD_HEADER_SIZE)) {
		source->next++;
		if (is_sound_run(source, 0, SOUND_RUN, events))
			return true;
	}
	return false;
}

bool skip_text(struct source *source)
{
	size_t size = 0, whole_lines = 0;
	while (size < KIB(64) && source_need(source, size + 1)) {
		u8 c = source->next[size++];
		/* Every record header has a zero byte, so none is taken for text. */
		if (c == '\n')
			whole_lines = size;
		else if (c < ' ' && c != '\t' && c != '\r' && c != '\033')
			break;
	}
	/* The first byte of an MMAP2 record is a newline too. */
	if (whole_lines > 1 && whole_lines + 1 == size && !source->next[whole_lines])
		whole_lines--;
	if (whole_lines < RECORD_HEADER_SIZE)
		return false;
	source->next += whole_lines;
	return true;
}
