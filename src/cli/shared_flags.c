/* The options that several commands take. */
#include "base/text.h"
#include "cli/command.h"

#include <ctype.h>
#include <sys/stat.h>

static void *member_of(struct invocation *invocation, const struct flag *flag)
{
	return (char *)invocation + flag->offset;
}

void split_names(char *text, bool has_terms, string_vector *names)
{
	bool is_in_terms = false;
	int depth = 0;
	vector_push(names, text);
	for (char *c = text; *c; c++) {
		depth += (strchr("<(", *c) != NULL) - (strchr(">)", *c) != NULL);
		is_in_terms ^= has_terms && *c == '/';
		if (*c == ',' && depth <= 0 && !is_in_terms) {
			*c = '\0';
			vector_push(names, c + 1);
		}
	}
}

static struct error *parse_names(struct invocation *invocation, const struct flag *flag, char *text)
{
	string_vector *names = member_of(invocation, flag);
	split_names(text, names == &invocation->options.filter.events, names);
	return NULL;
}

static struct error *parse_ids(struct invocation *invocation, const struct flag *flag, char *text)
{
	interval_vector *ids = member_of(invocation, flag);
	for (char *last; (last = strsep(&text, ","));) {
		const char *first = strsep(&last, "-");
		struct interval interval;
		TRY(parse_number(flag, first, 0, INT32_MAX, &interval.first));
		TRY(parse_number(flag, last ? last : first, interval.first, INT32_MAX, &interval.last));
		vector_push(ids, interval);
	}
	return NULL;
}

/* Exactly, which a double is not. An empty text leaves `time` as it is. */
static struct error *parse_seconds(const struct flag *flag, char *text, u64 *time)
{
	if (!text || !*text)
		return NULL;
	const char *whole = strsep(&text, ".");
	TRY(parse_number(flag, whole, 0, UINT64_MAX / NS_PER_SECOND - 1, time));
	*time *= NS_PER_SECOND;
	for (u64 unit = NS_PER_SECOND / 10; text && *text; unit /= 10, text++) {
		if (!isdigit((u8)*text) || !unit)
			return error_usage("--time takes seconds, with up to nine decimals");
		*time += unit * (*text - '0');
	}
	return NULL;
}

/* "10%-30%"; or "10%/2" for the second tenth; or "10%" for the first. */
static struct error *parse_share(const struct flag *flag, char *text, struct interval *share)
{
	bool is_range = strchr(text, '-');
	double first, last;
	u64 number = 1;
	TRY(parse_percent(flag, strsep(&text, "-/"), &first));
	if (is_range) {
		TRY(parse_percent(flag, text, &last));
	} else {
		if (text)
			TRY(parse_number(flag, text, 1, first > 0 ? (u64)(100.001 / first) : 1, &number));
		last = first * (double)number;
		first = last - first;
	}
	*share = (struct interval){ (u64)(first * 1e4 + 0.5), (u64)(last * 1e4 + 0.5) };
	return NULL;
}

static struct error *parse_times(struct invocation *invocation, const struct flag *flag, char *text)
{
	struct filter *filter = &invocation->options.filter;
	bool is_share = strchr(text, '%');
	FOR_EACH_WORD (word, text, is_share ? ", " : " ") {
		struct interval interval = { 0, UINT64_MAX };
		char *rest = word;
		TRY(is_share ? parse_share(flag, word, &interval) :
			       parse_seconds(flag, strsep(&rest, ","), &interval.first));
		if (!is_share)
			TRY(parse_seconds(flag, rest, &interval.last));
		if (interval.first > interval.last)
			return error_usage("--time: a range ends before it starts");
		vector_push(is_share ? &filter->shares : &filter->times, interval);
	}
	return NULL;
}

/* A mistyped path would otherwise only show as missing names. */
static struct error *parse_existing_path(struct invocation *invocation, const struct flag *flag, char *path)
{
	struct stat status;
	if (stat(path, &status) != 0)
		return error_new("--%s: %s: %m", flag->name, path);
	*(const char **)member_of(invocation, flag) = path;
	return NULL;
}

static struct error *parse_threads(struct invocation *invocation, const struct flag *flag, char *text)
{
	u64 count;
	TRY(parse_number(flag, text, 1, MAX_THREADS, &count));
	invocation->options.threads = count;
	return NULL;
}

static struct error *parse_max_stack(struct invocation *invocation, const struct flag *flag, char *text)
{
	return parse_number(flag, text, 1, UINT32_MAX, &invocation->options.max_stack);
}

static struct error *set_inlining(struct invocation *invocation, const struct flag *flag, char *argument)
{
	invocation->options.inlining = flag->value;
	invocation->options.search.wants_lines = flag->value == INLINE_ALL;
	return NULL;
}

static struct error *parse_memory_limit(struct invocation *invocation, const struct flag *flag, char *text)
{
	u64 megabytes;
	TRY(parse_number(flag, text, 1, UINT32_MAX, &megabytes));
	invocation->options.search.memory_limit = megabytes * MIB(1);
	return NULL;
}

static struct error *parse_format(struct invocation *invocation, const struct flag *flag, char *text)
{
	int format;
	TRY(parse_choice(flag, text, (const char *[]){ "text", "csv", "json" }, 3, &format));
	invocation->format = format;
	return NULL;
}

static struct error *parse_percent_limit(struct invocation *invocation, const struct flag *flag, char *text)
{
	return parse_percent(flag, text, &invocation->least_percent);
}

static struct error *set_time_details(struct invocation *invocation, const struct flag *flag, char *argument)
{
	if (invocation->time_details & ~flag->value)
		return error_usage("--wall has the time of --off-cpu in it; give one");
	invocation->time_details = flag->value;
	return NULL;
}

#define AT(member) offsetof(struct invocation, member)

static const struct flag filters[] = {
	{ "event", 'e', "NAMES", "only these events", parse_names, AT(options.filter.events) },
	{ "pid", 0, "IDS", "only these processes, as in 100,200-210", parse_ids, AT(options.filter.pids) },
	{ "tid", 0, "IDS", "only these threads", parse_ids, AT(options.filter.tids) },
	{ "comms", 'c', "NAMES", "only threads of these names", parse_names, AT(options.filter.comms) },
	{ "cpu", 'C', "CPUS", "only these CPUs, as in 0,4-7", parse_ids, AT(options.filter.cpus) },
	{ "time", 0, "RANGES",
	  "only START,STOP in seconds, either of which may be empty; or 10%-30%; or 10%/2 for the second tenth",
	  parse_times },
	{ "dsos", 'd', "NAMES", "only samples in these binaries, by name or path", parse_names,
	  AT(options.filter.dsos) },
	{ "symbols", 'S', "NAMES", "only samples in these functions", parse_names, AT(options.filter.symbols) },
};

static const struct flag names[] = {
	{ "symfs", 0, "DIR", "look for binaries and JIT maps under DIR", parse_existing_path,
	  AT(options.search.symfs) },
	{ "kallsyms", 0, "FILE", "a copy of the recorded kernel's /proc/kallsyms", parse_existing_path,
	  AT(options.search.kallsyms) },
	{ "vmlinux", 'k', "FILE", "the recorded kernel, with symbols", parse_existing_path,
	  AT(options.search.vmlinux) },
	{ "buildid-dir", 0, "DIR", "perf's cache of binaries (default: ~/.debug)", NULL,
	  AT(options.search.buildid_dir) },
	{ "executable", 0, "FILE", "a copy of the recorded program", parse_existing_path,
	  AT(options.search.executable) },
	{ "perf-map-file", 0, "FILES", "copies of JIT maps, each named perf-PID.map", NULL,
	  AT(options.search.perf_maps) },
	{ "no-demangle", 0, NULL, "leave C++, Rust and OCaml names as they are", NULL,
	  AT(options.search.keep_mangled) },
	{ "demangle", .parse = ignore_flag },
	{ "inline", 0, NULL,
	  "show inlined functions in all stacks (the default, but in timelines and in call chains in script)",
	  set_inlining, 0, INLINE_ALL },
	{ "no-inline", 0, NULL, "show them in none", set_inlining, 0, INLINE_NONE },
	{ "memory-limit", 0, "MB",
	  "past this, drop idle debug information (default: a quarter of the memory), and keep samples on disk "
	  "(default: 128)",
	  parse_memory_limit },
	{ "max-stack", 0, "N", "keep only the innermost N frames of each stack", parse_max_stack },
};

/* `perf sched timehist` has letters for them. */
static const struct flag short_ids[] = {
	{ "pid", 'p', "IDS", NULL, parse_ids, AT(options.filter.pids) },
	{ "tid", 't', "IDS", NULL, parse_ids, AT(options.filter.tids) },
};

static const struct flag tables[] = {
	{ "format", 0, "FORMAT", "text (default), csv or json", parse_format },
	{ "percent-limit", 0, "N", "leave out what is under N percent", parse_percent_limit },
};

static const struct flag profiles[] = {
	{ "off-cpu", 0, NULL, "count the time in which threads were blocked or waited for a CPU", set_time_details, 0,
	  OF_OFF_CPU_TIME },
	{ "wall", 0, NULL, "count that, and the time in which they ran", set_time_details, 0, OF_WALL_TIME },
	{ "folded-input", 0, NULL, "the input is folded stacks; only a pipe needs to be told", NULL, AT(reads_folded) },
};

static const struct flag general[] = {
	{ "input", 'i', "FILE", "the recording", parse_input },
	{ "output", 'o', "FILE",
	  "write here, whole or not at all (default: standard output; for a timeline, trace.fxt.gz)", NULL,
	  AT(output) },
	{ "threads", 'j', "N", "how many threads to use (default: the CPUs, up to 8)", parse_threads },
	{ "force", 'f', .parse = ignore_flag },
};

const struct flag_group filter_flags = { "Filters", filters, COUNT_OF(filters), true };
const struct flag_group name_flags = { "Names", names, COUNT_OF(names), true };
const struct flag_group general_flags = { "General", general, COUNT_OF(general), true };
const struct flag_group output_flags = { "General", general + 1, COUNT_OF(general) - 2, true };
const struct flag_group thread_filter_flags = { "Filters", filters, 4, true };
const struct flag_group code_search_flags = { "Where a trace's other code is", names, 4, true };
const struct flag_group thread_count_flags = { "General", general + 2, 1, true };
const struct flag_group profile_flags = { "What is counted", profiles, COUNT_OF(profiles), true };
const struct flag_group sched_filter_flags = { "Filters", filters + 1, 5, true };
const struct flag_group short_id_flags = { NULL, short_ids, COUNT_OF(short_ids), true };
const struct flag_group table_flags = { NULL, tables, 1, true };
const struct flag_group limited_table_flags = { NULL, tables, COUNT_OF(tables), true };
