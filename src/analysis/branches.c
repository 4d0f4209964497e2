#include "analysis/branches.h"

/* The site's own keys are for where a branch is. */
enum { TO_DSO = SITE_KEYS, TO_SYMBOL, TO_LINE, TO_ADDRESS, MISPREDICT, IN_TRANSACTION, ABORT, CYCLES, BRANCH_KEYS };
enum { MISPREDICTED = 1, PREDICTED = 2, CYCLES_SHIFT = 4, CYCLES_BITS = 16, CACHE_BITS = 15 };

static const struct breakdown_key keys[BRANCH_KEYS] = {
	THREAD_KEYS,
	[SITE_DSO] = { "dso_from", "Source Shared Object", "dso" },
	[SITE_SYMBOL] = { "symbol_from", "Source Symbol", "sym_from" },
	[SITE_LINE] = { "srcline_from", "Source Line" },
	[SITE_ADDRESS] = { "addr_from", "Source Address" },
	[TO_DSO] = { "dso_to", "Target Shared Object" },
	[TO_SYMBOL] = { "symbol_to", "Target Symbol", "sym_to" },
	[TO_LINE] = { "srcline_to", "Target Line" },
	[TO_ADDRESS] = { "addr_to", "Target Address" },
	[MISPREDICT] = { "mispredict", "Mispredicted" },
	[IN_TRANSACTION] = { "in_tx", "In Transaction" },
	[ABORT] = { "abort", "Aborted" },
	[CYCLES] = { "cycles", "Basic Block Cycles" },
};

static const u64 flags_of_keys[BRANCH_KEYS] = { [MISPREDICT] = MISPREDICTED | PREDICTED,
						[IN_TRANSACTION] = 4,
						[ABORT] = 8,
						[CYCLES] = (BIT(CYCLES_BITS) - 1) << CYCLES_SHIFT };

/* A branch that was seen lately. */
struct recent_branch {
	u64 from, to;
	u32 setting; /* plus 1 */
	u32 flags;
	u32 group;
};

struct counter {
	struct branches *branches;
	u64 flag_mask; /* of those that are keys */
	struct interner settings; /* all else that a branch's names depend on */
	u64 last_setting[6];
	u32 setting;
	struct recent_branch *recent;
	u64 count;
};

struct error *choose_branch_keys(struct branches *branches, const char *text)
{
	return choose_keys(&branches->breakdown.keys, keys, BRANCH_KEYS, text);
}

bool branches_need_lines(const struct branches *branches)
{
	return has_key(&branches->breakdown.keys, SITE_LINE) || has_key(&branches->breakdown.keys, TO_LINE);
}

static void put_prediction(struct buffer *out, u64 flags)
{
	put_string(out, flags & MISPREDICTED ? "Y" : flags ? "N" : "N/A");
}

static void put_yes_or_no(struct buffer *out, u64 flags)
{
	put_char(out, flags ? 'Y' : 'N');
}

static void put_cycles(struct buffer *out, u64 flags)
{
	flags ? put_decimal(out, flags >> CYCLES_SHIFT) : put_string(out, "N/A");
}

static u32 name_under(struct namer *namer, unsigned key, const struct perfsift_branch *branch)
{
	const struct worker *worker = namer->worker;
	if (key >= MISPREDICT)
		return name_of_value(namer, key, branch->flags & flags_of_keys[key],
				     key == MISPREDICT ? put_prediction :
				     key == CYCLES     ? put_cycles :
							 put_yes_or_no);
	struct call call =
		call_at_any(worker->view, cpu_mode_of(worker->record->misc), key < TO_DSO ? branch->from : branch->to);
	return name_of_site(namer, key < TO_DSO ? key : key - TO_DSO + SITE_DSO, call);
}

static __attribute__((noinline)) u32 find_group(struct branches *branches, const struct perfsift_branch *branch)
{
	u32 names[1 + MOST_BREAKDOWN_KEYS] = { name_of_event(&branches->namer) };
	for (size_t i = 0; i < branches->breakdown.keys.count; i++)
		names[1 + i] = name_under(&branches->namer, branches->breakdown.keys.items[i], branch);
	u32 group = group_of(&branches->breakdown, names);
	vector_extend_to(&branches->outcomes, (size_t)group + 1);
	return group;
}

static void count_branch(struct counter *counter, const struct perfsift_branch *branch)
{
	struct branches *branches = counter->branches;
	u32 flags = branch->flags & counter->flag_mask;
	struct recent_branch *recent = &counter->recent[hash_word(branch->from + (branch->to << 20) +
								  ((u64)(flags + counter->setting * 977) << 40)) %
							BIT(CACHE_BITS)];
	if (unlikely(recent->from != branch->from || recent->to != branch->to || recent->setting != counter->setting ||
		     recent->flags != flags))
		*recent = (struct recent_branch){ branch->from, branch->to, counter->setting, flags,
						  find_group(branches, branch) };
	struct branch_outcomes *outcomes = &branches->outcomes.items[recent->group];
	u64 cycles = bit_field(branch->flags, CYCLES_SHIFT, CYCLES_BITS);
	weight_add(&branches->breakdown.weights.items[recent->group], (struct weight){ 1, 1 });
	outcomes->judged += (branch->flags & (MISPREDICTED | PREDICTED)) != 0;
	outcomes->mispredicted += branch->flags & MISPREDICTED;
	outcomes->timed += cycles != 0;
	outcomes->cycles += cycles;
	counter->count++;
}

static void note_setting(struct counter *counter, const struct worker *worker)
{
	const struct view *view = worker->view;
	const struct perfsift_record *record = worker->record;
	u64 setting[] = { (uintptr_t)view->user,
			  (uintptr_t)view->kernel,
			  (uintptr_t)view->comm,
			  (u64)view->pid << 32 | (u32)view->tid,
			  (u64)record->cpu << 1 | is_guest_mode(cpu_mode_of(record->misc)),
			  record->event->index };
	if (counter->setting && memcmp(setting, counter->last_setting, sizeof(setting)) == 0)
		return;
	memcpy(counter->last_setting, setting, sizeof(setting));
	counter->setting = intern(&counter->settings, setting, sizeof(setting)) + 1;
}

static void count_all(void *context, struct worker *worker)
{
	struct counter *counter = context;
	const struct perfsift_sample *sample = &worker->record->sample;
	namer_start(&counter->branches->namer, worker);
	while (worker_next_batch(worker)) {
		while (worker_next_sample(worker)) {
			note_setting(counter, worker);
			if ((sample->flags & (PERFSIFT_BRANCH | PERFSIFT_TRACE_BEGIN | PERFSIFT_TRACE_END)) ==
				    PERFSIFT_BRANCH &&
			    sample->addr)
				count_branch(counter, &(struct perfsift_branch){ sample->ip, sample->addr });
			for (size_t i = 0; i < sample->branches.count && !has_lbr_stacks(worker->record->event); i++)
				count_branch(counter, &sample->branches.items[i]);
		}
	}
}

struct error *count_branches(struct branches *branches, struct session *session)
{
	AUTO_FREE struct recent_branch *recent = NEW_ARRAY(struct recent_branch, BIT(CACHE_BITS));
	struct counter counter = { branches, .recent = recent };
	for (size_t i = 0; i < branches->breakdown.keys.count; i++)
		counter.flag_mask |= flags_of_keys[branches->breakdown.keys.items[i]];
	struct error *error = session_run_alone(session, count_all, &counter);
	interner_free(&counter.settings);
	if (error || counter.count)
		return error;
	return error_of_no_counts(session,
				  "it has no branches; record with `perf record -b`, or `perfsift run --emulate "
				  "--branch-stacks`");
}

struct shown {
	const struct branches *branches;
	bool shows_outcomes;
};

static void add_outcome_columns(const void *context, struct sheet *sheet)
{
	bool is_shown = ((const struct shown *)context)->shows_outcomes;
	add_columns(sheet, { "mispredicted", is_shown ? "Missed" : NULL, COLUMN_NUMBER },
		    { "mispredicted_percent", is_shown ? "Miss rate" : NULL, COLUMN_PERCENT },
		    { "mean_cycles", is_shown ? "Cycles" : NULL, COLUMN_REAL });
}

static void add_outcome_cells(const void *context, struct sheet *sheet, u32 group)
{
	const struct branch_outcomes *outcomes = &((const struct shown *)context)->branches->outcomes.items[group];
	add_cells(sheet, number_cell_if(outcomes->judged, outcomes->mispredicted),
		  percent_cell(outcomes->mispredicted, outcomes->judged),
		  ratio_cell((double)outcomes->cycles, outcomes->timed));
}

void tabulate_branches(const struct branches *branches, bool shows_outcomes, double least_percent, sheet_vector *sheets)
{
	struct tabulation how = { &branches->namer,
				  keys,
				  "branches",
				  { "samples", "Taken", COLUMN_NUMBER },
				  .least_percent = least_percent,
				  .own_columns = add_outcome_columns,
				  .own_cells = add_outcome_cells,
				  .context = &(struct shown){ branches, shows_outcomes } };
	tabulate_breakdown(&branches->breakdown, &how, sheets);
}

void branches_free(struct branches *branches)
{
	breakdown_free(&branches->breakdown);
	namer_free(&branches->namer);
	vector_free(&branches->outcomes);
}
