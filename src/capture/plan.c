#include "capture/plan.h"

#include "base/buffer.h"
#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>

#define ADD(plan, ...) vector_push(&(plan)->words, arena_format(&(plan)->arena, __VA_ARGS__))

/* perf heeds this variable too. */
static char *device_path(const char *name)
{
	return format_string("%s/bus/event_source/devices/%s", getenv("SYSFS_PATH") ? getenv("SYSFS_PATH") : "/sys",
			     name);
}

static u64 number_in(const char *path, int base)
{
	AUTO_FREE char *text = file_text(path);
	return text ? strtoull(text, NULL, base) : 0;
}

static u64 device_number(const char *name)
{
	AUTO_FREE char *path = device_path(name);
	return number_in(path, 16);
}

/* 0, or why not. */
static int try_event(u32 type, u64 config, bool has_kernel, u64 branch_sample_type)
{
	struct perf_event_attr attr = { .type = type,
					.size = sizeof(attr),
					.config = config,
					.sample_period = 1000000,
					.disabled = 1,
					.exclude_kernel = !has_kernel,
					.exclude_hv = 1,
					.sample_type = branch_sample_type ? PERF_SAMPLE_BRANCH_STACK : 0,
					.branch_sample_type = branch_sample_type };
	AUTO_CLOSE int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	return fd < 0 ? errno : 0;
}

static const char *modifiers(const struct request *request)
{
	return request->is_kernel_only ? "k" : request->includes_kernel ? "uk" : "u";
}

void wanted_terms(const struct resolution *resolution, int terms[TERM_COUNT])
{
	for (int term = 0; term < TERM_COUNT; term++)
		terms[term] = resolution->level == RESOLUTION_CUSTOM ? resolution->terms[term] : UNSET;
	if (resolution->level == RESOLUTION_NORMAL || resolution->level == RESOLUTION_HIGH) {
		terms[TERM_CYC] = terms[TERM_CYC_THRESH] = 1;
		terms[TERM_MTC_PERIOD] = 0;
	}
	if (resolution->level == RESOLUTION_HIGH)
		terms[TERM_NORETCOMP] = 1;
}

/* A bit for each value that this CPU takes. */
static u64 valid_values(enum pt_term term)
{
	bool has_cycles = device_number("intel_pt/caps/psb_cyc"), has_mtc = device_number("intel_pt/caps/mtc");
	switch (term) {
	case TERM_CYC:
		return has_cycles ? 3 : 1;
	case TERM_CYC_THRESH:
		return has_cycles ? device_number("intel_pt/caps/cycle_thresholds") : 0;
	case TERM_MTC:
		return has_mtc ? 3 : 1;
	case TERM_MTC_PERIOD:
		return has_mtc ? device_number("intel_pt/caps/mtc_periods") : 0;
	case TERM_PSB_PERIOD:
		return has_cycles ? device_number("intel_pt/caps/psb_periods") : 0;
	default:
		return 3;
	}
}

/* A named resolution gets as near as the CPU allows, and a custom one is taken at its word. */
static struct error *put_terms(struct buffer *out, const struct resolution *resolution)
{
	int terms[TERM_COUNT];
	wanted_terms(resolution, terms);
	for (int term = 0; term < TERM_COUNT; term++) {
		u64 valid = terms[term] == UNSET ? 0 : valid_values(term) >> terms[term];
		if (resolution->level == RESOLUTION_CUSTOM && terms[term] != UNSET && !(valid & 1))
			return error_new("-timer-resolution: this CPU's Intel PT does not take %s=%d; see its caps in "
					 "/sys/bus/event_source/devices/intel_pt",
					 pt_term_names[term], terms[term]);
		if (valid)
			put_format(out, "%s%s=%d", out->size ? "," : "", pt_term_names[term],
				   terms[term] + __builtin_ctzll(valid));
	}
	return NULL;
}

static struct error *plan_trace(const struct request *request, const char *path, struct plan *plan)
{
	AUTO(buffer_free) struct buffer terms = { 0 };
	TRY(put_terms(&terms, &request->resolution));
	plan->is_trace = true;
	plan->description = arena_format(&plan->arena, "tracing with Intel PT (%s)",
					 terms.size ? buffer_string(&terms) : "perf's defaults");
	ADD(plan, "--output=%s", path);
	ADD(plan, "--event=intel_pt/%s/%s", buffer_string(&terms), modifiers(request));
	ADD(plan, "--timestamp");
	/* The kernel lets others lock only 512K on each CPU. */
	u64 size = request->snapshot_size ? request->snapshot_size : geteuid() ? KIB(256) : MIB(4);
	if (!request->is_full)
		ADD(plan, "--snapshot=e");
	if (!request->is_full || request->snapshot_size)
		ADD(plan, "--mmap-pages=,%" PRIu64, power_of_two_from(MAX(size, KIB(4))) / getpagesize());
	if (request->includes_kernel || request->is_kernel_only)
		ADD(plan, "--kcore");
	return NULL;
}

static u64 frequency_of(const struct resolution *resolution)
{
	u64 limit = number_in("/proc/sys/kernel/perf_event_max_sample_rate", 10);
	u64 wanted = resolution->level == RESOLUTION_SAMPLE ? resolution->frequency :
		     resolution->level == RESOLUTION_LOW    ? 1000 :
		     resolution->level == RESOLUTION_HIGH   ? limit :
							      10000;
	return MAX(MIN(wanted, limit ? limit : wanted), 1);
}

static struct error *plan_samples(const struct request *request, struct plan *plan)
{
	bool has_cycles = !try_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, false, 0);
	bool has_lbr = !try_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, false,
				  PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK);
	enum call_graph graph = request->call_graph ? request->call_graph : has_lbr ? GRAPH_LBR : GRAPH_DWARF;
	if (graph == GRAPH_LBR && !has_lbr)
		return error_new("-callgraph-mode lbr: this CPU keeps no call stack; use dwarf or fp");
	if (request->resolution.level == RESOLUTION_CUSTOM)
		return error_usage("-timer-resolution: Custom is for Intel PT; for samples give a frequency, as in "
				   "\"(Sample (freq 5000))\"");
	const char *event = has_cycles ? "cycles" : "cpu-clock", *stacks = graph == GRAPH_LBR ? "lbr" :
									   graph == GRAPH_FP  ? "fp" :
												"dwarf";
	u64 frequency = frequency_of(&request->resolution);
	plan->description =
		arena_format(&plan->arena, "sampling %s at %" PRIu64 " Hz with %s stacks%s", event, frequency, stacks,
			     request->wants_sampling || request->resolution.level == RESOLUTION_SAMPLE ?
				     "" :
				     ", since there is no Intel PT here (run --emulate sees every call)");
	ADD(plan, "--output=-");
	ADD(plan, "--event=%s/freq=%" PRIu64 "/%s", event, frequency, modifiers(request));
	ADD(plan, "--call-graph=%s", stacks);
	/* Newer kernels want a privilege for stacks that could hold their own frames, even if none will. */
	if (!request->includes_kernel && !request->is_kernel_only)
		ADD(plan, "--user-callchains");
	ADD(plan, "--timestamp");
	ADD(plan, "--buildid-mmap");
	if (graph == GRAPH_DWARF && !geteuid())
		ADD(plan, "--mmap-pages=8M");
	return NULL;
}

static void add_extra_event(const struct request *request, const char *name, struct plan *plan)
{
	if (strpbrk(name, "/:"))
		ADD(plan, "--event=%s", name);
	else
		ADD(plan, "--event=%s/period=%d,call-graph=no/%s", name, equal(name, "branch-misses") ? 50 : 1,
		    modifiers(request));
}

struct error *make_plan(const struct request *request, const char *path, struct plan *plan)
{
	bool has_kernel = request->includes_kernel || request->is_kernel_only;
	if ((errno = try_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, has_kernel, 0)))
		return error_new("this user may not profile%s: %m; run `sudo sysctl kernel.perf_event_paranoid=1`, or "
				 "in a container grant CAP_PERFMON; run --emulate needs neither",
				 has_kernel ? " the kernel" : "");
	ADD(plan, "%s", getenv("MAGIC_TRACE_PERF_PATH") ? getenv("MAGIC_TRACE_PERF_PATH") : "perf");
	ADD(plan, "record");
	bool can_trace = device_number("intel_pt/type") && !request->wants_sampling &&
			 request->resolution.level != RESOLUTION_SAMPLE;
	TRY(can_trace ? plan_trace(request, path, plan) : plan_samples(request, plan));
	FOR_EACH (name, &request->events)
		add_extra_event(request, *name, plan);
	return NULL;
}

void plan_free(struct plan *plan)
{
	vector_free(&plan->words);
	arena_free(&plan->arena);
}
