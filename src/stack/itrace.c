#include "stack/itrace.h"

#include "base/text.h"

#include <ctype.h>

enum { MOST_ENTRIES = 1024 };
#define POWER_KINDS \
	(BIT(PT_RATIO) | BIT(PT_PSB) | BIT(PT_MWAIT) | BIT(PT_POWER_ENTRY) | BIT(PT_EXSTOP) | BIT(PT_POWER_EXIT))
#define CALL_FLAGS (PERFSIFT_CALL | PERFSIFT_ASYNC | PERFSIFT_TRACE_END)
#define RETURN_FLAGS (PERFSIFT_RETURN | PERFSIFT_TRACE_BEGIN)

static u64 take_count(const char **text, u64 otherwise)
{
	return isdigit((u8) * *text) ? strtoull(*text, (char **)text, 10) : otherwise;
}

static void parse_period(const char **text, struct itrace *itrace)
{
	static const struct {
		const char *name;
		u64 scale;
		int unit;
	} units[] = { { "i", 1, PERIOD_INSTRUCTIONS },
		      { "t", 1, PERIOD_TICKS },
		      { "ms", 1000000, PERIOD_NANOSECONDS },
		      { "us", 1000, PERIOD_NANOSECONDS },
		      { "ns", 1, PERIOD_NANOSECONDS } };
	itrace->kinds |= BIT(PT_INSTRUCTION);
	itrace->unit = PERIOD_NANOSECONDS;
	itrace->period = take_count(text, 100000);
	for (size_t i = 0; isdigit((u8)(*text)[-1]) && i < COUNT_OF(units); i++) {
		if (starts_with(*text, units[i].name)) {
			*text += strlen(units[i].name);
			itrace->unit = units[i].unit;
			itrace->period = MIN(itrace->period, BIT(40)) * units[i].scale;
			break;
		}
	}
}

static struct error *parse_size(const char **text, size_t otherwise, size_t *size)
{
	char letter = (*text)[-1];
	*size = take_count(text, otherwise);
	return *size && *size <= MOST_ENTRIES ?
		       NULL :
		       error_usage("--itrace: the size after %c is from 1 to %d", letter, MOST_ENTRIES);
}

static struct error *parse_letter(const char **text, struct itrace *itrace)
{
	char letter = *(*text)++;
	switch (letter) {
	case 'b':
	case 'c':
	case 'r':
		itrace->kinds |= BIT(PT_BRANCH);
		itrace->branch_flags |= letter == 'c' ? CALL_FLAGS : letter == 'r' ? RETURN_FLAGS : 0;
		return NULL;
	case 'e':
		for (itrace->hidden_errors = 0; starts_with(*text, "-o") || starts_with(*text, "-l"); *text += 2)
			itrace->hidden_errors |= BIT((*text)[1] == 'o' ? PT_OVERFLOW : PT_LOST);
		return NULL;
	case 'i':
		parse_period(text, itrace);
		return NULL;
	case 'g':
		return parse_size(text, 16, &itrace->most_callers);
	case 'l':
		return parse_size(text, 64, &itrace->most_branches);
	case 's':
		itrace->skipped = take_count(text, 0);
		return NULL;
	case 'x':
	case 'w':
	case 'p':
		itrace->kinds |= letter == 'x' ? BIT(PT_TRANSACTION) : letter == 'w' ? BIT(PT_WRITE) : POWER_KINDS;
		return NULL;
	case ',':
	case ' ':
		return NULL;
	default:
		return error_usage("--itrace: perfsift has no '%c'; it has b, c, r, i, x, w, p, e, g, l and s", letter);
	}
}

struct error *parse_itrace(const char *text, struct itrace *itrace)
{
	*itrace = (struct itrace){ BIT(PT_ERROR), .hidden_errors = UINT32_MAX };
	for (text = *text ? text : "ibxwpe"; *text;)
		TRY(parse_letter(&text, itrace));
	if (itrace->kinds & BIT(PT_BRANCH) && !itrace->branch_flags)
		itrace->branch_flags = PERFSIFT_BRANCH;
	return NULL;
}

struct pt_wants wants_of(const struct itrace *itrace, const struct pt_settings *settings)
{
	if (itrace->raw)
		return *itrace->raw;
	struct pt_wants wants = { itrace->kinds, itrace->branch_flags };
	if (itrace->most_callers || itrace->most_branches) {
		wants.kinds |= BIT(PT_BRANCH) | BIT(PT_BREAK);
		wants.branch_flags |= itrace->most_branches ? PERFSIFT_BRANCH : CALL_FLAGS | RETURN_FLAGS;
	}
	if (itrace->kinds & BIT(PT_INSTRUCTION)) {
		wants.period = itrace->unit == PERIOD_NANOSECONDS ? ticks_in(settings, itrace->period) : itrace->period;
		wants.is_period_in_ticks = wants.period && itrace->unit != PERIOD_INSTRUCTIONS;
		wants.period = MAX(wants.period, 1);
	}
	return wants;
}

static const struct {
	enum pt_kind kind;
	u32 type;
	u64 config;
	const char *name; /* else it is made from the attr */
} event_kinds[] = {
	{ PT_BRANCH, PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS },
	{ PT_INSTRUCTION, PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS },
	{ PT_TRANSACTION, PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, "transactions" },
	{ PT_WRITE, TYPE_SYNTHETIC, 0, "ptwrite" },
	{ PT_RATIO, TYPE_SYNTHETIC, 5, "cbr" },
	{ PT_PSB, TYPE_SYNTHETIC, 6, "psb" },
	{ PT_MWAIT, TYPE_SYNTHETIC, 1, "mwait" },
	{ PT_POWER_ENTRY, TYPE_SYNTHETIC, 2, "pwre" },
	{ PT_EXSTOP, TYPE_SYNTHETIC, 3, "exstop" },
	{ PT_POWER_EXIT, TYPE_SYNTHETIC, 4, "pwrx" },
};

enum pt_kind kind_of_synthetic(u64 config)
{
	for (size_t i = 0; i < COUNT_OF(event_kinds); i++)
		if (event_kinds[i].type == TYPE_SYNTHETIC && event_kinds[i].config == config)
			return event_kinds[i].kind;
	return PT_KINDS;
}

static u64 sample_type_of(enum pt_kind kind, const struct itrace *itrace, const struct pt_settings *settings)
{
	u64 type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_PERIOD | (settings->is_timed ? PERF_SAMPLE_TIME : 0) |
		   (settings->is_per_cpu ? PERF_SAMPLE_CPU : 0);
	if (kind == PT_BRANCH)
		return type | PERF_SAMPLE_ADDR;
	return type | (itrace->most_callers ? PERF_SAMPLE_CALLCHAIN : 0) |
	       (itrace->most_branches ? PERF_SAMPLE_BRANCH_STACK : 0);
}

struct error *add_trace_events(struct recording *recording, const struct itrace *itrace,
			       const struct event *made[PT_KINDS])
{
	const u64 exclusions = BIT(ATTR_EXCLUDE_USER) | BIT(ATTR_EXCLUDE_KERNEL) | BIT(ATTR_EXCLUDE_HV) |
			       BIT(ATTR_EXCLUDE_HOST) | BIT(ATTR_EXCLUDE_GUEST);
	for (size_t i = 0; i < COUNT_OF(event_kinds) && !itrace->raw; i++) {
		enum pt_kind kind = event_kinds[i].kind;
		if (!(itrace->kinds & BIT(kind)))
			continue;
		struct perfsift_attr attr = { .type = event_kinds[i].type,
					      .config = event_kinds[i].config,
					      .sample_period = 1,
					      .sample_type = sample_type_of(kind, itrace, &recording->pt),
					      .flags = recording->pt.event->info.attr.flags & exclusions };
		struct event *event = events_add(&recording->events, &attr, (perfsift_words){ 0 });
		if (!event)
			return error_new("%s: it has too many events to add those of its trace", recording->name);
		event_rename(&recording->events, event, event_kinds[i].name ? event_kinds[i].name : event->info.name);
		made[kind] = event;
	}
	return NULL;
}
