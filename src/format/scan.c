#include "format/scan.h"

#include "format/features.h"
#include "format/framing.h"
#include "format/header.h"

/* A span that crosses the end of a batch is walked to find the cut, so spans are kept short. */
#define MAX_SPAN_SIZE KIB(16)

/* The span that is being built in one call of scan_layer(). */
struct builder {
	struct scan *scan;
	struct input *input;
	struct source *source;
	struct span span;
};

static void close_span(struct builder *builder)
{
	if (!builder->span.block)
		return;
	builder->input->latest_time = MAX(builder->input->latest_time, builder->span.last_time);
	queue_add(&builder->scan->queue, builder->span);
	builder->span = (struct span){ 0 };
}

static u64 file_offset(const struct input *input, const struct source *source)
{
	return source->kind == SOURCE_ZSTD ? input->compressed_offset : source_offset(source);
}

/* Moves the record at the source's `next` into a span. `event` is as for a span. */
static void append_record(struct builder *builder, size_t size, u64 time, const struct event *event, unsigned flags)
{
	struct source *source = builder->source;
	struct span *span = &builder->span;
	bool is_timeless = builder->scan->keeps_file_order;
	time = is_timeless ? 0 : MAX(time, builder->scan->queue.complete);
	flags |= (is_timeless ? SPAN_TIMELESS : 0) | (source->kind == SOURCE_ZSTD ? SPAN_COMPRESSED : 0);
	if (span->block != source->block || span->end != source->next || span->flags != flags || flags & SPAN_SINGLE ||
	    time < span->last_time || (size_t)(span->end - span->begin) >= MAX_SPAN_SIZE) {
		close_span(builder);
		*span = (struct span){
			.at = { time, builder->scan->queue.added },
			.begin = source->next,
			.offset = file_offset(builder->input, source),
			.block = block_share(source->block),
			.event = event,
			.flags = flags,
		};
	}
	span->end = source->next += size;
	span->last_time = time;
	span->event = span->event == event ? event : NULL;
}

/* The loop that nearly all of a recording goes through: sound samples that continue the open span. */
ALWAYS_INLINE void append_samples(struct builder *builder, bool swap)
{
	const struct events *events = &builder->scan->recording->events;
	const u8 *next = builder->source->next, *end = builder->source->end;
	const u8 *stop = next + MIN(MAX_SPAN_SIZE, (size_t)(end - next));
	u64 last_time = builder->span.last_time, count = 0;
	const struct event *common = builder->span.event;
	bool is_timed = !builder->scan->keeps_file_order;
	while (stop - next >= RECORD_HEADER_SIZE) {
		struct record_header header = header_at(next, swap);
		if (header.type != PERFSIFT_SAMPLE || header.size > end - next)
			break;
		const struct event *event = event_of_sample(events, next, header.size);
		if (!event || !sample_fits(event, next, header.size, swap))
			break;
		u64 time = is_timed ? time_of_sample(event, next, swap) : 0;
		if (time < last_time)
			break;
		__builtin_prefetch(next + 2048);
		common = event == common ? common : NULL;
		last_time = time;
		next += header.size;
		count++;
	}
	builder->span.end = builder->source->next = next;
	builder->span.last_time = last_time;
	builder->span.event = common;
	builder->scan->counts.samples += count;
}

static void scan_samples(struct builder *builder, size_t size)
{
	const struct events *events = &builder->scan->recording->events;
	const u8 *first = builder->source->next;
	const struct event *event = event_of_sample(events, first, size);
	append_record(builder, size, time_of_sample(event, first, events->swap), events->swap ? NULL : event, 0);
	builder->scan->counts.samples++;
	builder->scan->is_past_prologue = true;
	if (events->swap)
		append_samples(builder, true);
	else
		append_samples(builder, false);
}

static void apply_description(struct recording *recording, const struct perfsift_record *record)
{
	const struct perfsift_feature *feature = &record->feature;
	if (record->type == PERFSIFT_EVENT_UPDATE)
		events_update(&recording->events, &record->event_update);
	else if (record->type == PERFSIFT_EVENT_TYPE)
		events_name_tracepoint(&recording->events, record->event_type.config, record->event_type.name);
	else if (record->type != PERFSIFT_FEATURE)
		read_feature(recording, FEATURE_TRACING_DATA, record->data, record->offset);
	/* The list ends with an empty feature that is numbered one past the writer's last. */
	else if (feature->data.count || feature->id <= FEATURE_PMU_CAPS)
		read_feature(recording, feature->id, feature->data, record->offset);
}

static void describe(struct scan *scan, const struct perfsift_record *record)
{
	if (!scan->is_shared) {
		apply_description(scan->recording, record);
		return;
	}
	const u8 *copy = arena_copy(&scan->recording->arena, record->bytes.items, record->bytes.count);
	vector_push(&scan->postponed, (perfsift_bytes){ copy, record->bytes.count });
}

void scan_finish(struct scan *scan)
{
	FOR_EACH (bytes, &scan->postponed)
		if (decode_record(&scan->decoder, bytes->items, bytes->count))
			apply_description(scan->recording, &scan->decoder.record);
	scan->postponed.count = 0;
	describe_events(scan->recording);
}

static void count_record(struct scan_counts *counts, const struct perfsift_record *record)
{
	if (record->type == PERFSIFT_LOST)
		counts->overflowed += record->lost.count;
	else if (record->type == PERFSIFT_LOST_SAMPLES && !(record->misc & MISC_DROPPED_BY_FILTER))
		*(record->time ? &counts->dropped : &counts->recounted) += record->lost.count;
	else if (record->type == PERFSIFT_THROTTLE)
		counts->throttles++;
	else if (record->type == PERFSIFT_AUXTRACE)
		counts->trace_bytes += record->auxtrace.size;
	else if (!record_type_of(record->type))
		counts->unknown_records++;
}

/* Acts on the records that are about the recording itself. perf never compresses those. */
static struct error *obey_record(struct builder *builder, const struct perfsift_record *record)
{
	struct scan *scan = builder->scan;
	switch (record->type) {
	case PERFSIFT_ATTR:
		return add_event(scan->recording, &record->attr.attr, record->attr.ids, record->offset);
	case PERFSIFT_EVENT_TYPE:
	case PERFSIFT_EVENT_UPDATE:
	case PERFSIFT_FEATURE:
	case PERFSIFT_TRACING_DATA:
	case SIMPLEPERF_TRACING_DATA:
		describe(scan, record);
		break;
	case PERFSIFT_AUXTRACE_INFO:
		if (!scan->is_shared)
			scan->recording->pt = read_pt_settings(&scan->recording->events, &record->auxtrace_info);
		break;
	case PERFSIFT_COMPRESSED:
	case PERFSIFT_COMPRESSED2:
		source_feed(&builder->input->inflated.source, record->data.items, record->data.count);
		builder->input->is_inflating = true;
		builder->input->compressed_offset = record->offset;
		break;
	case PERFSIFT_FINISHED_ROUND:
		/* The files of a directory are written side by side, so a round of one says nothing of the others. */
		close_span(builder);
		if (!scan->recording->metadata.directory_version && !scan->keeps_file_order)
			queue_end_round(&scan->queue);
		scan->is_past_prologue = true;
		break;
	case PERFSIFT_STAT:
		scan->is_past_prologue = true;
		break;
	default:
		break;
	}
	return NULL;
}

static void lose_step(const struct input *input, struct layer *layer, const char *fault)
{
	layer->is_out_of_step = true;
	layer->fault = fault;
	layer->fault_offset = file_offset(input, &layer->source);
	layer->fault_start = source_offset(&layer->source);
}

static void note_fault(struct scan *scan, struct layer *layer)
{
	damage_note(&scan->recording->damage, layer->source.file, layer->fault_offset,
		    source_offset(&layer->source) - layer->fault_start, "%s", layer->fault);
	layer->is_out_of_step = false;
}

static struct error *scan_other_record(struct builder *builder, struct layer *layer, size_t size)
{
	struct scan *scan = builder->scan;
	struct perfsift_record *record = &scan->decoder.record;
	if (!decode_record(&scan->decoder, layer->source.next, size)) {
		lose_step(builder->input, layer, "a record is too short for its type");
		return NULL;
	}
	record->offset = file_offset(builder->input, &layer->source);
	count_record(&scan->counts, record);
	if (layer->source.kind != SOURCE_ZSTD)
		TRY(obey_record(builder, record));
	const struct record_type *type = record_type_of(record->type);
	bool is_single = size != header_at(layer->source.next, scan->recording->events.swap).size;
	append_record(builder, size, record->time == UINT64_MAX ? 0 : record->time, NULL,
		      (type && type->changes_state ? SPAN_CHANGES : 0) | (is_single ? SPAN_SINGLE : 0));
	return NULL;
}

/* Gets to the next sound record. False when the layer has no more for now. */
static bool reach_record(struct scan *scan, const struct input *input, struct layer *layer)
{
	struct source *source = &layer->source;
	const struct events *events = &scan->recording->events;
	for (;;) {
		if (layer->is_out_of_step) {
			if (!find_sound_records(source, events))
				return false;
			if (layer->fault == RECORD_CUT_SHORT)
				layer->fault = "a record has an impossible size";
			note_fault(scan, layer);
		}
		const char *fault = framing_fault(source, events);
		if (!fault)
			return true;
		/* The rest of a record may be in the next compressed one. */
		if (!source_left(source) || (fault == RECORD_CUT_SHORT && source->kind == SOURCE_ZSTD))
			return false;
		if (!scan->recording->is_piped || source->kind == SOURCE_ZSTD || !skip_text(source))
			lose_step(input, layer, fault);
	}
}

/* Sets `is_dry` when the layer has no more records for now. */
static struct error *scan_layer(struct builder *builder, struct layer *layer, size_t size, bool *is_dry)
{
	struct source *source = &layer->source;
	bool swap = builder->scan->recording->events.swap;
	for (u64 end = source_offset(source) + size; source_offset(source) < end;) {
		*is_dry = !reach_record(builder->scan, builder->input, layer);
		if (*is_dry)
			break;
		struct record_header header = header_at(source->next, swap);
		if (header.type == PERFSIFT_SAMPLE)
			scan_samples(builder, header.size);
		else
			TRY(scan_other_record(builder, layer, record_extent(source, swap)));
		if (source->kind != SOURCE_ZSTD &&
		    (builder->input->is_inflating || header.type == PERFSIFT_FINISHED_ROUND || source_is_idle(source)))
			break;
	}
	return NULL;
}

/* Says how the file ended, if it ended badly. */
static void finish_input(struct scan *scan, struct input *input)
{
	struct recording *recording = scan->recording;
	struct layer *stored = &input->stored, *inflated = &input->inflated;
	struct source *source = &stored->source;
	source->next = source->end;
	const char *ending = source->failure ? source->failure :
			     recording->is_unfinished ?
					       "the data stops unfinished, as when perf record is killed; the event "
					       "names and build ids that it writes last are missing" :
			     input->missing ? "the file is cut short; the event names and build ids at its "
					      "end are missing" :
					      NULL;
	bool is_cut = stored->is_out_of_step && stored->fault == RECORD_CUT_SHORT;
	if (stored->is_out_of_step && !(is_cut && ending))
		note_fault(scan, stored);
	u64 end = stored->is_out_of_step ? stored->fault_offset : source->end_offset;
	if (ending)
		damage_note(&recording->damage, source->file, end, source->end_offset - end + input->missing, "%s",
			    ending);
	if (inflated->is_out_of_step) {
		note_fault(scan, inflated);
	} else if (source_left(&inflated->source) && !ending && !is_cut && !inflated->source.failure) {
		damage_note(&recording->damage, source->file, input->compressed_offset, source_left(&inflated->source),
			    "the compressed data ends inside a record");
	}
	input->is_finished = true;
}

static void finish_compressed_record(struct scan *scan, struct input *input)
{
	struct layer *layer = &input->inflated;
	const struct source *source = &layer->source;
	input->is_inflating = false;
	/* One zstd stream runs through all the records, so none after a bad one can be read. */
	if (input->has_inflate_failed)
		damage_add_loss(&scan->recording->damage, source->input.size);
	else if (source->failure)
		damage_note(&scan->recording->damage, source->file,
			    layer->is_out_of_step ? layer->fault_offset : input->compressed_offset, source->input.size,
			    "the compressed data cannot be read any further: %s", source->failure);
	input->has_inflate_failed = source->failure;
	layer->is_out_of_step &= !source->failure;
}

struct error *scan_input(struct scan *scan, struct input *input, size_t size)
{
	bool is_inflating = input->is_inflating, is_dry = false;
	struct layer *layer = is_inflating ? &input->inflated : &input->stored;
	struct builder builder = { scan, input, &layer->source };
	struct error *error = scan_layer(&builder, layer, size, &is_dry);
	close_span(&builder);
	if (is_dry)
		(is_inflating ? finish_compressed_record : finish_input)(scan, input);
	return error;
}

void scan_free(struct scan *scan)
{
	queue_free(&scan->queue);
	decoder_free(&scan->decoder);
	vector_free(&scan->postponed);
}
