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
