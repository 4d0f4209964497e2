#include "analysis/labels.h"
#include "base/text.h"
#include "format/tracing.h"

#define NO_VALUE "N/A"

/* NULL if the label is a field's. */
static const char *constant_of(const struct recording *recording, const char *label)
{
	if (equal(label, "host"))
		return recording->metadata.hostname ? recording->metadata.hostname : NO_VALUE;
	return equal(label, "file") ? recording->name : NULL;
}

static const struct perfsift_field *field_of(const struct perfsift_event *event, const char *label)
{
	const char *dot = strrchr(label, '.'), *colon = strchr(event->name, ':');
	if (!dot)
		return trace_field_named(event, label);
	AUTO_FREE char *wanted = format_string("%.*s", (int)(dot - label), label);
	return equal(wanted, event->name) || (colon && equal(wanted, colon + 1)) ? trace_field_named(event, dot + 1) :
										   NULL;
}

static struct error *check_label(const struct recording *recording, const char *label)
{
	AUTO(interner_free) struct interner listed = { 0 };
	AUTO(buffer_free) struct buffer names = { 0 };
	for (size_t i = 0; i < recording->events.count; i++) {
		const struct perfsift_event *event = &recording->events.list[i]->info;
		if (field_of(event, label))
			return NULL;
		FOR_EACH (field, &event->fields) {
			size_t count = listed.entries.count;
			if (!starts_with(field->name, "common_") &&
			    intern(&listed, field->name, strlen(field->name)) == count)
				put_format(&names, "%s %s", count ? "," : ", which has", field->name);
		}
	}
	return error_usage("--sort: '%s' is no key, and no field of a tracepoint in %s%s", label, recording->name,
			   buffer_string(&names));
}

struct error *check_labels(const struct profile *profile, const struct recording *recording)
{
	FOR_EACH (label, &profile->labels)
		if (!constant_of(recording, *label))
			TRY(check_label(recording, *label));
	return NULL;
}

struct labeller labeller_for(struct profile *profile, const struct recording *recording)
{
	struct labeller labeller = { profile, recording };
	FOR_EACH (label, &profile->labels)
		labeller.has_fields |= !constant_of(recording, *label);
	return labeller;
}

void labeller_free(struct labeller *labeller)
{
	map_free(&labeller->fields);
	buffer_free(&labeller->text);
	interner_free(&labeller->seen);
	vector_free(&labeller->kept);
}

static void put_label(struct labeller *labeller, const struct perfsift_record *record, size_t index)
{
	const char *label = labeller->profile->labels.items[index], *constant = constant_of(labeller->recording, label);
	const struct perfsift_field *field = NULL;
	if (!constant && record) {
		u64 key = record->event->index << 32 | index;
		if (!map_find(&labeller->fields, key))
			*map_at(&labeller->fields, key) = field_of(record->event, label);
		field = *map_at(&labeller->fields, key);
	}
	if (field)
		put_trace_field(&labeller->text, field, record->sample.raw);
	else
		put_string(&labeller->text, constant ? constant : NO_VALUE);
	put_char(&labeller->text, '\0');
}

const char *labels_of(struct labeller *labeller, const struct perfsift_record *record)
{
	struct profile *profile = labeller->profile;
	struct buffer *text = &labeller->text;
	if (!profile->labels.count)
		return NULL;
	text->size = 0;
	for (size_t i = 0; i < profile->labels.count; i++)
		put_label(labeller, record, i);
	u32 index = intern(&labeller->seen, text->bytes, text->size);
	if (index == labeller->kept.count) {
		LOCK_SCOPE(&profile->mutex);
		vector_push(&labeller->kept, intern_copy(&profile->texts, text->bytes, text->size));
	}
	return labeller->kept.items[index];
}
