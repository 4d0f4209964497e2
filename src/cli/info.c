#include "output/info.h"
#include "cli/command.h"

struct settings {
	bool is_json, is_full;
};

static const struct flag flags[] = {
	{ "json", 0, NULL, "print everything as one JSON object", NULL, offsetof(struct settings, is_json) },
	{ "all", 'I', NULL, "also print each event's settings, the caches, the PMUs and the rest", NULL,
	  offsetof(struct settings, is_full) },
};

static void set_defaults(struct invocation *invocation)
{
	invocation->options.order = ORDER_FILE;
	invocation->options.keeps_records_as_stored = true;
}

static struct error *run(struct invocation *invocation)
{
	const struct settings *settings = invocation->settings;
	AUTO(census_free) struct census census = { 0 };
	TRY(take_census(invocation->session, &census));
	put_info(&invocation->sink.buffer, invocation->session, &census, settings->is_json, settings->is_full);
	explain_missing_samples(invocation->session, &invocation->findings);
	return NULL;
}

const struct command info_command = {
	.name = "info",
	.summary = "Describes the recording: machine, events, build ids and counts",
	.examples = "  perfsift info\n"
		    "  perfsift info --json | jq '.samples, .complete'\n",
	.groups = { &(const struct flag_group){ "Options", flags, COUNT_OF(flags) }, &general_flags },
	.settings_size = sizeof(struct settings),
	.set_defaults = set_defaults,
	.run = run,
};
