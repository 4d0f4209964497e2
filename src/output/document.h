/* Nested names and values, streamed as JSON or as text for people, so that a structure is described only once. */
#pragma once

#include "base/buffer.h"
#include "format/schema.h"

enum document_style {
	DOCUMENT_JSON, /* on one line */
	DOCUMENT_LINE, /* name=value, on one line */
	DOCUMENT_PAGE, /* a line for each member, and for each object in a list */
};

enum { DEEPEST_DOCUMENT = 16 };

/* Starts zeroed but for the first three. */
struct document {
	struct buffer *out;
	enum document_style style;
	bool shows_blobs; /* else only their sizes are shown */
	unsigned depth;
	struct nest {
		bool is_list, has_members;
		bool is_inline; /* on a page */
	} nests[DEEPEST_DOCUMENT];
};

/* `name` is NULL in a list, and for the outermost object. Ending that one ends the line. */
void begin_object(struct document *document, const char *name);
void begin_list(struct document *document, const char *name);
void end_nest(struct document *document);

/* A NULL string is null. */
void add_string(struct document *document, const char *name, const char *text);
void add_unsigned(struct document *document, const char *name, u64 value);
void add_signed(struct document *document, const char *name, i64 value);
/* In JSON a string, since few readers keep all 64 bits of a number. */
void add_hex(struct document *document, const char *name, u64 value);
void add_real(struct document *document, const char *name, double value);
void add_bool(struct document *document, const char *name, bool value);
void add_bytes(struct document *document, const char *name, perfsift_bytes bytes);
/* The members of a decoded structure. For a sample, `sample_type` says which it has. */
void add_fields(struct document *document, const struct schema *schema, const void *structure, u64 sample_type);
