#include "cli/command.h"
#include "output/folded.h"

struct settings {
	int format;
	int counts_samples;
};

static struct error *parse_format(struct invocation *invocation, const struct flag *flag, char *text)
{
	return parse_choice(flag, text, (const char *[]){ "folded" }, 1,
			    &((struct settings *)invocation->settings)->format);
}

static struct error *parse_weight(struct invocation *invocation, const struct flag *flag, char *text)
{
	return parse_choice(flag, text, (const char *[]){ "period", "samples" }, 2,
			    &((struct settings *)invocation->settings)->counts_samples);
}

static const struct flag flags[] = {
	{ "format", 0, "FORMAT", "folded (default): a line for each stack, as flame graph tools read it",
	  parse_format },
	{ "weight", 0, "WEIGHT", "period (default) or samples", parse_weight },
};

/* Events are never summed, so the first that has samples is taken. */
static size_t choose_event(const struct profile *profile, struct findings *findings)
{
	AUTO(buffer_free) struct buffer others = { 0 };
	const struct perfsift_event *chosen = NULL;
	for (size_t i = 0; i < profile->events.count; i++) {
		const struct perfsift_event *event = &profile->recording->events.list[i]->info;
		if (profile->events.items[i].kept.samples && chosen)
			put_format(&others, "%s%s", others.size ? ", " : "", event->name);
		else if (profile->events.items[i].kept.samples)
			chosen = event;
	}
	if (chosen && others.size)
		add_warning(findings, "only %s was exported; --event picks one of the others: %s", chosen->name,
			    buffer_string(&others));
	return chosen ? chosen->index : 0;
}

static struct error *run(struct invocation *invocation)
{
	const struct settings *settings = invocation->settings;
	AUTO(profile_free) struct profile profile = { 0 };
	TRY(build_profile(invocation->session, FOLDED_DETAILS, &profile));
	write_folded(&invocation->sink, &profile, choose_event(&profile, &invocation->findings),
		     settings->counts_samples);
	explain_missing_samples(invocation->session, &invocation->findings);
	return NULL;
}

const struct command export_command = {
	.name = "export",
	.summary = "Writes the profile for other tools",
	.examples = "  perfsift export --format folded | flamegraph.pl >flame.svg\n"
		    "  perfsift export --format folded --event page-faults --weight samples -o faults.folded\n",
	.groups = { &(const struct flag_group){ "Options", flags, COUNT_OF(flags) }, &filter_flags, &name_flags,
		    &trace_flags, &general_flags },
	.settings_size = sizeof(struct settings),
	.run = run,
};
