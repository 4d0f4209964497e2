#include "output/flame/flame.h"

#include "base/text.h"
#include "cli/inputs.h"

struct settings {
	const char *title;
};

static const struct flag flags[] = {
	{ "title", 0, "TEXT", "the heading (default: the recording's name)", NULL, offsetof(struct settings, title) },
};

static void set_defaults(struct invocation *invocation)
{
	invocation->output = "flame.html";
}

static struct error *run(struct invocation *invocation)
{
	const struct settings *settings = invocation->settings;

	bool is_picture = ends_with(invocation->output, ".svg");
	AUTO(profile_free) struct profile profile = { 0 };
	unsigned details = is_picture || invocation->needs_merging ? BY_COMM | BY_STACK | WITH_ORDER :
								     SEQUENCE_DETAILS | WITH_SAMPLES;
	TRY(read_profile(invocation, details, &profile));
	const char *title = settings->title ? settings->title : base_name(profile.name);
	AUTO(sequence_free) struct sequence sequence = { &profile };
	build_sequence(&sequence);
	if (is_picture)
		write_flame_svg(&invocation->sink, &sequence, title, choose_event(&profile, &invocation->findings),
				NULL);
	else
		write_flame_page(&invocation->sink, &sequence, title);

	suggest_browser(invocation);
	return NULL;
}

const struct command flame_command = {
	.name = "flame",
	.summary = "Writes a flame graph: a page to explore (flame.html), or with -o NAME.svg a picture",
	.examples = "  perfsift flame\n"
		    "  perfsift flame --comms postgres -o postgres.svg\n",
	.groups = { &(const struct flag_group){ "Options", flags, COUNT_OF(flags) }, &profile_flags, &filter_flags,
		    &name_flags, &trace_flags, &general_flags },
	.settings_size = sizeof(struct settings),
	.set_defaults = set_defaults,
	.run = run,
	.takes_many = true,
};
