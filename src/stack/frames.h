/* Each function that was hit, named once and given a small number. Shared by all workers. */
#pragma once

#include "base/intern.h"
#include "base/map.h"
#include "binary/binary.h"
#include "stack/calls.h"

#include <linux/perf_event.h>

struct frame {
	const struct binary *binary; /* NULL if nothing was mapped at the address */
	struct symbol symbol;
	/* The symbol's name; for a function that has none, "libfoo.so+0x1a40"; else "[unknown]". Equal ones are one
	 * pointer. */
	const char *label;
	u32 label_size;
	u8 mode; /* a PERF_RECORD_MISC_ mode */
	u8 cut; /* an `enum cut`, if the frame only marks where a stack stops short */
	bool is_state; /* it stands for time that a thread spent off its CPU */
	/* These are set only in frames from stack/sources.h. */
	u32 caller; /* the frame that it was inlined in; else 0 */
	u32 line;
	const char *file; /* equal ones are one pointer */
};

enum { FRAME_CHUNK_BITS = 12, FRAME_CHUNKS = 1 << 16 };

#define UNKNOWN_LABEL "[unknown]"

struct frames {
	struct frame **chunks; /* so that a frame can be read while others are added */
	pthread_mutex_t mutex;
	u32 count;
	MAP(u32) ids;
	struct interner refinements;
	u32_vector refined_ids; /* in the order of `refinements` */
	struct interner labels;
};

void frames_init(struct frames *frames);
void frames_free(struct frames *frames);
u32 frame_id_of(struct frames *frames, struct binary *binary, struct symbol symbol);
/* Frame `base` at a line; or with `inlined`, the function of that name inlined in it. `file` may be NULL. */
u32 refined_frame_id(struct frames *frames, u32 base, const char *inlined, const char *file, u32 line);

/* The frame that is like `model`, whose strings need not last. */
u32 frame_id_like(struct frames *frames, struct frame model);

/* The first frames stand for addresses where nothing was mapped, one for each mode; then come the cuts. */
static inline u32 unmapped_frame_id(unsigned mode)
{
	return mode;
}

static inline const struct frame *frame_at(const struct frames *frames, u32 id)
{
	return &frames->chunks[id >> FRAME_CHUNK_BITS][id % BIT(FRAME_CHUNK_BITS)];
}

static inline bool frame_has_name(const struct frame *frame)
{
	return frame->symbol.kind > SYMBOL_UNNAMED;
}

/* For a frame that has no name. */
const char *why_unknown(const struct frame *frame);
/* The name of the frame's binary as reports show it. */
const char *frame_binary_name(const struct frame *frame);
/* "??" if it is not known. */
const char *frame_file(const struct frame *frame, bool is_whole_path);
/* For where the binary is not shown beside it: the label, or "[libfoo.so]" in place of "[unknown]". */
void put_frame_title(struct buffer *out, const struct frame *frame);
