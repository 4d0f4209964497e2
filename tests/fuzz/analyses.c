/* Any bytes as a recording, through the analyses of the scheduler, of memory and of branches. */
#include "analysis/branches.h"
#include "harness.h"
#include "output/flame/flame.h"
#include "output/memory/memory_page.h"
#include "output/sched/sched_output.h"

static struct error *run_timehist(struct sink *sink, struct session *session)
{
	AUTO(scheduler_free) struct scheduler scheduler = { session };
	AUTO(findings_free) struct findings findings = { 0 };
	return write_timehist(
		sink, &scheduler,
		&(struct timehist_options){ TABLE_TEXT, true, true, true, true, true, true, true, .most_frames = 5 },
		&findings);
}

static struct error *run_latency(struct sink *sink, struct session *session)
{
	AUTO(delays_free) struct delays delays = { .scheduler = { session } };
	TRY(measure_delays(&delays));
	put_latency_text(&sink->buffer, &delays);
	return NULL;
}

static struct error *run_wall(struct sink *sink, struct session *session)
{
	AUTO(profile_free) struct profile profile = { 0 };
	AUTO(findings_free) struct findings findings = { 0 };
	TRY(build_profile(session, SEQUENCE_DETAILS | WITH_SAMPLES | OF_WALL_TIME, &profile, &findings));
	AUTO(sequence_free) struct sequence sequence = { &profile };
	build_sequence(&sequence);
	write_flame_page(sink, &sequence, "");
	return NULL;
}

static struct error *run_memory(struct sink *sink, struct session *session)
{
	AUTO(memory_profile_free) struct memory_profile profile = { .kept_keys = memory_page_keys };
	AUTO(sheets_free) sheet_vector sheets = { 0 };
	TRY(add_memory_table(&profile, "node,dcacheline,op,locked"));
	TRY(count_accesses(&profile, session));
	tabulate_accesses(&profile, profile.tables.items, 0, 0, &sheets);
	write_sheets(sink, &sheets, TABLE_TEXT, false);
	write_memory_page(sink, &profile, "");
	return NULL;
}

static struct error *run_branches(struct sink *sink, struct session *session)
{
	AUTO(branches_free) struct branches branches = { 0 };
	AUTO(sheets_free) sheet_vector sheets = { 0 };
	TRY(choose_branch_keys(&branches, "comm,addr_from,symbol_to,cycles"));
	TRY(count_branches(&branches, session));
	tabulate_branches(&branches, true, 0, &sheets);
	write_sheets(sink, &sheets, TABLE_JSON, false);
	return NULL;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct error *(*const commands[])(struct sink *, struct session *) = { run_timehist, run_latency, run_wall,
									       run_memory, run_branches };
	const char *path = as_file(data, size);
	for (size_t i = 0; i < COUNT_OF(commands); i++)
		run_on(path, ORDER_CAUSAL, commands[i]);
	return 0;
}
