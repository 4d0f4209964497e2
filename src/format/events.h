/*
 * A recording's events, and how a record is traced to its event.
 *
 * One thread adds events and ids while others look them up, because a piped recording may declare an event at any
 * point. So nothing here moves or is freed before events_free().
 */
#pragma once

#include "format/attr.h"

#include <stdatomic.h>

enum { MAX_EVENTS = 65536 };

/* Where the fields that precede the variable ones lie in a SAMPLE record, from its header. 0 means absent. */
struct sample_layout {
	u8 id, ip, tid, time, addr, stream_id, cpu, period;
	u8 head_size;
	u64 rest; /* the sample_type bits of what follows the head */
};

struct event {
	struct perfsift_event info;
	struct sample_layout layout;
	u8 trailer_size; /* of the sample_id that ends the kernel's other records */
	perfsift_bytes trace_format; /* the kernel's text about a tracepoint */
	const char *trace_system;
	bool has_own_name; /* else it was made from the attr */
};

struct id_slot {
	u64 id;
	_Atomic(struct event *) event;
};

struct id_table {
	size_t mask;
	struct id_slot slots[];
};

struct events {
	bool swap;
	struct event **list; /* has room for MAX_EVENTS */
	atomic_size_t count;
	_Atomic(struct id_table *) ids;
	size_t id_count;
	struct arena arena;
};

void events_init(struct events *events, bool swap);
void events_free(struct events *events);
/* NULL past MAX_EVENTS. */
struct event *events_add(struct events *events, const struct perfsift_attr *attr, perfsift_words ids);
void event_rename(struct events *events, struct event *event, const char *name);
void events_update(struct events *events, const struct perfsift_event_update *update);
/* Names the tracepoint events of that `config` that have no name yet. */
void events_name_tracepoint(struct events *events, u64 config, const char *name);
/* The sample_type bits of all events together. */
u64 events_sample_type(const struct events *events);

static inline const struct event *event_of_record(const struct perfsift_record *record)
{
	return (const struct event *)record->event;
}

ALWAYS_INLINE struct id_slot *id_table_probe(struct id_table *table, u64 id)
{
	/* Ids are consecutive, and the top bits of this product spread those with no collisions. */
	for (size_t i = cache_slot(id, 32) * (table->mask + 1) >> 32;; i++) {
		struct id_slot *slot = &table->slots[i & table->mask];
		if (!atomic_load_explicit(&slot->event, memory_order_acquire) || slot->id == id)
			return slot;
	}
}

/* NULL if no event has that id. */
ALWAYS_INLINE struct event *events_find(const struct events *events, u64 id)
{
	struct id_slot *slot = id_table_probe(events->ids, id);
	struct event *event = atomic_load_explicit(&slot->event, memory_order_acquire);
	if (likely(event && slot->id == id))
		return event;
	/* Records that perf made up have id 0. */
	return !id && events->count ? events->list[0] : NULL;
}

/* The event of a SAMPLE record, or NULL. All events keep their id in the same place, or none could be found. */
ALWAYS_INLINE const struct event *event_of_sample(const struct events *events, const u8 *record, size_t size)
{
	size_t count = events->count;
	if (unlikely(!count))
		return NULL;
	const struct event *first = events->list[0];
	size_t place = first->layout.id;
	if (count == 1 || !place)
		return first;
	return size >= place + sizeof(u64) ? events_find(events, load_u64(record + place, events->swap)) : NULL;
}

/* Whether its periods are nanoseconds. */
static inline bool is_clock(const struct perfsift_event *event)
{
	return event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config <= PERF_COUNT_SW_TASK_CLOCK;
}

/* Whether it is one that the processor counts. */
static inline bool is_counter(const struct perfsift_event *event)
{
	u32 type = event->attr.type;
	return type != PERF_TYPE_SOFTWARE && type != PERF_TYPE_TRACEPOINT && type != PERF_TYPE_BREAKPOINT;
}

/* How long a thread runs for each such sample; 0 if the event is not one of time. */
static inline u64 sample_interval(const struct perfsift_record *record)
{
	const struct perfsift_attr *attr = &record->event->attr;
	if (!is_counter(record->event))
		return is_clock(record->event) ? record->sample.period : 0;
	return attr_has(attr, ATTR_FREQ) && attr->sample_period ? NS_PER_SECOND / attr->sample_period : 0;
}
