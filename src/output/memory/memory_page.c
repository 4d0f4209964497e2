#include "output/memory/memory_page.h"
#include "base/numbering.h"
#include "output/document.h"
#include "output/page.h"

static const u8 markup[] = {
#include "memory.html.inc"
};
static const u8 style[] = {
#include "memory.css.inc"
};
static const u8 script[] = {
#include "memory.js.inc"
};

const struct chosen_keys memory_page_keys = { { SITE_SYMBOL, SITE_LINE, MEMORY_VARIABLE, MEMORY_PAGE, MEMORY_CACHE_LINE,
						MEMORY_LEVEL, MEMORY_TLB, MEMORY_SNOOP, MEMORY_LOCALITY, SITE_COMM,
						SITE_PID, SITE_CPU },
					      12 };

/* For each: its microsecond, latency and cost, and the names of its event and under each key. */
static void put_accesses(struct sink *sink, const struct memory_profile *profile, struct numbering *names)
{
	struct buffer *out = &sink->buffer;
	u64 first = UINT64_MAX;
	FOR_EACH (access, &profile->kept)
		first = MIN(first, access->time);
	put_string(out, "\"accesses\":[");
	FOR_EACH (access, &profile->kept) {
		put_item(out, (access->time - first) / 1000);
		put_item(out, access->latency);
		put_item(out, access->cost);
		put_item(out, number_for(names, access->event));
		for (size_t i = 0; i < memory_page_keys.count; i++)
			put_item(out, number_for(names, access->names[memory_page_keys.items[i]]));
	}
	put_string(out, "],");
}

static void add_names(struct document *document, const struct memory_profile *profile, const struct numbering *names,
		      const char *title)
{
	begin_object(document, NULL);
	add_string(document, "title", title);
	add_unsigned(document, "count", profile->count);
	begin_object(document, "keys");
	add_string(document, "event", "Event");
	for (size_t i = 0; i < memory_page_keys.count; i++)
		add_string(document, memory_keys[memory_page_keys.items[i]].name,
			   memory_keys[memory_page_keys.items[i]].heading);
	end_nest(document);
	begin_list(document, "values");
	FOR_EACH (id, &names->ids)
		add_string(document, NULL, name_numbered(&profile->namer, *id));
	end_nest(document);
	end_nest(document);
}

void write_memory_page(struct sink *sink, const struct memory_profile *profile, const char *title)
{
	AUTO(numbering_free) struct numbering names = { 0 };
	AUTO(buffer_free) struct buffer json = { 0 };
	begin_page(&sink->buffer, EMBEDDED(markup), EMBEDDED(style));
	put_accesses(sink, profile, &names);
	add_names(&(struct document){ &json, DOCUMENT_JSON }, profile, &names, title);
	end_page(&sink->buffer, &json, EMBEDDED(script));
}
