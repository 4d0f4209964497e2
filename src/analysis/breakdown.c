#include "analysis/breakdown.h"
#include "base/sort.h"
#include "base/text.h"

static void forget_values(struct namer *namer)
{
	for (size_t key = 0; key < COUNT_OF(namer->known); key++)
		map_free(&namer->known[key]);
}

void namer_start(struct namer *namer, struct worker *worker)
{
	forget_values(namer);
	namer->worker = worker;
}

void namer_free(struct namer *namer)
{
	forget_values(namer);
	interner_free(&namer->names);
	buffer_free(&namer->text);
}

u32 namer_keep(struct namer *namer, u32 *slot)
{
	*slot = intern(&namer->names, buffer_string(&namer->text), namer->text.size) + 1;
	return *slot - 1;
}

u32 name_of_value(struct namer *namer, unsigned key, u64 value, void (*put)(struct buffer *out, u64 value))
{
	u32 *slot = namer_slot(namer, key, value);
	if (likely(*slot))
		return *slot - 1;
	put(&namer->text, value);
	return namer_keep(namer, slot);
}

static u32 name_of_text(struct namer *namer, unsigned key, const char *text)
{
	u32 *slot = namer_slot(namer, key, (uintptr_t)text);
	if (likely(*slot))
		return *slot - 1;
	put_string(&namer->text, text);
	return namer_keep(namer, slot);
}

void put_id(struct buffer *out, u64 id)
{
	(i64) id < 0 ? put_string(out, "N/A") : put_decimal(out, id);
}

void put_address(struct buffer *out, u64 address)
{
	put_string(out, "0x");
	put_hex(out, address);
}

/* As a disassembler shows it, if the file is at hand; else its offset in the file. */
static u64 lasting_address(struct worker *worker, struct call call)
{
	const struct window *window = window_of(&worker->resolver, worker->view, call);
	struct probe probe = probe_at(call.address - (window ? window->mapping->bias : 0));
	u64 offset = probe.address;
	return window && binary_image_at(window->mapping->binary, &probe) ? probe.address : offset;
}

static u32 name_of_line(struct namer *namer, struct call call)
{
	u32 id = worker_frame(namer->worker, call, WITH_LINES), *slot = namer_slot(namer, SITE_LINE, id);
	if (likely(*slot))
		return *slot - 1;
	const struct frame *frame = frame_at(&namer->worker->session->frames, id);
	put_format(&namer->text, "%s:%u", frame_file(frame, false), frame->line);
	return namer_keep(namer, slot);
}

u32 name_of_site(struct namer *namer, enum site_key key, struct call call)
{
	struct worker *worker = namer->worker;
	const i32 ids[] = {
		[SITE_PID] = worker->view->pid, [SITE_TID] = worker->view->tid, [SITE_CPU] = worker->record->cpu
	};
	if (key <= SITE_CPU)
		return key == SITE_COMM ? name_of_text(namer, key, worker->view->comm) :
					  name_of_value(namer, key, ids[key], put_id);
	if (key >= SITE_LINE)
		return key == SITE_LINE ? name_of_line(namer, call) :
					  name_of_value(namer, key, lasting_address(worker, call), put_address);
	const struct frame *frame = frame_at(&worker->session->frames, worker_frame(worker, call, 0));
	return name_of_text(namer, key, key == SITE_DSO ? frame_binary_name(frame) : frame->label);
}

u32 name_of_event(struct namer *namer)
{
	return name_of_text(namer, MOST_BREAKDOWN_KEYS, namer->worker->record->event->name);
}

static const u32 *names_of(const struct breakdown *breakdown, u64 group)
{
	return &breakdown->names.items[group * (1 + breakdown->keys.count)];
}

u32 group_of(struct breakdown *breakdown, const u32 *names)
{
	size_t count = 1 + breakdown->keys.count, newest = 0;
	for (size_t i = 0; i < count; i++)
		newest = MAX(newest, names[i]);
	vector_extend_to(&breakdown->first_groups, newest + 1);
	u32 *group = &breakdown->first_groups.items[newest];
	if (*group && memcmp(names_of(breakdown, *group - 1), names, count * sizeof(u32)) != 0) {
		size_t index = intern(&breakdown->other_names, names, count * sizeof(u32));
		vector_extend_to(&breakdown->other_groups, index + 1);
		group = &breakdown->other_groups.items[index];
	}
	if (!*group) {
		for (size_t i = 0; i < count; i++)
			vector_push(&breakdown->names, names[i]);
		vector_push(&breakdown->weights, (struct weight){ 0 });
		*group = breakdown->weights.count;
	}
	return *group - 1;
}

void breakdown_free(struct breakdown *breakdown)
{
	vector_free(&breakdown->names);
	vector_free(&breakdown->first_groups);
	interner_free(&breakdown->other_names);
	vector_free(&breakdown->other_groups);
	vector_free(&breakdown->weights);
}

static void begin_sheet(const struct breakdown *breakdown, const struct tabulation *how, struct sheet *sheet,
			const char *event, struct weight total)
{
	sheet->title = arena_format(&sheet->arena, "%" PRIu64 " %s of event '%s'", total.samples, how->things, event);
	add_columns(sheet, { "event" }, { "percent", "Overhead", COLUMN_PERCENT }, how->count);
	if (how->weight.name)
		add_columns(sheet, how->weight);
	how->own_columns(how->context, sheet);
	for (size_t i = 0; i < breakdown->keys.count; i++)
		add_columns(sheet,
			    { how->keys[breakdown->keys.items[i]].name, how->keys[breakdown->keys.items[i]].heading });
}

static void add_row(const struct breakdown *breakdown, const struct tabulation *how, struct sheet *sheet, u32 group,
		    struct weight total)
{
	const u32 *names = names_of(breakdown, group);
	struct weight weight = breakdown->weights.items[group];
	add_cells(sheet, text_cell(name_numbered(how->namer, names[0])), percent_cell(weight.period, total.period),
		  number_cell(weight.samples));
	if (how->weight.name)
		add_cells(sheet, number_cell(weight.period));
	how->own_cells(how->context, sheet, group);
	for (size_t i = 1; i <= breakdown->keys.count; i++)
		add_cells(sheet, text_cell(name_numbered(how->namer, names[i])));
}

/* Groups are numbered as they were met, which settles ties the same way on every run. */
void tabulate_breakdown(const struct breakdown *breakdown, const struct tabulation *how, sheet_vector *sheets)
{
	size_t count = breakdown->weights.count;
	AUTO_FREE struct keyed *order = NEW_ARRAY(struct keyed, count);
	for (size_t group = 0; group < count; group++)
		order[group] = (struct keyed){ ~breakdown->weights.items[group].period, group };
	sort_keyed(order, count);
	for (size_t i = 0; i < count; i++)
		order[i].key = *names_of(breakdown, order[i].value);
	sort_keyed(order, count);
	for (size_t first = 0, end; first < count; first = end) {
		struct weight total = { 0 };
		for (end = first; end < count && order[end].key == order[first].key; end++)
			weight_add(&total, breakdown->weights.items[order[end].value]);
		struct sheet *sheet = add_sheet(sheets);
		begin_sheet(breakdown, how, sheet, name_numbered(how->namer, order[first].key), total);
		for (size_t i = first; i < end && (!how->most_rows || i - first < how->most_rows); i++)
			if (percent_cell(breakdown->weights.items[order[i].value].period, total.period).real >=
			    how->least_percent)
				add_row(breakdown, how, sheet, order[i].value, total);
	}
}

struct choice {
	struct chosen_keys *chosen;
	const struct breakdown_key *keys;
	size_t count;
};

static struct error *choose_key(void *context, const char *word)
{
	const struct choice *choice = context;
	AUTO(buffer_free) struct buffer names = { 0 };
	for (size_t index = 0; index < choice->count; index++) {
		const struct breakdown_key *key = &choice->keys[index];
		put_format(&names, "%s%s", index ? ", " : "", key->name);
		if (!equal(word, key->name) && !(key->alias && equal(word, key->alias)))
			continue;
		if (!has_key(choice->chosen, index))
			choice->chosen->items[choice->chosen->count++] = index;
		return NULL;
	}
	return error_usage("--sort: '%s' is not one of: %s", word, buffer_string(&names));
}

struct error *read_sort_keys(char *text, size_t *count, struct error *(*add)(void *context, const char *word),
			     void *context)
{
	*count = *text == '+' ? *count : 0;
	FOR_EACH_WORD (word, text, ", +")
		/* The rows are sorted by that in any case. */
		if (!equal(word, "overhead"))
			TRY(add(context, word));
	return *count ? NULL : error_usage("--sort needs at least one key");
}

struct error *choose_keys(struct chosen_keys *chosen, const struct breakdown_key *keys, size_t count, const char *text)
{
	AUTO_FREE char *copy = format_string("%s", text);
	return read_sort_keys(copy, &chosen->count, choose_key, &(struct choice){ chosen, keys, count });
}

struct error *error_of_no_counts(const struct session *session, const char *cause)
{
	bool is_all_left_out = session->is_filtered && !session->has_kept_samples;
	return error_new("%s: %s", session->recording->name,
			 is_all_left_out ? "the filters match none of its samples" : cause);
}
