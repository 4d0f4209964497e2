/* SAMPLE records, whose layout each event chooses. What every sample passes through is inline. */
#pragma once

#include "format/events.h"

extern const struct schema sample_schema, counters_schema;

#define DEFAULT_SAMPLE_TYPE (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD)
#define DEFAULT_LAYOUT ((struct sample_layout){ .ip = 8, .tid = 16, .time = 24, .period = 32, .head_size = 40 })

/* hiperf can append a word that its attr does not announce. */
enum { SAMPLE_SLACK = 8 };

void take_counters(struct cursor *in, u64 read_format, struct perfsift_counters *counters, struct arena *arena);
void take_sample_rest(struct cursor *in, const struct perfsift_attr *attr, struct perfsift_sample *sample,
		      struct arena *arena);

/* Whether `size` can be that of this sample. It is exact for the common layouts, which finds damage early. */
ALWAYS_INLINE bool sample_fits(const struct event *event, const u8 *record, size_t size, bool swap)
{
	size_t head = event->layout.head_size;
	if (!event->layout.rest)
		return size - head <= SAMPLE_SLACK;
	if (event->layout.rest != PERF_SAMPLE_CALLCHAIN)
		return size >= head;
	if (size < head + sizeof(u64))
		return false;
	u64 depth = load_u64(record + head, swap);
	return depth < size && size - head - (depth + 1) * sizeof(u64) <= SAMPLE_SLACK;
}

/*
 * Decodes a sample that fits its event; false if its variable fields overrun it. Only the fields that the event has
 * are written, so `record` must be fresh or hold a sample of the same event.
 */
ALWAYS_INLINE bool decode_sample(const struct event *event, struct sample_layout layout, const u8 *bytes, size_t size,
				 bool swap, struct perfsift_record *record, struct arena *arena)
{

	struct perfsift_sample *sample = &record->sample;
	if (layout.ip)
		sample->ip = load_u64(bytes + layout.ip, swap);
	if (layout.tid) {
		record->pid = (i32)load_u32(bytes + layout.tid, swap);
		record->tid = (i32)load_u32(bytes + layout.tid + sizeof(u32), swap);
	}
	if (layout.time)
		record->time = load_u64(bytes + layout.time, swap);
	if (layout.addr)
		sample->addr = load_u64(bytes + layout.addr, swap);
	if (layout.id)
		record->id = load_u64(bytes + layout.id, swap);
	if (layout.stream_id)
		record->stream_id = load_u64(bytes + layout.stream_id, swap);
	if (layout.cpu)
		record->cpu = (i32)load_u32(bytes + layout.cpu, swap);
	sample->period = layout.period ? load_u64(bytes + layout.period, swap) : event->info.attr.sample_period;
	if (!layout.rest)
		return true;
	arena_recycle(arena);
	struct cursor in = cursor_over(bytes + layout.head_size, size - layout.head_size, swap);
	take_sample_rest(&in, &event->info.attr, sample, arena);
	return !in.overrun;
}
