#include "output/info.h"

#include "format/features.h"
#include "output/document.h"
#include "output/dump.h"

static u64 count_of(const struct census *census, u32 type)
{
	FOR_EACH (entry, &census->records)
		if (entry->key == type)
			return entry->value;
	return 0;
}

static void add_summary(struct document *document, struct session *session, const struct census *census)
{
	struct recording *recording = session->recording;
	AUTO_FREE char *damage = damage_describe(&recording->damage);
	add_string(document, "file", recording->name);
	add_string(document, "layout", recording->directory ? "directory" : recording->is_piped ? "pipe" : "file");
	add_string(document, "byte_order", recording->events.swap ? "big-endian" : "little-endian");
	add_bool(document, "compressed",
		 count_of(census, PERFSIFT_COMPRESSED) || count_of(census, PERFSIFT_COMPRESSED2));
	add_bool(document, "complete", !damage);
	if (damage)
		add_string(document, "damage", damage);
	add_unsigned(document, "samples", count_of(census, PERFSIFT_SAMPLE));
	add_unsigned(document, "lost_samples", reader_lost_samples(&session->reader));
	add_real(document, "duration_seconds", (double)(census->last_time - census->first_time) / NS_PER_SECOND);
	add_unsigned(document, "first_sample_time", census->first_time);
	add_unsigned(document, "last_sample_time", census->last_time);
	add_unsigned(document, "unknown_records", session->reader.scan.counts.unknown_records);
	add_unsigned(document, "unknown_features", recording->unknown_features);
}

static void add_record_counts(struct document *document, const struct census *census)
{
	char spare[24];
	begin_object(document, "records");
	FOR_EACH (entry, &census->records)
		add_unsigned(document, record_type_label(entry->key, spare), entry->value);
	end_nest(document);
}

#define THIS perfsift_field
static const struct schema field_schema = SCHEMA(STRING(name), STRING(type), UNSIGNED(offset), UNSIGNED(size));
#undef THIS
#define THIS perfsift_event
static const struct schema setup_schema =
	SCHEMA(STRING(unit), NUMBER(FIELD_DOUBLE, scale), LIST(cpus, 0, i32_schema), LIST(ids, 0, u64_schema),
	       STRUCT(attr, attr_schema), LIST(fields, 0, field_schema));

static void add_events(struct document *document, const struct events *events, const struct census *census,
		       bool is_full)
{
	begin_list(document, "events");
	for (size_t i = 0; i < events->count; i++) {
		const struct perfsift_event *event = &events->list[i]->info;
		begin_object(document, NULL);
		add_string(document, "name", event->name);
		add_unsigned(document, "samples", census->events.items[i].samples);
		add_unsigned(document, "period", census->events.items[i].period);
		add_unsigned(document, attr_has(&event->attr, ATTR_FREQ) ? "frequency" : "sample_period",
			     event->attr.sample_period);
		if (is_full)
			add_fields(document, &setup_schema, event, 0);
		end_nest(document);
	}
	end_nest(document);
}

static bool is_everyday(unsigned id)
{
	return id <= FEATURE_NUMA_TOPOLOGY || id == FEATURE_GROUP_DESC || id == FEATURE_HYBRID_TOPOLOGY ||
	       id == FEATURE_COMPRESSED;
}

static void add_feature_names(struct document *document, const struct perfsift_metadata *metadata)
{
	begin_list(document, "features");
	for (unsigned id = 0; id < FEATURE_LIMIT; id++) {
		AUTO_FREE char *unknown = has_feature(metadata, id) ? format_string("UNKNOWN_%u", id) : NULL;
		if (unknown)
			add_string(document, NULL, feature_of(id) ? feature_of(id)->name : unknown);
	}
	end_nest(document);
}

static void add_features(struct document *document, const struct perfsift_metadata *metadata, bool is_full)
{
	if (is_full)
		add_feature_names(document, metadata);
	for (unsigned id = 0; id < FEATURE_LIMIT; id++) {
		const struct feature *feature = has_feature(metadata, id) ? feature_of(id) : NULL;
		/* The summary has the times that the samples themselves give. */
		if (feature && feature->schema && id != FEATURE_SAMPLE_TIME && id != FEATURE_BUILD_ID &&
		    (is_full || is_everyday(id)))
			add_fields(document, feature->schema, metadata, 0);
	}
	/* Last, since it is long; and always there, so that programs need not check. */
	add_fields(document, feature_of(FEATURE_BUILD_ID)->schema, metadata, 0);
}

void put_info(struct buffer *out, struct session *session, const struct census *census, bool is_json, bool is_full)
{
	struct document document = { out, is_json ? DOCUMENT_JSON : DOCUMENT_PAGE };
	begin_object(&document, NULL);
	add_summary(&document, session, census);
	add_record_counts(&document, census);
	add_events(&document, &session->recording->events, census, is_json || is_full);
	add_features(&document, &session->recording->metadata, is_json || is_full);
	end_nest(&document);
}
