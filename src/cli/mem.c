#include "base/text.h"
#include "cli/inputs.h"
#include "output/memory/memory_page.h"

enum { OVERVIEW_ROWS = 10 };

/* These first ones say nothing of a page fault. */
enum { SOURCE_TABLES = 4 };
static const char *const overview[] = { "mem",
					"tlb",
					"snoop",
					"numa",
					"dso,symbol",
					"srcline,symbol",
					"dso_daddr,symbol_daddr",
					"page,dso_daddr",
					"dcacheline,symbol_daddr" };

struct settings {
	const char *keys;
};

static const struct flag flags[] = {
	{ "sort", 's', "KEYS",
	  "one table, by these: comm, pid, tid, cpu, dso, symbol, srcline, addr; op, mem, tlb, snoop, locked, numa, "
	  "node, local_weight; symbol_daddr, dso_daddr, daddr, page, dcacheline",
	  NULL, offsetof(struct settings, keys) },
	{ "stdio", .parse = ignore_flag },
};

static struct error *count_recording(struct invocation *invocation, void *profile)
{
	return count_accesses(profile, invocation->session);
}

static struct error *write_page(struct invocation *invocation, struct memory_profile *profile)
{
	if (invocation->inputs.count > 1)
		return error_usage("a page follows one recording through time; give one");
	profile->kept_keys = memory_page_keys;
	TRY(use_recordings(invocation, count_recording, profile));
	write_memory_page(&invocation->sink, profile, base_name(invocation->session->recording->name));
	suggest_browser(invocation);
	return NULL;
}

static struct error *write_tables(struct invocation *invocation, struct memory_profile *profile)
{
	const char *keys = ((struct settings *)invocation->settings)->keys;
	bool is_overview = !keys && invocation->format == TABLE_TEXT;
	for (size_t i = 0; is_overview && i < COUNT_OF(overview); i++)
		TRY(add_memory_table(profile, overview[i]));
	if (!is_overview)
		TRY(add_memory_table(profile, keys ? keys : "mem,symbol,dso,symbol_daddr,dso_daddr,snoop,tlb,locked"));
	TRY(use_recordings(invocation, count_recording, profile));
	AUTO(sheets_free) sheet_vector sheets = { 0 };
	for (size_t i = is_overview && !profile->has_sources ? SOURCE_TABLES : 0; i < profile->tables.count; i++)
		tabulate_accesses(profile, &profile->tables.items[i], invocation->least_percent,
				  is_overview ? OVERVIEW_ROWS : 0, &sheets);
	write_sheets(&invocation->sink, &sheets, invocation->format, false);
	if (!profile->has_cpus && has_key(&vector_last(&profile->tables)->breakdown.keys, MEMORY_CACHE_LINE))
		add_warning(&invocation->findings, "the samples have no CPU, so few lines can be seen to be shared by "
						   "CPUs; record with --sample-cpu");
	return NULL;
}

static struct error *run(struct invocation *invocation)
{
	AUTO(memory_profile_free) struct memory_profile profile = { 0 };
	invocation->options.itrace.kinds = 0;
	return (invocation->output && ends_with(invocation->output, ".html") ? write_page : write_tables)(invocation,
													  &profile);
}

const struct command mem_command = {
	.name = "mem",
	.alias = "mem report",
	.summary = "Shows which loads, stores or page faults cost most; with -o NAME.html, as a page",
	.examples = "  perfsift mem\n"
		    "  perfsift mem --sort dcacheline,symbol_daddr --percent-limit 1\n"
		    "  perfsift mem -o memory.html\n",
	.groups = { &(const struct flag_group){ "Options", flags, COUNT_OF(flags) }, &limited_table_flags,
		    &filter_flags, &name_flags, &general_flags },
	.settings_size = sizeof(struct settings),
	.run = run,
	.takes_many = true,
};
