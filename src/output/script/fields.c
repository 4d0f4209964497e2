#include "output/script/fields.h"

#include "base/buffer.h"
#include "base/text.h"
#include "stack/calls.h"

static const struct {
	const char *name;
	u64 needs; /* sample_type bits, of which the event must have one */
	const char *cure; /* an option of perf record */
} field_info[] = {
	[F_COMM] = { "comm" },
	[F_PID] = { "pid", PERF_SAMPLE_TID },
	[F_TID] = { "tid", PERF_SAMPLE_TID },
	[F_CPU] = { "cpu", PERF_SAMPLE_CPU, "--sample-cpu" },
	[F_MISC] = { "misc" },
	[F_TOD] = { "tod", 0, "-k monotonic" },
	[F_TIME] = { "time", PERF_SAMPLE_TIME, "-T" },
	[F_PERIOD] = { "period" },
	[F_EVENT] = { "event" },
	[F_FLAGS] = { "flags" },
	[F_TRACE] = { "trace" },
	[F_SYNTH] = { "synth" },
	[F_ADDR] = { "addr", PERF_SAMPLE_ADDR, "-d" },
	[F_DATA_SRC] = { "data_src", PERF_SAMPLE_DATA_SRC, "-d" },
	[F_WEIGHT] = { "weight", PERF_SAMPLE_WEIGHT_TYPE, "-W" },
	[F_INS_LAT] = { "ins_lat", PERF_SAMPLE_WEIGHT_STRUCT, "-W" },
	[F_RETIRE_LAT] = { "retire_lat", PERF_SAMPLE_WEIGHT_STRUCT, "-W" },
	[F_CGROUP] = { "cgroup", PERF_SAMPLE_CGROUP, "--all-cgroups" },
	[F_IP] = { "ip", PERF_SAMPLE_IP },
	[F_SYM] = { "sym" },
	[F_SYMOFF] = { "symoff" },
	[F_DSO] = { "dso" },
	[F_DSOFF] = { "dsoff" },
	[F_SRCLINE] = { "srcline", PERF_SAMPLE_IP },
	[F_IREGS] = { "iregs", PERF_SAMPLE_REGS_INTR, "-I" },
	[F_UREGS] = { "uregs", PERF_SAMPLE_REGS_USER, "--user-regs" },
	[F_BRSTACK] = { "brstack" },
	[F_BRSTACKSYM] = { "brstacksym" },
	[F_BRSTACKOFF] = { "brstackoff" },
	[F_PHYS_ADDR] = { "phys_addr", PERF_SAMPLE_PHYS_ADDR, "--phys-data" },
	[F_DATA_PAGE_SIZE] = { "data_page_size", PERF_SAMPLE_DATA_PAGE_SIZE, "--data-page-size" },
	[F_CODE_PAGE_SIZE] = { "code_page_size", PERF_SAMPLE_CODE_PAGE_SIZE, "--code-page-size" },
};

#define LEADING_FIELDS (BIT(F_COMM) | BIT(F_TID) | BIT(F_CPU) | BIT(F_TIME) | BIT(F_EVENT))
#define PLACE_FIELDS (BIT(F_IP) | BIT(F_SYM) | BIT(F_SYMOFF) | BIT(F_DSO))
#define MEMORY_FIELDS                                                                               \
	(BIT(F_ADDR) | BIT(F_DATA_SRC) | BIT(F_WEIGHT) | BIT(F_PHYS_ADDR) | BIT(F_DATA_PAGE_SIZE) | \
	 BIT(F_CODE_PAGE_SIZE) | BIT(F_INS_LAT) | BIT(F_RETIRE_LAT))

struct script_fields default_script_fields(void)
{
	struct script_fields fields = { 0 };
	for (int kind = 0; kind < EVENT_KINDS; kind++)
		fields.kinds[kind].shown = LEADING_FIELDS | BIT(F_PERIOD) | PLACE_FIELDS;
	fields.kinds[PERF_TYPE_TRACEPOINT].shown = LEADING_FIELDS | BIT(F_TRACE);
	fields.kinds[PERF_TYPE_RAW].shown |= MEMORY_FIELDS;
	fields.kinds[KIND_SYNTHETIC].shown = LEADING_FIELDS | PLACE_FIELDS | BIT(F_SYNTH);
	return fields;
}

static struct error *find_field(const char *name, u64 *bit)
{
	AUTO(buffer_free) struct buffer known = { 0 };
	for (size_t i = 0; i < COUNT_OF(field_info); i++) {
		if (equal(field_info[i].name, name)) {
			*bit = BIT(i);
			return NULL;
		}
		put_format(&known, "%s%s", i ? ", " : "", field_info[i].name);
	}
	return error_usage("-F: perfsift has no field '%s'; it has %s", name, buffer_string(&known));
}

struct change {
	u64 added, removed;
	bool replaces;
};

static struct error *parse_change(char *list, struct change *change)
{
	change->replaces = !strpbrk(list, "+-");
	FOR_EACH_WORD (word, list, ", ") {
		bool has_sign = *word == '+' || *word == '-';
		u64 bit = 0;
		TRY(find_field(word + has_sign, &bit));
		if (has_sign == change->replaces)
			return error_usage("-F: either every field has a + or a -, or none has");
		change->added = *word == '-' ? change->added & ~bit : change->added | bit;
		change->removed = *word == '-' ? change->removed | bit : change->removed & ~bit;
	}
	return NULL;
}

struct error *choose_script_fields(struct script_fields *fields, const char *choice)
{
	static const char *const kind_names[] = {
		[PERF_TYPE_HARDWARE] = "hw", [PERF_TYPE_SOFTWARE] = "sw",      [PERF_TYPE_TRACEPOINT] = "trace",
		[PERF_TYPE_RAW] = "raw",     [PERF_TYPE_BREAKPOINT] = "break", [KIND_SYNTHETIC] = "synth"
	};
	AUTO_FREE char *copy = format_string("%s", choice);
	char *list = copy;
	const char *only = strchr(list, ':') ? strsep(&list, ":") : NULL;
	if (only && NAME_INDEX(kind_names, only) < 0)
		return error_usage("-F: there is no kind of event '%s'; there are hw, sw, trace, raw, break and synth",
				   only);
	if (!only && !*list)
		return error_usage("-F needs at least one field");
	struct change change = { 0 };
	TRY(parse_change(list, &change));
	for (int kind = 0; kind < EVENT_KINDS; kind++) {
		if (only && kind != NAME_INDEX(kind_names, only))
			continue;
		u64 kept = change.replaces ? 0 : ~change.removed;
		fields->kinds[kind].shown = (fields->kinds[kind].shown & kept) | change.added;
		fields->kinds[kind].demanded = (fields->kinds[kind].demanded & kept) | change.added;
		fields->kinds[kind].is_chosen = true;
	}
	return NULL;
}

static bool lacks_field(const struct recording *recording, const struct perfsift_event *event, size_t field)
{
	if (field == F_TOD)
		return !has_feature(&recording->metadata, FEATURE_CLOCK_DATA);
	return field_info[field].needs && !(event->attr.sample_type & field_info[field].needs);
}

static struct error *fit_to_event(u64 *shown, u64 demanded, const struct recording *recording,
				  const struct perfsift_event *event)
{
	for (size_t field = 0; field < COUNT_OF(field_info); field++) {
		const char *cure = field_info[field].cure;
		if (!lacks_field(recording, event, field))
			continue;
		if (!(demanded & BIT(field)))
			*shown &= ~BIT(field);
		/* With a hardware trace, perf prints what it is asked to whether it was recorded or not. */
		else if (!has_feature(&recording->metadata, FEATURE_AUXTRACE) && !recording->pt.event)
			return error_new("%s: the samples of %s have no '%s'%s%s", recording->name, event->name,
					 field_info[field].name, cure ? "; record with " : "", cure ? cure : "");
	}
	if (*shown & BIT(F_DSOFF))
		*shown |= BIT(F_DSO);
	return NULL;
}

struct error *fit_script_fields(struct script_fields *fields, const struct recording *recording, bool shows_stacks)
{
	/* As in perf, the first event of each kind decides for all of them. */
	bool is_fitted[EVENT_KINDS] = { 0 };
	for (size_t i = 0; i < recording->events.count; i++) {
		const struct perfsift_event *event = &recording->events.list[i]->info;
		u32 kind = kind_of_event(event);
		if (kind == PERF_TYPE_TRACEPOINT && shows_stacks && event_has_stacks(event) &&
		    !fields->kinds[kind].is_chosen)
			fields->kinds[kind].shown |= PLACE_FIELDS;
		if (is_fitted[kind] || attr_is_dummy(&event->attr))
			continue;
		TRY(fit_to_event(&fields->kinds[kind].shown, fields->kinds[kind].demanded, recording, event));
		is_fitted[kind] = true;
	}
	return NULL;
}
