#include "base/text.h"
#include "cli/command.h"
#include "output/sched/sched_output.h"

struct settings {
	struct delay_options delays;
	struct timehist_options timehist;
};

static struct error *parse_sort(struct invocation *invocation, const struct flag *flag, char *text)
{
	static const char *const names[DELAY_ORDERS] = { "avg", "max", "switch", "runtime", "pid" };
	struct delay_options *options = &((struct settings *)invocation->settings)->delays;
	options->order_count = 0;
	FOR_EACH_WORD (word, text, ", ") {
		int order;
		TRY(parse_choice(flag, word, names, DELAY_ORDERS, &order));
		if (options->order_count < DELAY_ORDERS)
			options->orders[options->order_count++] = order;
	}
	return NULL;
}

#define AT(member) offsetof(struct settings, member)

static const struct flag delay_flags[] = {
	{ "sort", 's', "KEYS", "by avg, max, switch (the count), runtime or pid, greatest first", parse_sort },
	{ "pids", 'p', NULL, "a row for each thread, rather than for each name", NULL, AT(delays.keeps_threads_apart) },
};

static const struct flag timehist_flags[] = {
	{ "summary", 's', NULL, "only the totals of each thread", NULL, AT(timehist.shows_only_summary) },
	{ "with-summary", 'S', NULL, "those too", NULL, AT(timehist.shows_summary) },
	{ "wakeups", 'w', NULL, "add a line for each wake-up", NULL, AT(timehist.shows_wakeups) },
	{ "migrations", 'M', NULL, "and for each move to another CPU", NULL, AT(timehist.shows_migrations) },
	{ "next", 'n', NULL, "show the thread that ran next", NULL, AT(timehist.shows_next) },
	{ "state", 0, NULL, "show the state that a thread left in; in the totals, how it waited", NULL,
	  AT(timehist.shows_state) },
	{ "show-prio", 0, NULL, "show its priority", NULL, AT(timehist.shows_priority) },
	{ "cpu-visual", 'V', NULL, "mark the CPU in a column of its own", NULL, AT(timehist.shows_cpus) },
	{ "no-call-graph", 0, NULL, "leave out the stacks, of which there are five frames or --max-stack", NULL,
	  AT(timehist.hides_stacks) },
	{ "call-graph", 'g', .parse = ignore_flag },
};

static void set_latency_defaults(struct invocation *invocation)
{
	((struct settings *)invocation->settings)->delays =
		(struct delay_options){ .orders = { BY_MEAN_DELAY, BY_MAX_DELAY, BY_DELAY_COUNT, BY_RUN_TIME },
					.order_count = 4 };
	invocation->options.itrace.kinds = 0;
}

static void set_wakeup_defaults(struct invocation *invocation)
{
	((struct settings *)invocation->settings)->delays =
		(struct delay_options){ .by_waker = true, .orders = { BY_DELAY_COUNT }, .order_count = 1 };
	invocation->options.itrace.kinds = 0;
}

static struct error *show_delays(struct invocation *invocation)
{
	const struct settings *settings = invocation->settings;
	AUTO(delays_free) struct delays delays = { settings->delays, { invocation->session } };
	AUTO(sheets_free) sheet_vector sheets = { 0 };
	TRY(measure_delays(&delays));
	if (invocation->format == TABLE_TEXT && !delays.options.by_waker) {
		put_latency_text(&invocation->sink.buffer, &delays);
	} else {
		tabulate_delays(&delays, add_sheet(&sheets));
		write_sheets(&invocation->sink, &sheets, invocation->format, false);
	}
	explain_scheduling(&delays.scheduler, &invocation->findings);
	if (!delays.rows.count && invocation->session->is_filtered)
		add_warning(&invocation->findings, "%s: the filters match none of its switches",
			    invocation->session->recording->name);
	return NULL;
}

static struct error *prepare_timehist(struct invocation *invocation)
{
	enum { DEFAULT_FRAMES = 5 };
	struct timehist_options *options = &((struct settings *)invocation->settings)->timehist;
	options->format = invocation->format;
	options->shows_summary |= options->shows_only_summary;
	/* The scheduler's own frames are not counted. */
	options->most_frames = invocation->options.max_stack ? invocation->options.max_stack : DEFAULT_FRAMES;
	invocation->options.max_stack = invocation->options.itrace.kinds = 0;
	if (options->format != TABLE_TEXT && options->shows_summary && !options->shows_only_summary)
		return error_usage("--with-summary would be two tables, which only text can hold; use --summary");
	return NULL;
}

static struct error *show_timehist(struct invocation *invocation)
{
	AUTO(scheduler_free) struct scheduler scheduler = { invocation->session };
	TRY(write_timehist(&invocation->sink, &scheduler, &((struct settings *)invocation->settings)->timehist,
			   &invocation->findings));
	explain_scheduling(&scheduler, &invocation->findings);
	return NULL;
}

static const struct flag_group delay_group = { "Options", delay_flags, COUNT_OF(delay_flags) };

const struct command latency_command = {
	.name = "sched latency",
	.alias = "sched lat",
	.summary = "Shows how long threads waited for a CPU",
	.examples = "  perfsift sched latency --sort max\n"
		    "  perfsift sched latency --pids --format csv -o delays.csv\n",
	.groups = { &delay_group, &table_flags, &sched_filter_flags, &general_flags },
	.settings_size = sizeof(struct settings),
	.set_defaults = set_latency_defaults,
	.run = show_delays,
};

const struct command wakeups_command = {
	.name = "sched wakeups",
	.summary = "Shows who woke whom, and how long the woken thread then waited",
	.examples = "  perfsift sched wakeups --comms postgres --pids\n",
	.groups = { &delay_group, &table_flags, &sched_filter_flags, &general_flags },
	.settings_size = sizeof(struct settings),
	.set_defaults = set_wakeup_defaults,
	.run = show_delays,
};

const struct command timehist_command = {
	.name = "sched timehist",
	.summary = "Lists each turn that a thread had on a CPU, and the wait before it",
	.examples = "  perfsift sched timehist -wn --state | less\n"
		    "  perfsift sched timehist --summary -p 4242\n",
	.groups = { &(const struct flag_group){ "Options", timehist_flags, COUNT_OF(timehist_flags) }, &table_flags,
		    &short_id_flags, &sched_filter_flags, &name_flags, &general_flags },
	.settings_size = sizeof(struct settings),
	.prepare = prepare_timehist,
	.run = show_timehist,
	.streams = true,
};
