#include "analysis/breakdown.h"
#include "analysis/prologues.h"
#include "base/text.h"
#include "browser/browser.h"
#include "cli/inputs.h"
#include "output/report_output.h"
#include "output/script/script.h"

#include <ctype.h>
#include <unistd.h>

enum choice { UNCHOSEN, CHOSEN_NO, CHOSEN_YES };

struct settings {
	struct report_options options;
	struct report_layout layout;
	char *keys;
	enum choice children, from_callers;
	bool wants_branches, wants_prologues, wants_text, shows_header, shows_only_header, shows_full_header;
};

/* Whether a word that is no key is a label, only the recording can say. */
static struct error *add_sort_key(void *context, const char *word)
{
	struct report_options *options = context;
	word = equal(word, "sym") ? "symbol" : equal(word, "tgid") ? "pid" : word;
	enum sort_key key = 0;
	while (key < KEY_COUNT + options->label_count && !equal(word, sort_key_name(options, key)))
		key++;
	if ((int)key == MOST_KEYS)
		return error_usage("--sort takes no more than %d fields", MOST_LABELS);
	if (key == KEY_COUNT + options->label_count)
		options->labels[options->label_count++] = word;
	if (!report_has_key(options, key))
		options->keys[options->key_count++] = key;
	return NULL;
}

/* Which keys there are depends on flags that may follow. */
static struct error *parse_sort(struct invocation *invocation, const struct flag *flag, char *text)
{
	struct settings *settings = invocation->settings;
	settings->keys =
		*text == '+' && settings->keys ? arena_format(&invocation->arena, "%s%s", settings->keys, text) : text;
	return NULL;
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

static struct error *parse_percentage(struct invocation *invocation, const struct flag *flag, char *text)
{
	int index;
	TRY(parse_choice(flag, text, (const char *[]){ "absolute", "relative" }, 2, &index));
	((struct settings *)invocation->settings)->options.is_relative = index;
	return NULL;
}

#define AT(member) offsetof(struct settings, member)

static const struct flag flags[] = {
	{ "sort", 's', "KEYS",
	  "the columns: comm, pid, tid, cpu, dso, symbol, srcline, srcfile, file, host, or a tracepoint's field "
	  "(default: comm,dso,symbol)",
	  parse_sort },
	{ "children", 0, NULL, "count what a function calls toward it too (default for text, if there are stacks)",
	  set_to_value, AT(children), CHOSEN_YES },
	{ "no-children", 0, NULL, "count only a function's own samples", set_to_value, AT(children), CHOSEN_NO },
	{ "call-graph", 'g', "WORDS",
	  "the graph under each row. Style: graph, fractal, flat, folded, none. Order: caller, callee. Value: percent, "
	  "period, count. Then the least percentage, and the most branches (default: graph,0.5)",
	  parse_graph, .is_argument = is_graph_argument },
	{ "inverted", 'G', NULL, "the same as -g caller", set_to_value, AT(from_callers), CHOSEN_YES },

	{ "percentage", 0, "BASE", "absolute: of all samples (default); relative: of those that the filters keep",
	  parse_percentage },
	{ "show-nr-samples", 'n', NULL, "add a column with the number of samples", NULL, AT(layout.shows_samples) },
	{ "show-total-period", 0, NULL, "add a column with the period", NULL, AT(layout.shows_period) },
	{ "full-source-path", 0, NULL, "print source files with their folders", NULL, AT(options.has_full_paths) },
	{ "branch-stack", 'b', NULL, "count the branches in branch stacks, by the keys of `perfsift branches`", NULL,
	  AT(wants_branches) },
	{ "no-branch-stack", .parse = ignore_flag },
	{ "prologues", 0, NULL, "show the share of samples in each function's prologue", NULL, AT(wants_prologues) },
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
					 .least_graph_percent = -1 };
	invocation->least_percent = -1;
}

static struct error *prepare(struct invocation *invocation)
{
	struct settings *settings = invocation->settings;
	struct report_options *options = &settings->options;
	bool is_text = invocation->format == TABLE_TEXT;
	if (settings->wants_branches + settings->wants_prologues + !!invocation->time_details > 1)
		return error_usage("-b, --prologues, --off-cpu and --wall are different reports; give one");
	if (settings->keys && settings->wants_prologues)
		return error_usage("--prologues has a row for each function, and takes no --sort");
	if (settings->keys && !settings->wants_branches)
		TRY(read_sort_keys(settings->keys, &options->key_count, add_sort_key, options));
	options->least_percent = invocation->least_percent;
	if (options->least_graph_percent < 0)
		options->least_graph_percent = options->least_percent < 0 ? 0.5 : options->least_percent;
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
	       invocation->format == TABLE_TEXT && !invocation->output && tcgetpgrp(STDOUT_FILENO) == getpgrp() &&
	       terminal && *terminal && !equal(terminal, "dumb");
}

static struct error *put_header(struct invocation *invocation, void *context)
{
	put_script_header(&invocation->sink.buffer, invocation->session->recording,
			  ((struct settings *)invocation->settings)->shows_full_header);
	return NULL;
}

static struct error *show_prologues(struct invocation *invocation)
{
	if (invocation->needs_merging)
		return error_usage("--prologues takes one recording");
	AUTO(profile_free) struct profile profile = { 0 };
	AUTO(sheets_free) sheet_vector sheets = { 0 };
	TRY(read_profile(invocation, WITH_PLACES, &profile));
	tabulate_prologues(&profile, invocation->least_percent, &sheets);
	write_sheets(&invocation->sink, &sheets, invocation->format,
		     ((struct settings *)invocation->settings)->layout.is_quiet);
	return NULL;
}

static struct error *show_report(struct invocation *invocation)
{
	static void (*const writers[])(struct sink *, const struct report *, const struct report_layout *) = {
		[TABLE_TEXT] = write_report_text, [TABLE_CSV] = write_report_csv, [TABLE_JSON] = write_report_json
	};
	const struct settings *settings = invocation->settings;
	const struct report_options *options = &settings->options;
	AUTO(profile_free) struct profile profile = { { options->labels, options->label_count } };
	bool is_browsed = wants_browser(invocation);
	TRY(read_profile(invocation, report_details(options) | (is_browsed ? WITH_PLACES : 0), &profile));
	AUTO(report_free) struct report report = { 0 };
	build_report(&profile, options, &report);
	if (is_browsed && report.tables.count)
		return browse_report(&report);
	writers[invocation->format](&invocation->sink, &report, &settings->layout);
	return NULL;
}

static struct error *run(struct invocation *invocation)
{
	const struct settings *settings = invocation->settings;
	if (settings->shows_header || settings->shows_only_header)
		TRY(use_recordings(invocation, put_header, NULL));
	if (settings->shows_only_header)
		return NULL;
	if (settings->wants_branches)
		return show_branches(invocation, settings->keys, true, settings->layout.is_quiet);
	return settings->wants_prologues ? show_prologues(invocation) : show_report(invocation);
}

const struct command report_command = {
	.name = "report",
	.summary = "Shows where the time went, in a table for each event",
	.examples = "  perfsift report --percent-limit 1\n"
		    "  perfsift report --no-children -g callee -n --sort dso,symbol\n"
		    "  perfsift report --comms nginx --time 50%-100% --format csv -o nginx.csv\n",
	.groups = { &(const struct flag_group){ "Options", flags, COUNT_OF(flags) }, &limited_table_flags,
		    &profile_flags, &filter_flags, &name_flags, &trace_flags, &general_flags },
	.settings_size = sizeof(struct settings),
	.set_defaults = set_defaults,
	.prepare = prepare,
	.run = run,
	.takes_many = true,
};
