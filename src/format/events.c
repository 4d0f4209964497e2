#include "format/events.h"

#include "base/vector.h"

#define TRAILER_FIELDS                                                                                   \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | \
	 PERF_SAMPLE_IDENTIFIER)
#define HEAD_FIELDS (TRAILER_FIELDS | PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD)

static u8 place(struct sample_layout *layout, u64 present)
{
	if (!present)
		return 0;
	layout->head_size += sizeof(u64);
	return layout->head_size - sizeof(u64);
}

static struct sample_layout lay_out(u64 type)
{
	struct sample_layout layout = { .head_size = RECORD_HEADER_SIZE, .rest = type & ~(u64)HEAD_FIELDS };
	u8 identifier = place(&layout, type & PERF_SAMPLE_IDENTIFIER);
	layout.ip = place(&layout, type & PERF_SAMPLE_IP);
	layout.tid = place(&layout, type & PERF_SAMPLE_TID);
	layout.time = place(&layout, type & PERF_SAMPLE_TIME);
	layout.addr = place(&layout, type & PERF_SAMPLE_ADDR);
	u8 id = place(&layout, type & PERF_SAMPLE_ID);
	layout.stream_id = place(&layout, type & PERF_SAMPLE_STREAM_ID);
	layout.cpu = place(&layout, type & PERF_SAMPLE_CPU);
	layout.period = place(&layout, type & PERF_SAMPLE_PERIOD);
	layout.id = identifier ? identifier : id;
	return layout;
}

static struct id_table *id_table_new(struct arena *arena, size_t capacity)
{
	struct id_table *table = arena_allocate(arena, sizeof(*table) + capacity * sizeof(*table->slots));
	table->mask = capacity - 1;
	return table;
}

static void id_table_insert(struct id_table *table, u64 id, struct event *event)
{
	struct id_slot *slot = id_table_probe(table, id);
	if (slot->event)
		return;
	slot->id = id;
	slot->event = event;
}

void events_init(struct events *events, bool swap)
{
	events->swap = swap;
	events->list = NEW_ARRAY(struct event *, MAX_EVENTS);
	events->ids = id_table_new(&events->arena, 64);
}

void events_free(struct events *events)
{
	free(events->list);
	arena_free(&events->arena);
}

static void events_add_id(struct events *events, struct event *event, u64 id)
{
	struct id_table *old = events->ids;
	if (++events->id_count * 2 > old->mask) {
		struct id_table *table = id_table_new(&events->arena, (old->mask + 1) * 2);
		for (size_t i = 0; i <= old->mask; i++)
			if (old->slots[i].event)
				id_table_insert(table, old->slots[i].id, old->slots[i].event);
		events->ids = table;
	}
	id_table_insert(events->ids, id, event);
}

struct event *events_add(struct events *events, const struct perfsift_attr *attr, perfsift_words ids)
{
	if (events->count == MAX_EVENTS)
		return NULL;
	struct event *event = ARENA_NEW(&events->arena, struct event);
	event->info = (struct perfsift_event){
		.index = events->count,
		.name = attr_default_name(attr, &events->arena),
		.attr = *attr,
		.ids = { arena_copy(&events->arena, ids.items, ids.count * sizeof(u64)), ids.count },
		.scale = 1,
	};
	event->layout = lay_out(attr->sample_type);
	if (attr_has(attr, ATTR_SAMPLE_ID_ALL))
		event->trailer_size = sizeof(u64) * __builtin_popcountll(attr->sample_type & TRAILER_FIELDS);
	events->list[events->count] = event;
	events->count++;
	FOR_EACH (id, &ids)
		events_add_id(events, event, *id);
	return event;
}

void event_rename(struct events *events, struct event *event, const char *name)
{
	if (!*name)
		return;
	event->info.name = arena_string(&events->arena, name);
	event->has_own_name = true;
}

void events_update(struct events *events, const struct perfsift_event_update *update)
{
	struct event *event = events->count == 1 ? events->list[0] : events_find(events, update->id);
	if (!event)
		return;
	switch (update->kind) {
	case PERFSIFT_UPDATE_UNIT:
		event->info.unit = arena_string(&events->arena, update->unit);
		break;
	case PERFSIFT_UPDATE_SCALE:
		event->info.scale = update->scale;
		break;
	case PERFSIFT_UPDATE_NAME:
		event_rename(events, event, update->name);
		break;
	case PERFSIFT_UPDATE_CPUS:
		event->info.cpus.items =
			arena_copy(&events->arena, update->cpus.items, update->cpus.count * sizeof(i32));
		event->info.cpus.count = update->cpus.count;
		break;
	default:
		break;
	}
}

void events_name_tracepoint(struct events *events, u64 config, const char *name)
{
	for (size_t i = 0; i < events->count; i++) {
		struct event *event = events->list[i];
		if (event->info.attr.type == PERF_TYPE_TRACEPOINT && event->info.attr.config == config &&
		    !event->has_own_name)
			event_rename(events, event, name);
	}
}

u64 events_sample_type(const struct events *events)
{
	u64 type = 0;
	for (size_t i = 0; i < events->count; i++)
		type |= events->list[i]->info.attr.sample_type;
	return type;
}
