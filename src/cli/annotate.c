#include "cli/command.h"
#include "output/annotation_text.h"

struct settings {
	const char *symbol;
};

static struct error *parse_operand(struct invocation *invocation, const struct flag *flag, char *word)
{
	struct settings *settings = invocation->settings;
	if (settings->symbol)
		return parse_input(invocation, flag, word);
	settings->symbol = word;
	return NULL;
}

static const struct flag flags[] = {
	{ "symbol", 's', "SYMBOL", NULL, parse_operand },
	{ "stdio", .parse = ignore_flag },
};

static struct error *prepare(struct invocation *invocation)
{
	invocation->options.search.wants_lines = true;
	return ((struct settings *)invocation->settings)->symbol ? NULL :
								   error_usage("the function to annotate is needed");
}

static struct error *run(struct invocation *invocation)
{
	const char *symbol = ((struct settings *)invocation->settings)->symbol;
	AUTO(profile_free) struct profile profile = { 0 };
	TRY(build_profile(invocation->session, WITH_PLACES, &profile, &invocation->findings));
	size_t event = choose_event(&profile, &invocation->findings);
	AUTO(annotation_text_free) struct annotation_text result = { 0 };
	if (profile.events.count && put_annotations(&result, &profile, event, symbol, NULL)) {
		sink_write(&invocation->sink, result.text.bytes, result.text.size);
		return NULL;
	}
	return error_new("%s: no sample%s%s is in a function called '%s'; `perfsift report --sort symbol` lists them",
			 profile.name, profile.events.count ? " of " : "",
			 profile.events.count ? profile.events.items[event].event->name : "", symbol);
}

const struct command annotate_command = {
	.name = "annotate",
	.usage = "SYMBOL [FILE]",
	.summary = "Shows a function's cost by source line and by instruction",
	.examples = "  perfsift annotate main\n"
		    "  perfsift annotate --dsos libc.so.6 malloc -i perf.data\n",
	.groups = { &(const struct flag_group){ NULL, flags, COUNT_OF(flags) }, &filter_flags, &name_flags,
		    &trace_flags, &general_flags },
	.settings_size = sizeof(struct settings),
	.parse_operand = parse_operand,
	.prepare = prepare,
	.run = run,
};
