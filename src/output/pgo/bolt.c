#include "output/escape.h"
#include "output/pgo/profiles.h"

enum { NOWHERE, IN_SYMBOL, MEMORY_KINDS = 3 };

static void put_name(struct buffer *out, const char *name)
{
	for (size_t size; *name; name += size) {
		if (*name == ' ' || *name == '\\')
			put_char(out, '\\');
		put_printable_bytes(out, name, size = 1 + strcspn(name + 1, " \\"));
	}
}

static void put_location(struct buffer *out, struct location location, int first_kind)
{
	put_char(out, (char)('0' + first_kind + (location.name ? IN_SYMBOL : NOWHERE)));
	put_char(out, ' ');
	put_name(out, location.name ? location.name : "[unknown]");
	put_char(out, ' ');
	put_hex(out, location.offset);
	put_char(out, ' ');
}

static void put_last(struct buffer *out, u64 number)
{
	put_decimal(out, number);
	put_char(out, '\n');
}

/* Each with a colon, as perf prints them. */
static void put_events(struct buffer *out, const struct collection *collection, const char *before, const char *after)
{
	FOR_EACH (event, &collection->events.entries) {
		put_string(out, before);
		put_name(out, event->bytes);
		put_string(out, collection->is_preaggregated ? "" : ":");
		put_string(out, after);
	}
}

void put_fdata(struct buffer *out, const struct collection *collection, const struct outline *outline,
	       const struct edges *edges)
{
	/* llvm-bolt refuses a file that starts with both headers. */
	if (outline->bolt_map.functions.count && !collection->wants_plain_samples)
		put_string(out, "boltedcollection\n");
	if (collection->wants_plain_samples) {
		put_string(out, "no_lbr");
		put_events(out, collection, " ", "");
		put_char(out, '\n');
	}
	FOR_EACH (edge, &edges->code) {
		if (!collection->wants_plain_samples)
			put_location(out, edge->from, 0);
		put_location(out, edge->to, 0);
		if (!collection->wants_plain_samples) {
			put_decimal(out, edge->mispredicts);
			put_char(out, ' ');
		}
		put_last(out, edge->count);
	}
	/* BOLT drops a profile in which a branch follows these. */
	FOR_EACH (edge, &edges->loads) {
		put_location(out, edge->from, MEMORY_KINDS);
		put_location(out, edge->to, MEMORY_KINDS);
		put_last(out, edge->count);
	}
}

static int compare_leaps(const void *left, const void *right)
{
	const struct leap *a = left, *b = right;
	return a->from != b->from ? COMPARE(a->from, b->from) :
	       a->to != b->to	  ? COMPARE(a->to, b->to) :
				    COMPARE(a->end, b->end);
}

void put_preaggregated(struct buffer *out, const struct collection *collection, const struct target *target)
{
	static const char run_kinds[] = { [FROM_INSIDE] = 'F', [FROM_OUTSIDE] = 'f', [FROM_RETURN] = 'r' };
	AUTO_VECTOR(struct leap) leaps = { 0 };
	FOR_EACH_SLOT (slot, &target->counts.leaps)
		vector_push(&leaps, slot->value);
	vector_sort(&leaps, compare_leaps);
	if (collection->wants_plain_samples)
		put_events(out, collection, "E ", "\n");
	FOR_EACH (leap, &leaps) {
		if (collection->wants_plain_samples) {
			put_format(out, "S %" PRIx64 " %" PRIu64 "\n", leap->to, leap->count);
		} else if (leap->from && leap->from <= FROM_RETURN) {
			put_format(out, "%c %" PRIx64 " %" PRIx64 " %" PRIu64 "\n", run_kinds[leap->from], leap->to,
				   leap->end, leap->count);
		} else {
			/* Only a B line has room for mispredicts, and BOLT adds up what the two kinds say of one
			 * branch. */
			u64 count = leap->end ? 0 : leap->count;
			if (count || leap->mispredicts)
				put_format(out, "B %" PRIx64 " %" PRIx64 " %" PRIu64 " %" PRIu64 "\n", leap->from,
					   leap->to, count, leap->mispredicts);
			if (leap->end)
				put_format(out, "T %" PRIx64 " %" PRIx64 " %" PRIx64 " %" PRIu64 "\n", leap->from,
					   leap->to, leap->end, leap->count);
		}
	}
}
