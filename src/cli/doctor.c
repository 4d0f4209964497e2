#include "output/doctor.h"
#include "cli/command.h"

struct settings {
	bool is_json;
};

static const struct flag flags[] = {
	{ "json", 0, NULL, "print one JSON object", NULL, offsetof(struct settings, is_json) },
};

static void set_defaults(struct invocation *invocation)
{
	invocation->options.search.wants_lines = true;
}

static struct error *run(struct invocation *invocation)
{
	AUTO(survey_free) struct survey survey = { 0 };
	TRY(take_survey(invocation->session, &survey));
	put_diagnosis(&invocation->sink.buffer, &survey, ((struct settings *)invocation->settings)->is_json);
	explain_missing_samples(invocation->session, &invocation->findings);
	return NULL;
}

const struct command doctor_command = {
	.name = "doctor",
	.summary = "Says for each binary what was found, what is missing, and the cure",
	.examples = "  perfsift doctor\n"
		    "  perfsift doctor --json\n",
	.groups = { &(const struct flag_group){ "Options", flags, COUNT_OF(flags) }, &filter_flags, &name_flags,
		    &general_flags },
	.settings_size = sizeof(struct settings),
	.set_defaults = set_defaults,
	.run = run,
};
