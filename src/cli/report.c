#include "base/text.h"
#include "browser/browser.h"
#include "cli/command.h"
#include "output/report_output.h"
#include "output/script/script.h"

#include <ctype.h>
#include <unistd.h>

enum format { FORMAT_TEXT, FORMAT_CSV, FORMAT_JSON };
enum choice { UNCHOSEN, CHOSEN_NO, CHOSEN_YES };

struct settings {
	struct report_options options;
	struct report_layout layout;
	int format;
	enum choice children, from_callers;
	bool wants_text, shows_header, shows_only_header, shows_full_header;
};

static struct error *add_sort_key(struct report_options *options, const struct flag *flag, const char *word)
{
	const char *names[KEY_COUNT];
	for (int key = 0; key < KEY_COUNT; key++)
		names[key] = sort_key_name(key);
	int key;
	TRY(parse_choice(flag,
			 equal(word, "sym")  ? "symbol" :
			 equal(word, "tgid") ? "pid" :
					       word,
			 names, KEY_COUNT, &key));
	if (!report_has_key(options, key))
		options->keys[options->key_count++] = key;
	return NULL;
}

static struct error *parse_sort(struct invocation *invocation, const struct flag *flag, char *text)
{
	struct report_options *options = &((struct settings *)invocation->settings)->options;
	if (*text != '+')
		options->key_count = 0;
	FOR_EACH_WORD (word, text, ", +")
		/* The rows are sorted by that in any case. */
		if (!equal(word, "overhead"))
			TRY(add_sort_key(options, flag, word));
	return options->key_count ? NULL : error_usage("--sort needs at least one key");
}

static const char *const graph_styles[] = { "none", "graph", "fractal", "flat", "folded" };
static const char *const graph_orders[] = { [CHOSEN_NO] = "callee", [CHOSEN_YES] = "caller" };
static const char *const graph_values[] = { "percent", "period", "count" };

static bool is_graph_word(const char *word)
{
	return NAME_INDEX(graph_styles, word) >= 0 || NAME_INDEX(graph_orders, word) >= 0 ||
	       NAME_INDEX(graph_values, word) >= 0 || equal(word, "function") || !word[strspn(word, "0123456789.")];
}

static bool is_graph_argument(const char *word)
{
	return strchr(word, ',') || is_graph_word(word) ||
	       (*word != '-' && !strpbrk(word, "./") && access(word, F_OK) != 0);
}

static struct error *parse_graph(struct invocation *invocation, const struct flag *flag, char *text)
{
	struct settings *settings = invocation->settings;
	bool has_threshold = false;
	FOR_EACH_WORD (word, text ? text : (char[]){ "graph" }, ",") {
		if (!is_graph_word(word))
			return error_usage("-g: '%s' is not a style, an order, a value or a number", word);
		if (NAME_INDEX(graph_styles, word) >= 0)
			settings->options.graph = NAME_INDEX(graph_styles, word);
		else if (NAME_INDEX(graph_orders, word) >= 0)
			settings->from_callers = NAME_INDEX(graph_orders, word);
		else if (NAME_INDEX(graph_values, word) >= 0)
			settings->layout.graph_value = NAME_INDEX(graph_values, word);
		else if (!isalpha((u8)*word) && has_threshold)
			TRY(parse_number(flag, word, 0, UINT32_MAX, &settings->layout.most_branches));
		else if (!isalpha((u8)*word))
			TRY(parse_percent(flag, word, &settings->options.least_graph_percent));
		has_threshold |= !isalpha((u8)*word);
	}
	return NULL;
}

static struct error *parse_percent_limit(struct invocation *invocation, const struct flag *flag, char *text)
{
	struct report_options *options = &((struct settings *)invocation->settings)->options;
	TRY(parse_percent(flag, text, &options->least_percent));
	options->least_graph_percent = options->least_percent;
	return NULL;
}

static struct error *parse_percentage(struct invocation *invocation, const struct flag *flag, char *text)
{
	int index;
	TRY(parse_choice(flag, text, (const char *[]){ "absolute", "relative" }, 2, &index));
	((struct settings *)invocation->settings)->options.is_relative = index;
	return NULL;
}

static struct error *parse_format(struct invocation *invocation, const struct flag *flag, char *text)
{
	return parse_choice(flag, text, (const char *[]){ "text", "csv", "json" }, 3,
			    &((struct settings *)invocation->settings)->format);
}

#define AT(member) offsetof(struct settings, member)

static const struct flag flags[] = {
	{ "sort", 's', "KEYS",
	  "the columns: comm, pid, tid, cpu, dso, symbol, srcline, srcfile (default: comm,dso,symbol)", parse_sort },
	{ "children", 0, NULL, "count what a function calls toward it too (default for text, if there are stacks)",
	  set_to_value, AT(children), CHOSEN_YES },
	{ "no-children", 0, NULL, "count only a function's own samples", set_to_value, AT(children), CHOSEN_NO },
	{ "call-graph", 'g', "WORDS",
	  "the graph under each row. Style: graph, fractal, flat, folded, none. Order: caller, callee. Value: percent, "
	  "period, count. Then the least percentage, and the most branches (default: graph,0.5)",
	  parse_graph, .is_argument = is_graph_argument },
	{ "inverted", 'G', NULL, "the same as -g caller", set_to_value, AT(from_callers), CHOSEN_YES },
	{ "percent-limit", 0, "N", "leave out rows and branches under N percent", parse_percent_limit },
	{ "percentage", 0, "BASE", "absolute: of all samples (default); relative: of those that the filters keep",
	  parse_percentage },
	{ "show-nr-samples", 'n', NULL, "add a column with the number of samples", NULL, AT(layout.shows_samples) },
	{ "show-total-period", 0, NULL, "add a column with the period", NULL, AT(layout.shows_period) },
	{ "full-source-path", 0, NULL, "print source files with their folders", NULL, AT(options.has_full_paths) },
	{ "format", 0, "FORMAT", "text (default), csv or json", parse_format },
	{ "stdio", 0, NULL, "print text, even on a terminal, where the default is a browser", NULL, AT(wants_text) },
	{ "tui", .parse = ignore_flag },
	{ "quiet", 'q', NULL, "leave out the comment lines", NULL, AT(layout.is_quiet) },
	{ "header", 0, NULL, "begin with the recording's header", NULL, AT(shows_header) },
	{ "header-only", 0, NULL, "print only that", NULL, AT(shows_only_header) },
	{ "show-info", 'I', NULL, "put the topology in the header", NULL, AT(shows_full_header) },
};

static void set_defaults(struct invocation *invocation)
{
	((struct settings *)invocation->settings)->options =
		(struct report_options){ .keys = { KEY_COMM, KEY_DSO, KEY_SYMBOL },
					 .key_count = 3,
					 .graph = GRAPH_ABSOLUTE,
					 .least_graph_percent = 0.5 };
}

static struct error *prepare(struct invocation *invocation)
{
	struct settings *settings = invocation->settings;
	struct report_options *options = &settings->options;
	bool is_text = settings->format == FORMAT_TEXT;
	invocation->options.search.wants_lines |= (report_details(options) & BY_LINE) != 0;
	options->children = settings->children ? settings->children == CHOSEN_YES : is_text;
	options->from_callers = settings->from_callers ? settings->from_callers == CHOSEN_YES : options->children;
	if (!is_text)
		options->graph = GRAPH_NONE;
	if (!is_text && (settings->shows_header || settings->shows_only_header))
		return error_usage("the header is only for text; `perfsift info --json` has it for programs");
	return NULL;
}

static bool wants_browser(const struct invocation *invocation)
{
	const struct settings *settings = invocation->settings;
	const char *terminal = getenv("TERM");
	return !settings->wants_text && !settings->shows_header && !settings->layout.is_quiet &&
	       settings->format == FORMAT_TEXT && !invocation->output && tcgetpgrp(STDOUT_FILENO) == getpgrp() &&
	       terminal && *terminal && !equal(terminal, "dumb");
}

static struct error *run(struct invocation *invocation)
{
	static void (*const writers[])(struct sink *, const struct report *, const struct report_layout *) = {
		[FORMAT_TEXT] = write_report_text, [FORMAT_CSV] = write_report_csv, [FORMAT_JSON] = write_report_json
	};
	struct settings *settings = invocation->settings;
	struct session *session = invocation->session;
	if (settings->shows_header || settings->shows_only_header)
		put_script_header(&invocation->sink.buffer, session->recording, settings->shows_full_header);
	if (settings->shows_only_header)
		return NULL;
	if (report_has_key(&settings->options, KEY_CPU) &&
	    !(events_sample_type(&session->recording->events) & PERF_SAMPLE_CPU))
		add_warning(&invocation->findings, "%s: the samples have no CPU; record with --sample-cpu",
			    session->recording->name);
	AUTO(profile_free) struct profile profile = { 0 };
	bool is_browsed = wants_browser(invocation);
	TRY(build_profile(session, report_details(&settings->options) | (is_browsed ? WITH_PLACES : 0), &profile));
	AUTO(report_free) struct report report = { 0 };
	build_report(&profile, &settings->options, &report);
	settings->layout.lost_samples = reader_lost_samples(&session->reader);
	if (is_browsed && report.tables.count)
		TRY(browse_report(&report));
	else
		writers[settings->format](&invocation->sink, &report, &settings->layout);
	explain_missing_samples(session, &invocation->findings);
	return NULL;
}

const struct command report_command = {
	.name = "report",
	.summary = "Shows where the time went, in a table for each event",
	.examples = "  perfsift report --percent-limit 1\n"
		    "  perfsift report --no-children -g callee -n --sort dso,symbol\n"
		    "  perfsift report --comms nginx --time 50%-100% --format csv -o nginx.csv\n",
	.groups = { &(const struct flag_group){ "Options", flags, COUNT_OF(flags) }, &filter_flags, &name_flags,
		    &trace_flags, &general_flags },
	.settings_size = sizeof(struct settings),
	.set_defaults = set_defaults,
	.prepare = prepare,
	.run = run,
};
