#include "base/text.h"
#include "cli/inputs.h"
#include "output/changes.h"
#include "output/flame/flame.h"

enum { EXIT_GREW = 4 };

struct settings {
	int is_csv;
	double least_points, most_points;
	const char *event; /* of the first recording */
};

static struct error *parse_points(struct invocation *invocation, const struct flag *flag, char *text)
{
	return parse_percent(flag, text, (double *)((char *)invocation->settings + flag->offset));
}

static struct error *parse_format(struct invocation *invocation, const struct flag *flag, char *text)
{
	return parse_choice(flag, text, (const char *[]){ "text", "csv" }, 2,
			    &((struct settings *)invocation->settings)->is_csv);
}

static const struct flag flags[] = {
	{ "fail-above", 0, "PERCENT",
	  "exit with 4 if a function's share grew by more points than this, and more than noise", parse_points,
	  offsetof(struct settings, most_points) },
	{ "percent-limit", 0, "N", "leave out changes under N points (default: 0.05)", parse_points,
	  offsetof(struct settings, least_points) },
	{ "format", 0, "FORMAT", "text (default), or csv with every function; -o NAME.svg gives a flame graph",
	  parse_format },
};

static void set_defaults(struct invocation *invocation)
{
	*(struct settings *)invocation->settings = (struct settings){ .least_points = 0.05, .most_points = 100 };
}

static bool wants_picture(const struct invocation *invocation)
{
	return invocation->output && ends_with(invocation->output, ".svg");
}

static struct error *read_side(struct invocation *invocation, enum side side, struct comparison *comparison)
{
	struct settings *settings = invocation->settings;
	const char *path = invocation->inputs.items[side];
	TRY(open_next_recording(invocation, path));
	AUTO(profile_free) struct profile profile = { 0 };
	TRY(build_profile(invocation->session, BY_COMM | WITH_ORDER | (wants_picture(invocation) ? BY_STACK : 0),
			  &profile, &invocation->findings));
	if (!profile.stacks.count)
		return error_new("%s: it has no samples to compare", path);
	size_t event = choose_event(&profile, &invocation->findings);
	const char *name = profile.events.items[event].event->name;
	if (side == AFTER && !equal(name, settings->event))
		add_warning(&invocation->findings, "%s is being compared with %s; --event picks one that both have",
			    settings->event, name);
	settings->event = arena_format(&invocation->arena, "%s", name);
	AUTO(sequence_free) struct sequence sequence = { &profile };
	build_sequence(&sequence);
	add_side(comparison, side, &sequence, event);
	if (side == AFTER && wants_picture(invocation))
		write_flame_svg(&invocation->sink, &sequence,
				arena_format(&invocation->arena, "From %s to %s; red grew, and blue shrank",
					     base_name(invocation->inputs.items[BEFORE]), base_name(path)),
				event, comparison);
	return NULL;
}

static void check_growth(struct invocation *invocation, const struct comparison *comparison)
{
	FOR_EACH (change, &comparison->changes) {
		if (!change->is_noise && change->points > ((struct settings *)invocation->settings)->most_points) {
			add_warning(&invocation->findings, "the share of %s grew by %.2f points", change->name,
				    change->points);
			invocation->status = EXIT_GREW;
		}
	}
}

static struct error *compare(struct invocation *invocation)
{
	const struct settings *settings = invocation->settings;
	if (!invocation->inputs.count)
		vector_push(&invocation->inputs, "perf.data.old");
	if (invocation->inputs.count == 1)
		vector_push(&invocation->inputs, "perf.data");
	if (invocation->inputs.count != SIDES || invocation->options.path)
		return error_usage("diff takes two recordings, as BEFORE AFTER");
	invocation->is_done = true;
	AUTO(comparison_free) struct comparison comparison = { 0 };
	TRY(sink_open(&invocation->sink, invocation->output));
	for (int side = 0; side < SIDES; side++)
		TRY(read_side(invocation, side, &comparison));
	gather_findings(invocation->session, &invocation->findings);
	rank_changes(&comparison);
	if (!wants_picture(invocation))
		settings->is_csv ? put_changes_csv(&invocation->sink.buffer, &comparison) :
				   put_changes_text(&invocation->sink.buffer, &comparison, settings->least_points);
	check_growth(invocation, &comparison);
	return sink_commit(&invocation->sink);
}

const struct command diff_command = {
	.name = "diff",
	.usage = "[BEFORE [AFTER]]",
	.summary = "Shows the functions whose share changed most between two recordings",
	.examples = "  perfsift diff perf.data faster.data\n"
		    "  perfsift diff perf.data new.data --fail-above 2 -o changes.svg\n",
	.groups = { &(const struct flag_group){ "Options", flags, COUNT_OF(flags) }, &filter_flags, &name_flags,
		    &trace_flags, &general_flags },
	.settings_size = sizeof(struct settings),
	.set_defaults = set_defaults,
	.parse_operand = add_input,
	.prepare = compare,
};
