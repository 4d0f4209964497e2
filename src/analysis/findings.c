#include "analysis/findings.h"

#include "base/text.h"
#include "binary/image.h"

/* More of these would bury the result. */
enum { MOST_EXPLAINED = 8, MOST_LISTED = 3 };
/* A pause lasts until the next tick at most, so one in so many samples is of no account. */
enum { NOTABLE_THROTTLING = 1000 };

static void explain_losses(const struct session *session, struct findings *findings)
{
	const struct reader *reader = &session->reader;
	const struct scan_counts *counts = &reader->scan.counts;
	const char *name = session->recording->name;
	u64 lost = reader_lost_samples(reader);
	if (lost)
		add_warning(findings,
			    "%s: %" PRIu64 " sample%s (%.2f%%) could not be recorded; a larger buffer (perf record -m) "
			    "or a lower rate (-F) avoids that",
			    name, lost, plural(lost), 100.0 * (double)lost / ((double)lost + (double)counts->samples));
	if (counts->throttles * NOTABLE_THROTTLING > counts->samples)
		add_warning(findings,
			    "%s: the kernel paused sampling %" PRIu64
			    " time%s for being too frequent, so busy stretches count for too little; record at a lower "
			    "rate (-F or -c)",
			    name, counts->throttles, plural(counts->throttles));
	if (counts->unknown_records)
		add_warning(findings, "%s: skipped %" PRIu64 " record%s of unknown type", name, counts->unknown_records,
			    plural(counts->unknown_records));
	if (reader->was_forced)
		add_warning(findings,
			    "%s: too much of it is out of order to be sorted at once, so the order is approximate",
			    name);
}

static bool is_simply_missing(const struct binary *binary)
{
	return binary->problem == PROBLEM_MISSING && binary->kind != &kernel_kind && !binary->kind->is_jit;
}

static void explain_binary(const struct binary *binary, struct findings *findings)
{
	if (binary->explanation)
		add_warning(findings, "%s%s: %s", binary->problem ? "no names for " : "", binary->long_name,
			    binary->explanation);
	if (binary->has_disputes)
		add_warning(findings,
			    "%s gives some addresses to more than one function, with no times; those are unknown",
			    binary->long_name);
}

static void explain_binaries(const struct catalog *catalog, struct findings *findings)
{
	AUTO(buffer_free) struct buffer names = { 0 };
	size_t missing = 0, explained = 0;
	FOR_EACH (entry, &catalog->binaries) {
		const struct binary *binary = *entry;
		if (is_simply_missing(binary) && ++missing <= MOST_LISTED)
			put_format(&names, "%s%s", missing > 1 ? ", " : "", binary->long_name);
		else if (!is_simply_missing(binary) && (binary->explanation || binary->has_disputes) &&
			 ++explained <= MOST_EXPLAINED)
			explain_binary(binary, findings);
	}
	if (explained > MOST_EXPLAINED)
		add_warning(findings, "names are missing in %zu more binaries for such reasons",
			    explained - MOST_EXPLAINED);
	if (missing > MOST_LISTED)
		put_format(&names, " and %zu more", missing - MOST_LISTED);
	if (missing)
		add_warning(findings, "no names for %s: not found; put %s under --symfs", buffer_string(&names),
			    missing > 1 ? "copies" : "a copy");
}

static void explain_debug_info(const struct catalog *catalog, struct findings *findings)
{
	size_t explained = 0;
	FOR_EACH (entry, &catalog->binaries) {
		const char *fault = (*entry)->image ? describe_faults((*entry)->image->faults) : NULL;
		if (fault && ++explained <= MOST_EXPLAINED)
			add_warning(findings, "%s: %s", (*entry)->long_name, fault);
	}
}

static void explain_stacks(const struct session *session, struct findings *findings)
{
	static const char *const causes[CUT_COUNT] = {
		[CUT_SMALL_DUMP] = "the stack dump is too small; record with --call-graph dwarf,65528",
		[CUT_NO_RULES] = "some code has no unwind rules; build it with -fasynchronous-unwind-tables",
		[CUT_NO_BINARY] = "a binary is missing; put a copy under --symfs",
		[CUT_UNREADABLE] = "the kernel could not copy the stack, or it leads to no code",
		[CUT_ARCHITECTURE] = "only 64-bit x86 and Arm code can be unwound; record with --call-graph fp",
		[CUT_FULL_LBR] = "they fill the LBR; record with --call-graph dwarf or fp",
	};
	double all = 0;
	for (int cut = 0; cut < CUT_COUNT; cut++)
		all += (double)session->unwound[cut];
	for (int cut = CUT_NONE + 1; cut < CUT_COUNT; cut++)
		if (session->unwound[cut])
			add_warning(findings, "%.2f%% of stacks stop short: %s",
				    100 * (double)session->unwound[cut] / all, causes[cut]);
	if (session->unwound_by_frame_pointer)
		add_warning(findings,
			    "%.2f%% of stacks follow frame pointers through code that has no unwind rules, and may "
			    "lack a caller there",
			    100 * (double)session->unwound_by_frame_pointer / all);
}

static void explain_trace(const struct session *session, struct findings *findings)
{
	static const char *const causes[PT_ERROR_LIMIT] = {
		[PT_BAD_PACKET] = "the packets are damaged",
		[PT_NO_CODE] = "its code is missing; the kernel needs --kcore, and a JIT a jitdump",
		[PT_MISMATCH] = "the trace does not fit the code, which may have changed as it ran",
		[PT_OVERFLOW] = "the processor could not write its trace fast enough; fewer timing packets help",
		[PT_LOST] = "perf could not empty its buffer fast enough; a larger one (-m,SIZE) helps",
		[PT_ENDLESS] = "the code loops where the trace goes on",
	};
	for (int cause = 0; session->synthesizer && cause < PT_ERROR_LIMIT; cause++) {
		u64 count = session->synthesizer->merge.errors[cause];
		if (count)
			add_warning(findings, "%s: the trace has %" PRIu64 " gap%s where %s", session->recording->name,
				    count, plural(count), causes[cause]);
	}
}

void add_warning(struct findings *findings, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *text = format_string_v(format, arguments);
	va_end(arguments);
	size_t known = findings->texts.entries.count;
	const char *kept = intern_string(&findings->texts, text);
	if (findings->texts.entries.count > known)
		vector_push(&findings->warnings, kept);
}

void add_damage(struct findings *findings, const char *message)
{
	if (findings->damage)
		vector_push(&findings->earlier_damage, findings->damage);
	findings->damage = arena_string(&findings->arena, message);
}

void gather_findings(struct session *session, struct findings *findings)
{
	explain_losses(session, findings);
	explain_binaries(&session->catalog, findings);
	explain_debug_info(&session->catalog, findings);
	explain_stacks(session, findings);
	explain_trace(session, findings);
	AUTO_FREE char *damage = damage_describe(&session->recording->damage);
	if (damage)
		add_damage(findings, damage);
}

static const char *why_no_samples(const struct session *session)
{
	if (has_feature(&session->recording->metadata, FEATURE_STAT))
		return "it holds the counts of `perf stat record`, which `perfsift script` shows";
	if (session->synthesizer)
		return session->synthesizer->trace.size ?
			       "nothing that was asked for could be decoded from its trace; decoding starts at a PSB "
			       "packet, and --itrace=i1000i samples more often" :
			       "its trace is empty";
	if (session->reader.scan.counts.trace_bytes)
		return session->recording->pt.event ?
			       "it holds only a hardware trace" :
			       "it holds only a hardware trace, of a kind that perfsift does not decode";
	if (reader_lost_samples(&session->reader))
		return "they were all lost while recording";
	if (session->recording->damage.places)
		return "none is in the part that is intact";
	return "the event never occurred, or the program ended before the first sample was due";
}

void explain_missing_samples(const struct session *session, struct findings *findings)
{
	const struct synthesizer *synthesizer = session->synthesizer;
	u64 samples = session->reader.scan.counts.samples + (synthesizer ? synthesizer->sample_count : 0);
	bool wants_only_errors = synthesizer && synthesizer->itrace.kinds == BIT(PT_ERROR);
	if (!samples && !wants_only_errors)
		add_warning(findings, "%s has no samples: %s", session->recording->name, why_no_samples(session));
	else if (samples && session->is_filtered && !session->has_kept_samples)
		add_warning(findings, "%s: the filters match none of its %" PRIu64 " samples", session->recording->name,
			    samples);
}

void findings_free(struct findings *findings)
{
	vector_free(&findings->warnings);
	vector_free(&findings->earlier_damage);
	interner_free(&findings->texts);
	arena_free(&findings->arena);
}
