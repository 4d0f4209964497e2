/* Every type of record that we know: its name and its layout. To add one, give it a struct and a row in a table. */
#pragma once

#include "format/schema.h"

/* What decoding a body may depend on. */
struct body_context {
	const struct perfsift_attr *attr; /* NULL for records that perf wrote */
	struct arena *arena;
};

struct record_type {
	const char *name;
	const struct schema *schema; /* of the record's member of the union; NULL if it has no body */
	void (*decode)(struct cursor *in, struct perfsift_record *record, const struct body_context *context);
	bool changes_state; /* it changes what later samples mean */
};

/* NULL for a type that we do not know. */
const struct record_type *record_type_of(u32 type);
/* The type of that name, in either case and with or without PERF_RECORD_, or 0. */
u32 record_type_named(const char *name);

extern const struct record_type kernel_record_types[PERFSIFT_CALLCHAIN_DEFERRED + 1];
extern const struct record_type tool_record_types[PERFSIFT_SCHEDSTAT_DOMAIN + 1 - FIRST_TOOL_RECORD];
extern const struct schema file_id_schema, blob_schema;

/* The body of a BUILD_ID record, which is also an entry of the feature section. */
struct perfsift_file_id take_file_id(struct cursor *in, u16 misc, struct arena *arena);
struct perfsift_build_id build_id_of(const u8 *bytes, size_t size);
