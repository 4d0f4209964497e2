/* `bolt` and `autofdo`: one way from recordings to counts in binaries, and a file of each kind from those. */
#include "analysis/pgo/preaggregated.h"
#include "base/text.h"
#include "cli/inputs.h"
#include "output/escape.h"
#include "output/pgo/profiles.h"

#include <errno.h>

enum format { FORMAT_BY_NAME, FORMAT_FDATA, FORMAT_PREAGGREGATED, FORMAT_LLVM, FORMAT_GCC };
static const char *const suffixes[] = {
	[FORMAT_FDATA] = "fdata", [FORMAT_PREAGGREGATED] = "preagg", [FORMAT_LLVM] = "prof", [FORMAT_GCC] = "afdo"
};

struct settings {
	struct collection collection;
	struct targets targets;
	enum format format;
	bool skips_loads;
};

static struct error *add_binary(struct invocation *invocation, const struct flag *flag, char *path)
{
	return add_target(&((struct settings *)invocation->settings)->targets, path);
}

static struct error *parse_output(struct invocation *invocation, const struct flag *flag, char *path)
{
	invocation->output = path;
	return NULL;
}

static struct error *parse_most_samples(struct invocation *invocation, const struct flag *flag, char *text)
{
	return parse_number(flag, text, 1, UINT64_MAX,
			    &((struct settings *)invocation->settings)->collection.most_samples);
}

/* The flag's value is the first of its command's two formats. */
static struct error *parse_format(struct invocation *invocation, const struct flag *flag, char *text)
{
	static const char *const names[] = { [FORMAT_FDATA] = "fdata",
					     [FORMAT_PREAGGREGATED] = "preagg",
					     [FORMAT_LLVM] = "llvm",
					     [FORMAT_GCC] = "gcc" };
	int choice;
	TRY(parse_choice(flag, text, names + flag->value, 2, &choice));
	((struct settings *)invocation->settings)->format = flag->value + choice;
	return NULL;
}

/* As LLVM's tools take them: alone, or with =0 or =1. The flag's value is 1 if it is on by default. */
static struct error *parse_switch(struct invocation *invocation, const struct flag *flag, char *text)
{
	int choice = 1;
	if (text)
		TRY(parse_choice(flag, text, (const char *[]){ "0", "1", "false", "true" }, 4, &choice));
	*(bool *)((char *)invocation->settings + flag->offset) = choice % 2 != flag->value;
	return NULL;
}

#define AT(member) offsetof(struct settings, member)
#define SWITCH(name, help, member, is_on)                                            \
	{                                                                            \
		name, 0, "=0", help, parse_switch, AT(member), is_on, is_never_apart \
	}

static const struct flag shared[] = {
	{ "perfdata", 'p', "FILE", "a recording (default: perf.data), or a folder of them; several make one profile",
	  add_input },
	{ "input", 'i', "FILE", NULL, add_input },
	{ "output", 'o', "FILE", "the profile; for several binaries, a directory for them", parse_output },
	SWITCH("nl", "use plain samples, for a recording without branch stacks; also -ba",
	       collection.wants_plain_samples, false),
	SWITCH("ba", NULL, collection.wants_plain_samples, false),
	SWITCH("basic-events", NULL, collection.wants_plain_samples, false),
	SWITCH("ignore-build-id", "go by the binary's name alone", collection.ignores_build_ids, false),
	{ "max-samples", 0, "N", "use only the first N", parse_most_samples },
};

static const struct flag bolt_flags[] = {
	SWITCH("pa", "FILE is text that is already aggregated", collection.is_preaggregated, false),
	{ "profile-format", 0, "FORMAT", "fdata (default), or preagg for llvm-bolt --pa", parse_format, 0,
	  FORMAT_FDATA },
	SWITCH("parse-mem-profile", "with =0, leave out what mem-loads events read", skips_loads, true),
	SWITCH("ignore-interrupt-lbr", "with =0, keep the branches into and out of the kernel",
	       collection.keeps_kernel_branches, true),
	/* This is about code that BOLT cannot follow, which is no error here. */
	{ "strict", 0, "=0", NULL, ignore_flag, .is_argument = is_never_apart },
	{ "aggregate-only", .parse = ignore_flag },
};

static const struct flag autofdo_flags[] = {
	{ "format", 0, "FORMAT", "llvm, or gcc (the default for a name that ends with .afdo or .gcov)", parse_format, 0,
	  FORMAT_LLVM },
};

static void set_defaults(struct invocation *invocation)
{
	collection_ask_for_trace(&invocation->options.itrace);
}

static struct error *collect_recording(struct invocation *invocation, void *context)
{
	struct settings *settings = invocation->settings;
	return collect(&settings->collection, invocation->session, &settings->targets);
}

static struct error *count_all(struct invocation *invocation)
{
	struct settings *settings = invocation->settings;
	struct collection *collection = &settings->collection;
	collection->wants_loads = !settings->skips_loads;
	invocation->options.search.executable = settings->targets.all.items->path;
	if (collection->wants_plain_samples && invocation->options.itrace.raw)
		TRY(parse_itrace("i1000i", &invocation->options.itrace));
	if (collection->is_preaggregated) {
		FOR_EACH (path, &invocation->inputs)
			TRY(read_preaggregated(*path, collection, settings->targets.all.items));
		return NULL;
	}
	TRY(use_recordings(invocation, collect_recording, NULL));
	if (invocation->session)
		gather_findings(invocation->session, &invocation->findings);
	return NULL;
}

static struct error *put_bolt_profile(struct invocation *invocation, struct outline *outline, struct buffer *out)
{
	const struct settings *settings = invocation->settings;
	if (settings->format == FORMAT_PREAGGREGATED) {
		put_preaggregated(out, &settings->collection, outline->target);
		return NULL;
	}
	AUTO(edges_free) struct edges edges = { 0 };
	find_edges(outline, settings->collection.wants_plain_samples, &edges);
	if (!edges.code.count)
		return error_new("%s: none of its samples is in a function; is it the file that ran?",
				 outline->target->path);
	put_fdata(out, &settings->collection, outline, &edges);
	put_format(&invocation->summary, ", in %" PRIu64 " function%s", edges.functions, plural(edges.functions));
	if (edges.runs)
		put_format(&invocation->summary,
			   "; %.2f%% of the runs between branches, in %" PRIu64
			   " function%s, do not fit the code and give no fall-throughs",
			   100.0 * (double)edges.lost_runs / (double)edges.runs, edges.functions_with_lost_runs,
			   plural(edges.functions_with_lost_runs));
	return NULL;
}

static struct error *put_source_profile(struct invocation *invocation, struct outline *outline, struct buffer *out)
{
	const struct settings *settings = invocation->settings;
	AUTO(source_profile_free)
	struct source_profile profile = { settings->format == FORMAT_GCC ? FOR_GCC : FOR_LLVM };
	TRY(build_source_profile(outline, settings->collection.wants_plain_samples, &profile));
	(settings->format == FORMAT_GCC ? put_gcc_profile : put_llvm_profile)(out, &profile);
	size_t functions = profile.root.children.count;
	put_format(&invocation->summary, ", in %zu function%s; %.1f%% of what ran there has no source line", functions,
		   plural(functions), 100.0 * (double)profile.counted_without_line / (double)profile.counted);
	return NULL;
}

static struct error *write_profile(struct invocation *invocation, const struct target *target, const char *path)
{
	const struct settings *settings = invocation->settings;
	const struct collection *collection = &settings->collection;
	TRY(explain_empty_target(collection, target,
				 invocation->inputs.count > 1 ? "the recordings" : invocation->inputs.items[0]));
	AUTO(outline_free) struct outline outline = { target };
	AUTO(sink_close) struct sink sink = { 0 };
	TRY(outline_read(&outline));
	TRY(sink_open(&sink, path));
	put_printable(&invocation->summary, target->path);
	put_format(&invocation->summary, ": %" PRIu64 " of %" PRIu64 " samples (%.1f%%)", target->samples,
		   collection->samples, 100.0 * (double)target->samples / (double)collection->samples);
	TRY((settings->format >= FORMAT_LLVM ? put_source_profile : put_bolt_profile)(invocation, &outline,
										      &sink.buffer));
	put_string(&invocation->summary, ".\n");
	return sink_commit(&sink);
}

/* One that has no profile costs only its own. */
static struct error *write_profiles(struct invocation *invocation)
{
	const struct settings *settings = invocation->settings;
	if (mkdir(invocation->output, 0777) != 0 && errno != EEXIST) /* NOLINT(*NonNull*): check_targets() saw to it */
		return error_from_errno(invocation->output);
	FOR_EACH (target, &settings->targets.all) {
		size_t summary_size = invocation->summary.size;
		struct error *error = write_profile(invocation, target,
						    arena_format(&invocation->arena, "%s/%s.%s", invocation->output,
								 base_name(target->path), suffixes[settings->format]));
		if (error) {
			add_warning(&invocation->findings, "%s", error->message);
			invocation->summary.size = summary_size;
			invocation->status = 1;
		}
		error_free(error);
	}
	return NULL;
}

static struct error *check_targets(const struct invocation *invocation)
{
	const struct settings *settings = invocation->settings;
	const struct targets *targets = &settings->targets;
	if (!targets->all.count)
		return error_usage("the binary that the profile is for is needed");
	if (targets->all.count > 1 && (!invocation->output || settings->collection.is_preaggregated))
		return error_usage("several binaries need a recording, and -o DIRECTORY");
	FOR_EACH (target, &targets->all) {
		if (invocation->output && is_same_file(invocation->output, target->path))
			return error_usage("the output, %s, is the binary itself", invocation->output);
		for (const struct target *other = targets->all.items; other < target; other++)
			if (equal(base_name(other->path), base_name(target->path)))
				return error_usage("two binaries are called %s, and so would their profiles be",
						   base_name(target->path));
	}
	return NULL;
}

static struct error *make_profiles(struct invocation *invocation, enum format format)
{
	struct settings *settings = invocation->settings;
	settings->format = settings->format ? settings->format : format;
	invocation->is_done = true;
	TRY(check_targets(invocation));
	TRY(list_inputs(invocation));
	TRY(count_all(invocation));
	return settings->targets.all.count > 1 ?
		       write_profiles(invocation) :
		       write_profile(invocation, settings->targets.all.items, invocation->output);
}

static struct error *make_for_bolt(struct invocation *invocation)
{
	return make_profiles(invocation, FORMAT_FDATA);
}

static struct error *make_for_compiler(struct invocation *invocation)
{
	const char *name = invocation->output ? invocation->output : "";
	return make_profiles(invocation,
			     ends_with(name, ".afdo") || ends_with(name, ".gcov") ? FORMAT_GCC : FORMAT_LLVM);
}

static void finish(struct invocation *invocation, bool has_failed)
{
	struct settings *settings = invocation->settings;
	targets_free(&settings->targets);
	interner_free(&settings->collection.events);
}

static const struct flag_group shared_group = { "Options", shared, COUNT_OF(shared) };

const struct command bolt_command = {
	.name = "bolt",
	.alias = "perf2bolt",
	.usage = "BINARY...",
	.summary = "Writes a profile for llvm-bolt, as perf2bolt does",
	.examples = "  perfsift bolt /usr/bin/true -p perf.data -o true.fdata\n"
		    "  perfsift bolt -nl /usr/bin/true /usr/bin/false -p perf.data -p more.data -o profiles\n",
	.groups = { &shared_group, &(const struct flag_group){ "BOLT", bolt_flags, COUNT_OF(bolt_flags) },
		    &thread_filter_flags, &itrace_flags, &code_search_flags, &thread_count_flags },
	.settings_size = sizeof(struct settings),
	.set_defaults = set_defaults,
	.parse_operand = add_binary,
	.prepare = make_for_bolt,
	.finish = finish,
	.takes_single_dashes = true,
};

const struct command autofdo_command = {
	.name = "autofdo",
	.usage = "BINARY...",
	.summary = "Writes a profile for clang -fprofile-sample-use or gcc -fauto-profile",
	.examples = "  perfsift autofdo /usr/bin/true -p perf.data -o true.prof\n"
		    "  perfsift autofdo /usr/bin/true -nl -o true.afdo\n",
	.groups = { &shared_group, &(const struct flag_group){ "AutoFDO", autofdo_flags, COUNT_OF(autofdo_flags) },
		    &thread_filter_flags, &itrace_flags, &code_search_flags, &thread_count_flags },
	.settings_size = sizeof(struct settings),
	.set_defaults = set_defaults,
	.parse_operand = add_binary,
	.prepare = make_for_compiler,
	.finish = finish,
	.takes_single_dashes = true,
};
