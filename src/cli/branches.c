#include "analysis/branches.h"
#include "cli/inputs.h"

struct settings {
	const char *keys;
};

static const struct flag flags[] = {
	{ "sort", 's', "KEYS",
	  "the columns: comm, pid, tid, cpu; dso, symbol, srcline or addr with _from or _to; mispredict, in_tx, abort, "
	  "cycles. With a + they are added",
	  NULL, offsetof(struct settings, keys) },
};

static struct error *count_recording(struct invocation *invocation, void *branches)
{
	return count_branches(branches, invocation->session);
}

struct error *show_branches(struct invocation *invocation, const char *keys, bool is_report, bool is_quiet)
{
	AUTO(branches_free) struct branches branches = { 0 };
	AUTO(sheets_free) sheet_vector sheets = { 0 };
	TRY(choose_branch_keys(&branches,
			       is_report ? "comm,dso_from,symbol_from,symbol_to,cycles" :
					   "dso_from,addr_from,symbol_from,srcline_from,addr_to,symbol_to,srcline_to"));
	if (keys)
		TRY(choose_branch_keys(&branches, keys));
	invocation->options.search.wants_lines |= branches_need_lines(&branches);
	/* A trace has them all, so there is no need to sample it. */
	if (invocation->options.itrace.kinds && !invocation->options.itrace.most_branches)
		TRY(parse_itrace("b", &invocation->options.itrace));
	TRY(use_recordings(invocation, count_recording, &branches));
	tabulate_branches(&branches, !is_report, invocation->least_percent, &sheets);
	write_sheets(&invocation->sink, &sheets, invocation->format, is_quiet);
	return NULL;
}

static struct error *run(struct invocation *invocation)
{
	return show_branches(invocation, ((struct settings *)invocation->settings)->keys, false, false);
}

const struct command branches_command = {
	.name = "branches",
	.summary = "Shows how often each branch was taken and mispredicted, and its cycles",
	.examples = "  perfsift branches --percent-limit 0.5\n"
		    "  perfsift branches --sort symbol_from,srcline_from --format csv\n",
	.groups = { &(const struct flag_group){ "Options", flags, COUNT_OF(flags) }, &limited_table_flags,
		    &filter_flags, &name_flags, &general_flags },
	.settings_size = sizeof(struct settings),
	.run = run,
	.takes_many = true,
};
