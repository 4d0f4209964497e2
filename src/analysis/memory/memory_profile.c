#include "analysis/memory/memory_profile.h"
#include "format/data_source.h"

/* More would make a page slow. */
enum { MOST_KEPT = 200000 };

struct error *add_memory_table(struct memory_profile *profile, const char *keys)
{
	vector_push(&profile->tables, (struct memory_table){ 0 });
	return choose_keys(&vector_last(&profile->tables)->breakdown.keys, memory_keys, MEMORY_KEYS, keys);
}

static void add_user(struct memory_table *table, u32 group, i32 id, bool is_cpu)
{
	struct users *users = is_cpu ? &table->totals.items[group].cpus : &table->totals.items[group].threads;
	if (id < 0 || (users->count && users->first == id))
		return;
	if (!users->count) {
		*users = (struct users){ 1, id };
		return;
	}
	bool *is_known = map_at(&table->users, (u64)group << 33 | (u64)is_cpu << 32 | (u32)id);
	users->count += !*is_known;
	*is_known = true;
}

static void count_in_table(struct memory_table *table, const struct kept_access *access,
			   const struct perfsift_record *record)
{
	struct breakdown *breakdown = &table->breakdown;
	u32 names[1 + MOST_BREAKDOWN_KEYS];
	names[0] = access->event;
	for (size_t i = 0; i < breakdown->keys.count; i++)
		names[1 + i] = access->names[breakdown->keys.items[i]];
	u32 group = group_of(breakdown, names);
	vector_extend_to(&table->totals, (size_t)group + 1);
	struct access_totals *totals = &table->totals.items[group];
	weight_add(&breakdown->weights.items[group], (struct weight){ 1, access->cost });
	if (access->latency) {
		totals->timed++;
		totals->latency += access->latency;
		totals->longest = MAX(totals->longest, access->latency);
		distribution_add(&table->latencies, group, access->latency);
	}
	if (has_key(&breakdown->keys, MEMORY_CACHE_LINE) && record->sample.addr) {
		add_user(table, group, record->cpu, true);
		add_user(table, group, record->tid, false);
		totals->modified_hits += (record->sample.data_src >> PERF_MEM_SNOOP_SHIFT & PERF_MEM_SNOOP_HITM) != 0;
	}
}

/* By a hash, since a program's accesses come in patterns that every Nth would fall in with. */
static bool is_kept(const struct memory_profile *profile, const struct kept_access *access)
{
	return hash_word(access->time + ((u64)access->names[MEMORY_CACHE_LINE] << 32)) % BIT(profile->thinning) == 0;
}

static void keep_access(struct memory_profile *profile, const struct kept_access *access)
{
	if (is_kept(profile, access) && profile->kept.count < MOST_KEPT)
		vector_push(&profile->kept, *access);
	if (profile->kept.count < MOST_KEPT || profile->thinning == 31)
		return;
	profile->thinning++;
	size_t count = 0;
	FOR_EACH (old, &profile->kept)
		if (is_kept(profile, old))
			profile->kept.items[count++] = *old;
	profile->kept.count = count;
}

static void count_access(struct memory_profile *profile, const struct chosen_keys *wanted,
			 const struct perfsift_record *record)
{
	struct kept_access access = { record->time, record->sample.weight, cost_of_access(record),
				      name_of_event(&profile->namer) };
	for (size_t i = 0; i < wanted->count; i++)
		access.names[wanted->items[i]] = name_of_access(&profile->namer, wanted->items[i]);
	FOR_EACH (table, &profile->tables)
		count_in_table(table, &access, record);
	if (profile->kept_keys.count)
		keep_access(profile, &access);
	profile->count++;
	profile->has_latency |= access.latency != 0;
	profile->has_sources |= has_memory_operation(record->sample.data_src);
	profile->has_cpus |= record->cpu >= 0;
}

static void count_all(void *context, struct worker *worker)
{
	struct memory_profile *profile = context;
	struct chosen_keys wanted = profile->kept_keys;
	FOR_EACH (table, &profile->tables)
		for (size_t i = 0; i < table->breakdown.keys.count; i++)
			if (!has_key(&wanted, table->breakdown.keys.items[i]))
				wanted.items[wanted.count++] = table->breakdown.keys.items[i];
	namer_start(&profile->namer, worker);
	while (worker_next_batch(worker))
		while (worker_next_sample(worker))
			if (is_access(worker->record))
				count_access(profile, &wanted, worker->record);
}

struct error *count_accesses(struct memory_profile *profile, struct session *session)
{
	u64 before = profile->count;
	TRY(session_run_alone(session, count_all, profile));
	if (profile->count > before)
		return NULL;
	return error_of_no_counts(session,
				  "it has no addresses of data; record with `perf mem record`, or `perf record -d -e "
				  "page-faults`");
}

struct shown {
	const struct memory_profile *profile;
	const struct memory_table *table;
};

static void add_access_columns(const void *context, struct sheet *sheet)
{
	const struct shown *shown = context;
	bool is_timed = shown->profile->has_latency;
	add_columns(sheet, { "mean_latency", is_timed ? "Mean" : NULL, COLUMN_REAL },
		    { "p50_latency", is_timed ? "p50" : NULL, COLUMN_NUMBER },
		    { "p90_latency", is_timed ? "p90" : NULL, COLUMN_NUMBER },
		    { "p99_latency", is_timed ? "p99" : NULL, COLUMN_NUMBER },
		    { "max_latency", is_timed ? "Max" : NULL, COLUMN_NUMBER });
	if (has_key(&shown->table->breakdown.keys, MEMORY_CACHE_LINE))
		add_columns(sheet, { "cpus", "CPUs", COLUMN_NUMBER }, { "threads", "Threads", COLUMN_NUMBER },
			    { "hitm", shown->profile->has_sources ? "HitM" : NULL, COLUMN_NUMBER },
			    { "shared", "Shared by" });
}

static void add_access_cells(const void *context, struct sheet *sheet, u32 group)
{
	const struct memory_table *table = ((const struct shown *)context)->table;
	const struct access_totals *totals = &table->totals.items[group];
	add_cells(sheet, ratio_cell((double)totals->latency, totals->timed));
	u64 percentiles[PERCENTILES];
	find_percentiles(&table->latencies, group, percentiles);
	for (size_t i = 0; i < PERCENTILES; i++)
		add_cells(sheet, number_cell_if(totals->timed, percentiles[i]));
	add_cells(sheet, number_cell_if(totals->timed, totals->longest));
	const char *sharers = totals->cpus.count > 1 || totals->modified_hits ? "CPUs" :
			      totals->threads.count > 1			      ? "threads" :
										NULL;
	if (has_key(&table->breakdown.keys, MEMORY_CACHE_LINE))
		add_cells(sheet, number_cell_if(totals->cpus.count, totals->cpus.count),
			  number_cell(totals->threads.count), number_cell(totals->modified_hits), text_cell(sharers));
}

void tabulate_accesses(struct memory_profile *profile, struct memory_table *table, double least_percent,
		       size_t most_rows, sheet_vector *sheets)
{
	distributions_seal(&table->latencies, NULL);
	struct tabulation how = { &profile->namer,
				  memory_keys,
				  "samples",
				  { "samples", "Samples", COLUMN_NUMBER },
				  { "weight", NULL, COLUMN_NUMBER },
				  least_percent,
				  most_rows,
				  add_access_columns,
				  add_access_cells,
				  &(struct shown){ profile, table } };
	tabulate_breakdown(&table->breakdown, &how, sheets);
}

void memory_profile_free(struct memory_profile *profile)
{
	FOR_EACH (table, &profile->tables) {
		breakdown_free(&table->breakdown);
		vector_free(&table->totals);
		distributions_free(&table->latencies);
		map_free(&table->users);
	}
	vector_free(&profile->tables);
	vector_free(&profile->kept);
	namer_free(&profile->namer);
}
