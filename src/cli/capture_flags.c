#include "cli/capture_flags.h"

#include "base/text.h"

#include <ctype.h>

static struct request *request_of(struct invocation *invocation)
{
	return &((struct capture_settings *)invocation->settings)->request;
}

static struct error *parse_pids(struct invocation *invocation, const struct flag *flag, char *text)
{
	FOR_EACH_WORD (word, text, ", ") {
		u64 pid;
		TRY(parse_number(flag, word, 1, INT32_MAX, &pid));
		vector_push(&request_of(invocation)->pids, (int)pid);
	}
	return request_of(invocation)->pids.count ? NULL : error_usage("-pid needs a process's id");
}

static struct error *parse_events(struct invocation *invocation, const struct flag *flag, char *text)
{
	split_names(text, true, &request_of(invocation)->events);
	return NULL;
}

static struct error *parse_size(struct invocation *invocation, const struct flag *flag, char *text)
{
	char *unit;
	double size = strtod(text, &unit);
	const char *units = "BKMG", *found = *unit ? strchr(units, toupper((u8)*unit)) : units;
	size *= found ? (double)BIT(10 * (found - units)) : 0;
	if (!(size >= 1 && size <= (double)BIT(32)) || strlen(unit) > 3)
		return error_usage("-snapshot-size: '%s' is not a size such as 256K or 4M, of at most 4G", text);
	request_of(invocation)->snapshot_size = (u64)size;
	return NULL;
}

static struct error *parse_term(struct resolution *resolution, const struct flag *flag, const char *name,
				const char *value)
{
	u64 number = 0;
	if (resolution->level == RESOLUTION_SAMPLE && equal(name, "freq") && value)
		return parse_number(flag, value, 1, UINT32_MAX, &resolution->frequency);
	int term = NAME_INDEX(pt_term_names, name);
	if (resolution->level != RESOLUTION_CUSTOM || term < 0 || !value)
		return error_usage("-timer-resolution: '%s' is out of place; see --help", name);
	if (!equal(value, "true") && !equal(value, "false"))
		TRY(parse_number(flag, value, 0, 15, &number));
	resolution->terms[term] = equal(value, "true") ? 1 : (int)number;
	return NULL;
}

/* A word, or a list such as (Custom (cyc true) (mtc_period 3)). */
static struct error *parse_resolution(struct invocation *invocation, const struct flag *flag, char *text)
{
	static const char *const levels[] = { "normal", "low", "high", "custom", "sample" }, *const separators =
												     "() ,=";
	struct resolution *resolution = &request_of(invocation)->resolution;
	for (char *c = text; *c; c++)
		*c = (char)tolower((u8)*c);
	char *rest, *word = strtok_r(text, separators, &rest);
	int level;
	TRY(parse_choice(flag, word ? word : "", levels, COUNT_OF(levels), &level));
	*resolution = (struct resolution){ level, { UNSET, UNSET, UNSET, UNSET, UNSET, UNSET }, 10000 };
	while ((word = strtok_r(NULL, separators, &rest)))
		TRY(parse_term(resolution, flag, word, strtok_r(NULL, separators, &rest)));
	return NULL;
}

static struct error *parse_call_graph(struct invocation *invocation, const struct flag *flag, char *text)
{
	int mode;
	TRY(parse_choice(flag, text, (const char *[]){ "lbr-no-stitch", "lbr", "dwarf", "fp" }, 4, &mode));
	request_of(invocation)->call_graph = MAX(mode, GRAPH_LBR);
	return NULL;
}

static struct error *parse_period(struct invocation *invocation, const struct flag *flag, char *text)
{
	return parse_number(flag, text, 10, UINT32_MAX, &request_of(invocation)->branch_period);
}

#define AT(member) offsetof(struct capture_settings, request.member)

static const struct flag capturing[] = {
	{ "trigger", 0, "WHERE",
	  "take the snapshot when the program gets to a function, a hex address or FILE:LINE; . is "
	  "magic_trace_stop_indicator, and ? lets you choose",
	  NULL, AT(trigger) },
	{ "multi-snapshot", 0, NULL, "take one each time, and not only the first", NULL, AT(is_multi_snapshot) },
	{ "full-execution", 0, NULL, "keep everything, and not only what came last", NULL, AT(is_full) },
	{ "multi-thread", 0, NULL, "follow all threads and children, and not only the main thread", NULL,
	  AT(is_multi_thread) },
	{ "snapshot-size", 0, "SIZE", "how much is kept (default: 4M of trace, or 256K without root; 64M of samples)",
	  parse_size },
	{ "timer-resolution", 0, "LEVEL",
	  "Low, Normal (default) or High; \"(Sample (freq HZ))\"; or \"(Custom (cyc true) ...)\" with cyc, cyc_thresh, "
	  "mtc, mtc_period, noretcomp and psb_period",
	  parse_resolution },
	{ "sampling", 0, NULL, "take samples even where there is Intel PT", NULL, AT(wants_sampling) },
	{ "callgraph-mode", 0, "MODE", "how samples get their stacks: lbr (default, if the CPU can), dwarf or fp",
	  parse_call_graph },
	{ "trace-include-kernel", 0, NULL, "follow it into the kernel", NULL, AT(includes_kernel) },
	{ "trace-kernel-only", 0, NULL, "follow it only there", NULL, AT(is_kernel_only) },
	{ "events", 0, "EVENTS", "also mark these, as in branch-misses,page-faults", parse_events },
	{ "z-print-perf-commands", 0, NULL, "say how perf is run", NULL, AT(prints_commands) },
};

static const struct flag attaching[] = {
	{ "pid", 'p', "IDS", "the processes, as in 100,200 (default: choose from a list)", parse_pids },
};

static const struct flag emulating[] = {
	{ "emulate", 0, NULL,
	  "run it under QEMU and record every branch of every thread, on any machine; time is then counted in "
	  "instructions",
	  NULL, AT(is_emulated) },
	{ "branch-stacks", 0, NULL,
	  "with it, record samples of the last 32 branches for compiler profiles, to ./perf.data or to -o NAME.data",
	  NULL, AT(wants_branch_stacks) },
	{ "branch-period", 0, "N", "take one for every N instructions (default: 20011)", parse_period },
};

const struct flag_group capture_flags = { "Recording", capturing, COUNT_OF(capturing) };
const struct flag_group attach_flags = { "Target", attaching, COUNT_OF(attaching) };
const struct flag_group emulation_flags = { "Emulation", emulating, COUNT_OF(emulating) };

struct error *check_request(const struct request *request)
{
	if (request->includes_kernel && request->is_kernel_only)
		return error_usage("give either -trace-include-kernel or -trace-kernel-only");
	if (request->is_multi_snapshot && !request->trigger)
		return error_usage("-multi-snapshot needs a -trigger");
	if ((request->wants_branch_stacks && !request->is_emulated) ||
	    (request->branch_period && !request->wants_branch_stacks))
		return error_usage("--branch-period goes with --branch-stacks, and that with --emulate; on hardware, "
				   "use perf record -j any,u");
	if (request->is_emulated &&
	    (request->includes_kernel || request->is_kernel_only || request->events.count || request->wants_sampling ||
	     request->call_graph || request->resolution.level == RESOLUTION_SAMPLE))
		return error_usage("--emulate has no kernel, no other events and no sampled stacks");
	return NULL;
}
