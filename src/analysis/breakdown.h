/* Things counted by the names that they have under some keys. Memory accesses and branches are both counted so. */
#pragma once

#include "analysis/sheet.h"
#include "stack/worker.h"

/* The keys that come from a sample's thread, and from an address of code. An analysis numbers its own after them. */
enum site_key { SITE_COMM, SITE_PID, SITE_TID, SITE_CPU, SITE_DSO, SITE_SYMBOL, SITE_LINE, SITE_ADDRESS, SITE_KEYS };
enum { MOST_BREAKDOWN_KEYS = 32 };

struct breakdown_key {
	const char *name, *heading;
	const char *alias;
};

#define THREAD_KEYS                                                                                                \
	[SITE_COMM] = { "comm", "Command" }, [SITE_PID] = { "pid", "Pid", "tgid" }, [SITE_TID] = { "tid", "Tid" }, \
	[SITE_CPU] = { "cpu", "CPU" }

struct chosen_keys {
	u8 items[MOST_BREAKDOWN_KEYS];
	size_t count;
};

static inline bool has_key(const struct chosen_keys *chosen, unsigned key)
{
	return memchr(chosen->items, (int)key, chosen->count);
}

/* Gives each distinct name a number. What follows a NUL in a name keeps it apart, and is not shown. Starts zeroed. */
struct namer {
	struct interner names;
	struct buffer text;
	/* These hold for one session. */
	struct worker *worker;
	MAP(u32) known[MOST_BREAKDOWN_KEYS + 1]; /* by key and value, plus 1; the last is for events */
};

void namer_start(struct namer *namer, struct worker *worker);
void namer_free(struct namer *namer);
/* Where the name of that value is kept. If it is 0, write `text` and call namer_keep(). */
static inline u32 *namer_slot(struct namer *namer, unsigned key, u64 value)
{
	namer->text.size = 0;
	return map_at(&namer->known[key], value);
}
u32 namer_keep(struct namer *namer, u32 *slot);
u32 name_of_value(struct namer *namer, unsigned key, u64 value, void (*put)(struct buffer *out, u64 value));
/* These two are for the worker's sample. */
u32 name_of_site(struct namer *namer, enum site_key key, struct call call);
u32 name_of_event(struct namer *namer);
/* For name_of_value(). A negative id is N/A. */
void put_id(struct buffer *out, u64 id);
void put_address(struct buffer *out, u64 address);

static inline const char *name_numbered(const struct namer *namer, u32 number)
{
	return interned_bytes(&namer->names, number);
}

/* Starts zeroed but for `keys`. */
struct breakdown {
	struct chosen_keys keys;
	u32_vector names; /* for each group, that of an event, and one for each key */
	weight_vector weights; /* by group */
	/* Most groups are the only one whose newest name is a certain address, and are found with no search. */
	u32_vector first_groups; /* by that name; plus 1 */
	struct interner other_names;
	u32_vector other_groups; /* plus 1 */
};

/* The number of the group that has these names. */
u32 group_of(struct breakdown *breakdown, const u32 *names);
void breakdown_free(struct breakdown *breakdown);

/* For a session that gave nothing to count: it blames the filters if they left no sample, and else `cause`. */
struct error *error_of_no_counts(const struct session *session, const char *cause);

/* How a breakdown becomes sheets. The analysis's own columns come between the weights and the keys. */
struct tabulation {
	const struct namer *namer;
	const struct breakdown_key *keys;
	const char *things; /* that were counted, for the title */
	struct column count, weight; /* the second has no name if it is the same */
	double least_percent;
	size_t most_rows; /* 0 for all */
	void (*own_columns)(const void *context, struct sheet *sheet);
	void (*own_cells)(const void *context, struct sheet *sheet, u32 group);
	const void *context;
};

/* Adds a sheet for each event, with its heaviest group first. The names stay the namer's. */
void tabulate_breakdown(const struct breakdown *breakdown, const struct tabulation *how, sheet_vector *sheets);
/* Cuts up the text of --sort, and has `add` append each key to the `count` so far, which stay only after a leading +.
 */
struct error *read_sort_keys(char *text, size_t *count, struct error *(*add)(void *context, const char *word),
			     void *context);
/* Likewise, for keys from a table. */
struct error *choose_keys(struct chosen_keys *chosen, const struct breakdown_key *keys, size_t count, const char *text);
