#include "cli/inputs.h"
#include "output/export/folded.h"
#include "output/export/formats.h"

enum format { FOLDED, PPROF, FIREFOX, SPEEDSCOPE, CSV, JSONL, STACKS, FORMAT_COUNT };

static const struct {
	void (*write)(const struct export *export);
	unsigned details;
	bool has_one_event;
} formats[FORMAT_COUNT] = {
	[FOLDED] = { NULL, FOLDED_DETAILS, true },
	[PPROF] = { write_pprof, SEQUENCE_DETAILS | BY_LINE | WITH_FOLDED_INLINES },
	[FIREFOX] = { write_firefox, SEQUENCE_DETAILS | WITH_SAMPLES, true },
	[SPEEDSCOPE] = { write_speedscope, BY_COMM | BY_STACK | WITH_ORDER, true },
	[CSV] = { write_sample_csv, SEQUENCE_DETAILS | WITH_SAMPLES },
	[JSONL] = { write_sample_jsonl, SEQUENCE_DETAILS | WITH_SAMPLES },
	[STACKS] = { write_stack_rows, BY_COMM | BY_STACK | WITH_ORDER },
};

struct settings {
	int format;
	int counts_samples;
	bool skips_lines;
};

static struct error *parse_format(struct invocation *invocation, const struct flag *flag, char *text)
{
	return parse_choice(flag, text,
			    (const char *[]){ "folded", "pprof", "firefox", "speedscope", "csv", "jsonl", "stacks" },
			    FORMAT_COUNT, &((struct settings *)invocation->settings)->format);
}

static struct error *parse_weight(struct invocation *invocation, const struct flag *flag, char *text)
{
	return parse_choice(flag, text, (const char *[]){ "period", "samples" }, 2,
			    &((struct settings *)invocation->settings)->counts_samples);
}

static const struct flag flags[] = {
	{ "format", 0, "FORMAT",
	  "folded (default), pprof, firefox, speedscope; csv or jsonl, with a row for each sample; or stacks, with one "
	  "for each stack",
	  parse_format },
	{ "weight", 0, "WEIGHT", "for folded and speedscope: period (default) or samples", parse_weight },
	{ "no-lines", 0, NULL, "for pprof: leave out source lines, which is faster", NULL,
	  offsetof(struct settings, skips_lines) },
};

static void write_in_sequence(struct invocation *invocation, const struct profile *profile, size_t event)
{
	const struct settings *settings = invocation->settings;
	AUTO(sequence_free) struct sequence sequence = { profile };
	build_sequence(&sequence);
	enum compression kind = settings->format == PPROF ? COMPRESS_GZIP : compression_by_name(invocation->sink.name);
	AUTO(compressor_finish)
	struct compressor compressor = { &invocation->sink, kind, thread_count_of(&invocation->options) };
	formats[settings->format].write(&(struct export){ &sequence, &compressor, profile->events.items[event].event,
							  settings->counts_samples });
}

static struct error *prepare(struct invocation *invocation)
{
	const struct settings *settings = invocation->settings;
	if (settings->format == PPROF && !invocation->output && isatty(STDOUT_FILENO))
		return error_usage("pprof's format is not text; add -o FILE");

	return NULL;
}

static struct error *run(struct invocation *invocation)
{
	const struct settings *settings = invocation->settings;
	unsigned details = formats[settings->format].details & ~(settings->skips_lines ? BY_LINE : 0);
	/* Ids and times mean something only within their recording. */
	size_t labels = settings->format == STACKS ? 2 : details & WITH_SAMPLES && invocation->inputs.count > 1;
	AUTO(profile_free) struct profile profile = { { (const char *[]){ "file", "host" }, labels } };
	TRY(read_profile(invocation, details, &profile));
	size_t event = formats[settings->format].has_one_event ? choose_event(&profile, &invocation->findings) : 0;
	if (settings->format == FOLDED)
		write_folded(&invocation->sink, &profile, event, settings->counts_samples);
	else if (profile.events.count)
		write_in_sequence(invocation, &profile, event);

	return NULL;
}

const struct command export_command = {
	.name = "export",
	.summary = "Writes the profile for other tools",
	.examples = "  perfsift export --format folded | flamegraph.pl >flame.svg\n"
		    "  perfsift export --format pprof -o cpu.pb.gz\n"
		    "  perfsift export --format folded --event page-faults --weight samples -o faults.folded\n",
	.groups = { &(const struct flag_group){ "Options", flags, COUNT_OF(flags) }, &profile_flags, &filter_flags,
		    &name_flags, &trace_flags, &general_flags },
	.settings_size = sizeof(struct settings),
	.prepare = prepare,
	.run = run,
	.takes_many = true,
};
