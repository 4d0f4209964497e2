#include "analysis/titles.h"

#include "base/sort.h"

/* Sorts ids by their strings, eight bytes at a time. The strings are equal before `depth`. */
static void sort_by_text(const struct interner *table, struct keyed *ids, size_t count, size_t depth)
{
	while (count > 1) {
		for (size_t i = 0; i < count; i++) {
			const struct interned *entry = &table->entries.items[ids[i].value];
			/* Copies are padded with zeros to a multiple of eight. */
			ids[i].key = depth < entry->size ? load_u64((const u8 *)entry->bytes + depth, true) : 0;
		}
		sort_keyed(ids, count);
		depth += sizeof(u64);
		if (ids[0].key != ids[count - 1].key || !ids[0].key)
			break;
	}
	for (size_t first = 0, end; count > 1 && first < count; first = end) {
		for (end = first + 1; end < count && ids[end].key == ids[first].key;)
			end++;
		if (ids[first].key)
			sort_by_text(table, ids + first, end - first, depth);
	}
}

void intern_frame_titles(const struct profile *profile, struct interner *table, u32_vector *ids)
{
	AUTO(buffer_free) struct buffer title = { 0 };
	for (u32 id = 0; id < profile->frames->count; id++) {
		title.size = 0;
		put_frame_title(&title, frame_at(profile->frames, id));
		vector_push(ids, intern(table, title.bytes, title.size));
	}
}

void rank_titles(const struct profile *profile, struct titles *titles)
{
	intern_frame_titles(profile, &titles->table, &titles->of_frame);
	FOR_EACH (entry, &profile->contexts.entries) {
		const char *comm = ((const struct context *)entry->bytes)->comm;
		vector_push(&titles->of_context, intern(&titles->table, comm, comm ? strlen(comm) : 0));
	}
	size_t count = titles->table.entries.count;
	AUTO_FREE struct keyed *ids = NEW_ARRAY(struct keyed, count);
	AUTO_FREE u32 *ranks = NEW_ARRAY(u32, count);
	for (size_t id = 0; id < count; id++)
		ids[id].value = id;
	sort_by_text(&titles->table, ids, count, 0);
	for (u32 rank = 0; rank < count; rank++) {
		ranks[ids[rank].value] = rank;
		vector_push(&titles->by_rank, interned_bytes(&titles->table, ids[rank].value));
	}
	FOR_EACH (id, &titles->of_frame)
		*id = ranks[*id];
	FOR_EACH (id, &titles->of_context)
		*id = ranks[*id];
}

void titles_free(struct titles *titles)
{
	vector_free(&titles->by_rank);
	vector_free(&titles->of_frame);
	vector_free(&titles->of_context);
	interner_free(&titles->table);
}
