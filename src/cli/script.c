#include "output/script/script.h"
#include "cli/command.h"

struct settings {
	struct script_options options;
	bool shows_header, shows_only_header, shows_full_header;
};

static struct error *parse_fields(struct invocation *invocation, const struct flag *flag, char *text)
{
	return choose_script_fields(&((struct settings *)invocation->settings)->options.fields, text);
}

/* The flag's value holds a record type in each byte. */
#define TYPE(a) PERFSIFT_##a
#define TYPES(a, b) (PERFSIFT_##a | PERFSIFT_##b << 8)

static struct error *show_records(struct invocation *invocation, const struct flag *flag, char *argument)
{
	for (int types = flag->value; types; types >>= 8)
		((struct settings *)invocation->settings)->options.shown_records[types & 0xff] = true;
	/* Rounds mean something only in the order of the file. */
	if (flag->value == PERFSIFT_FINISHED_ROUND)
		invocation->options.order = ORDER_FILE;
	return NULL;
}

#define AT(member) offsetof(struct settings, member)
#define SHOW(name, help, types)                                                             \
	{                                                                                   \
		"show-" name "-events", 0, NULL, "also print " help, show_records, 0, types \
	}

static const struct flag flags[] = {
	{ "fields", 'F', "FIELDS",
	  "what to print, or with + and - what to add and drop; hw:, sw:, trace:, raw: or break: before them limits "
	  "that "
	  "to one kind of event. Fields: comm, pid, tid, cpu, misc, tod, time, period, event, flags, trace, synth, "
	  "addr, data_src, "
	  "weight, "
	  "ins_lat, retire_lat, cgroup, ip, sym, symoff, dso, dsoff, srcline, iregs, uregs, brstack, brstacksym, "
	  "brstackoff, "
	  "phys_addr, data_page_size, code_page_size",
	  parse_fields },
	{ "hide-call-graph", 'G', NULL, "print no stacks", NULL, AT(options.hides_stacks) },
	{ "full-source-path", 0, NULL, "print source files with their folders", NULL, AT(options.has_full_paths) },
	{ "ns", 0, NULL, "print times to the nanosecond", NULL, AT(options.shows_nanoseconds) },
	{ "reltime", 0, NULL, "print times since the first line", set_to_value, AT(options.time_base),
	  TIME_SINCE_FIRST },
	{ "deltatime", 0, NULL, "print times since the line before", set_to_value, AT(options.time_base),
	  TIME_SINCE_PREVIOUS },
	{ "header", 0, NULL, "begin with the recording's header", NULL, AT(shows_header) },
	{ "header-only", 0, NULL, "print only that", NULL, AT(shows_only_header) },
	{ "show-info", 'I', NULL, "put the topology in the header", NULL, AT(shows_full_header) },
	SHOW("task", "forks, names and exits", TYPES(FORK, COMM) | TYPE(EXIT) << 16),
	SHOW("mmap", "mappings", TYPES(MMAP, MMAP2)),
	SHOW("switch", "context switches", TYPES(SWITCH, SWITCH_CPU_WIDE)),
	SHOW("lost", "where samples were lost", TYPE(LOST)),
	SHOW("round", "the ends of rounds, and keep the file's order", TYPE(FINISHED_ROUND)),
	SHOW("namespace", "namespaces", TYPE(NAMESPACES)),
	SHOW("cgroup", "cgroups", TYPE(CGROUP)),
	SHOW("bpf", "BPF programs", TYPES(KSYMBOL, BPF_EVENT)),
	SHOW("text-poke", "changes to the kernel's code", TYPES(KSYMBOL, TEXT_POKE)),
};

static void set_defaults(struct invocation *invocation)
{
	((struct settings *)invocation->settings)->options.fields = default_script_fields();
	/* As in perf, whose text this is. */
	invocation->options.inlining = INLINE_UNWOUND;
}

static struct error *prepare(struct invocation *invocation)
{
	const struct script_fields *fields = &((struct settings *)invocation->settings)->options.fields;
	for (int kind = 0; kind < EVENT_KINDS; kind++)
		invocation->options.search.wants_lines |= (fields->kinds[kind].shown & BIT(F_SRCLINE)) != 0;
	return NULL;
}

static struct error *run(struct invocation *invocation)
{
	struct settings *settings = invocation->settings;
	if (settings->shows_header || settings->shows_only_header)
		put_script_header(&invocation->sink.buffer, invocation->session->recording,
				  settings->shows_full_header);
	if (settings->shows_only_header)
		return NULL;
	TRY(write_script(&invocation->sink, invocation->session, &settings->options));
	if (!has_feature(&invocation->session->recording->metadata, FEATURE_STAT))
		explain_missing_samples(invocation->session, &invocation->findings);
	return NULL;
}

const struct command script_command = {
	.name = "script",
	.summary = "Prints every sample, in the text of `perf script`",
	.examples = "  perfsift script | less\n"
		    "  perfsift script -F comm,pid,time,ip,sym -G --ns\n"
		    "  perfsift script -F +cpu --show-task-events --header\n"
		    "  perfsift script --itrace=be -F +flags,+addr --ns\n"
		    "  perf record -o - -g ./program | perfsift script -\n",
	.groups = { &(const struct flag_group){ "Options", flags, COUNT_OF(flags) }, &filter_flags, &name_flags,
		    &trace_flags, &general_flags },
	.settings_size = sizeof(struct settings),
	.itrace = "cxwpe",
	.set_defaults = set_defaults,
	.prepare = prepare,
	.run = run,
	.streams = true,
};
