#include "analysis/survey.h"
#include "cli/command.h"
#include "output/pack_writer.h"

#include <unistd.h>

static struct error *prepare(struct invocation *invocation)
{
	invocation->options.search.notes_files = true;
	invocation->options.max_stack = 0;
	invocation->options.search.wants_lines = true;
	return invocation->output || !isatty(STDOUT_FILENO) ?
		       NULL :
		       error_usage("say where the pack goes, as in -o profile.tar.zst");
}

static struct error *run(struct invocation *invocation)
{
	const struct recording *recording = invocation->session->recording;
	if (recording->is_live)
		return error_new("%s: a pipe cannot be read twice; save it to a file, and pack that", recording->name);
	AUTO(survey_free) struct survey survey = { 0 };
	TRY(take_survey(invocation->session, &survey));
	return write_pack(&invocation->sink, invocation->session);
}

const struct command pack_command = {
	.name = "pack",
	.summary = "Puts the recording and the files that name it in one archive, for any machine",
	.examples = "  perfsift pack -o profile.tar.zst\n"
		    "  perfsift pack --symfs . -o profile.tar.zst\n",
	.groups = { &name_flags, &general_flags },
	.prepare = prepare,
	.run = run,
};
