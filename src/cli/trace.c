#include "cli/trace.h"

#include "base/text.h"
#include "cli/inputs.h"
#include "output/timeline/timeline_file.h"

#include <glob.h>

static struct error *parse_duration(struct invocation *invocation, const struct flag *flag, char *text)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	char *unit;
	double value = strtod(text, &unit);
	int power = *unit ? NAME_INDEX(units, unit) : 0;
	if (unit == text || power < 0 || !(value >= 0 && value < 1e10))
		return error_usage("--%s: '%s' is not a time such as 500ns, 20us, 1.5ms or 1s", flag->name, text);
	while (power--)
		value *= 1000;
	((struct trace_settings *)invocation->settings)->timeline.least_duration = (u64)value;
	return NULL;
}

static struct error *parse_filter(struct invocation *invocation, const struct flag *flag, char *text)
{
	struct timeline_options *options = &((struct trace_settings *)invocation->settings)->timeline;
	if (*text == '(' && ends_with(text++, ")"))
		text[strlen(text) - 1] = '\0';
	const char *words[3] = { 0 };
	for (size_t count = 0; count < COUNT_OF(words) && *(text += strspn(text, " ")); count++) {
		bool is_quoted = *text == '"';
		text += is_quoted;
		words[count] = strsep(&text, is_quoted ? "\"" : " ");
		text = text ? text : "";
	}
	options->start_function = words[0];
	options->stop_function = words[1];
	return words[1] && !words[2] ? NULL : error_usage("--filter takes two functions, as in \"(start stop)\"");
}

#define AT(member) offsetof(struct trace_settings, member)

static const struct flag flags[] = {
	{ "min-duration", 0, "TIME", "leave out calls that are shorter, as in 20us", parse_duration },
	{ "filter", 0, "\"(START STOP)\"", "only the times from a call of one function to the next call of the other",
	  parse_filter },
	{ "working-directory", 0, "DIR", "where the recordings are kept, as perf.data*", NULL, AT(directory) },
};

const struct flag_group timeline_flags = { "Timeline", flags, COUNT_OF(flags) };

/* A recording says all this itself. */
static const struct flag decode_flags[] = {
	{ "sampling", .parse = ignore_flag },
	{ "trace-include-kernel", .parse = ignore_flag },
	{ "trace-kernel-only", .parse = ignore_flag },
};

void set_timeline_defaults(struct invocation *invocation)
{
	invocation->output = DEFAULT_TIMELINE;
	invocation->options.inlining = INLINE_NONE;
}

static struct error *list_recordings(struct invocation *invocation, const char *directory)
{
	AUTO(globfree) glob_t found = { 0 };
	AUTO(buffer_free) struct buffer pattern = { 0 };
	for (const char *c = directory; *c; c++)
		put_format(&pattern, "%s%c", *c == '/' ? "" : "\\", *c);
	put_string(&pattern, "/perf.data*");
	glob(buffer_string(&pattern), 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++)
		if (!ends_with(found.gl_pathv[i], ".old"))
			vector_push(&invocation->inputs, arena_string(&invocation->arena, found.gl_pathv[i]));
	if (!invocation->inputs.count)
		return error_new("%s: there is no perf.data in it", directory);
	invocation->options.path = invocation->inputs.items[0];
	return NULL;
}

struct error *prepare_timeline(struct invocation *invocation)
{
	struct trace_settings *settings = invocation->settings;
	settings->timeline.shows_inlined = invocation->options.inlining == INLINE_ALL;
	timeline_ask_for_trace(&settings->timeline, &invocation->options.itrace);
	if (settings->directory && invocation->options.path)
		return error_usage("give either a recording or --working-directory");
	return settings->directory ? list_recordings(invocation, settings->directory) : NULL;
}

static void explain_emptiness(struct invocation *invocation, const struct timeline *timeline)
{
	const struct timeline_options *options = &timeline->options;
	if (!timeline->calls && timeline->switches)
		return;
	if (!timeline->calls)
		explain_missing_samples(invocation->session, &invocation->findings);
	else if (options->start_function && !timeline->windows)
		add_warning(&invocation->findings, "the timeline is empty: no call of %s is followed by one of %s",
			    options->start_function, options->stop_function);
	else if (!timeline->written_calls)
		add_warning(&invocation->findings,
			    "the timeline is empty: --time and --min-duration leave nothing of its %" PRIu64
			    " calls, which are from %.6f to %.6f",
			    timeline->calls, (double)timeline->first_time / 1e9, (double)timeline->last_time / 1e9);
}

struct error *write_timeline(struct invocation *invocation)
{
	const struct trace_settings *settings = invocation->settings;
	if (isatty(invocation->sink.fd))
		return error_usage("a timeline is not text; say where it goes, as in -o trace.fxt.gz");
	invocation->sink.keeps_old = true;
	AUTO(timeline_file_close) struct timeline_file file = { 0 };
	AUTO(timeline_free)
	struct timeline timeline = { settings->timeline, timeline_file_open(&file, &invocation->sink,
									    thread_count_of(&invocation->options)) };
	timeline_init(&timeline);
	for (size_t i = 0; i < MAX(invocation->inputs.count, 1); i++) {
		if (i)
			TRY(open_next_recording(invocation, invocation->inputs.items[i]));
		TRY(timeline_add(&timeline, invocation->session));
	}
	TRY(timeline_finish(&timeline));
	timeline_file_finish(&file, &timeline);
	explain_emptiness(invocation, &timeline);
	if (invocation->sink.target)
		put_timeline_summary(&invocation->summary, &timeline, invocation->sink.name);
	return NULL;
}

const struct command trace_command = {
	.name = "trace",
	.alias = "decode",
	.summary = "Writes a timeline of calls for Perfetto, from an Intel PT trace or from samples",
	.examples = "  perfsift trace\n"
		    "  perfsift trace --min-duration 5us --time 1000.2,1000.3 -o part.fxt.gz\n"
		    "  perfsift trace --inline --filter \"(handle_request send_reply)\" -o trace.json\n",
	.groups = { &timeline_flags, &(const struct flag_group){ NULL, decode_flags, COUNT_OF(decode_flags) },
		    &filter_flags, &name_flags, &bare_trace_flags, &general_flags },
	.settings_size = sizeof(struct trace_settings),
	.set_defaults = set_timeline_defaults,
	.prepare = prepare_timeline,
	.run = write_timeline,
	.takes_single_dashes = true,
};
