#include "stack/frames.h"

#include "base/text.h"
#include "format/abi.h"

static const char *const cut_labels[CUT_COUNT] = {
	[CUT_SMALL_DUMP] = "[truncated: stack dump too small]",
	[CUT_NO_RULES] = "[truncated: no unwind rules]",
	[CUT_NO_BINARY] = "[truncated: missing binary]",
	[CUT_UNREADABLE] = "[truncated: unreadable stack]",
	[CUT_ARCHITECTURE] = "[truncated: unsupported architecture]",
	[CUT_FULL_LBR] = "[truncated: LBR is full]",
};

static u32 add_frame(struct frames *frames, struct frame frame, const char *label)
{
	u32 id = frames->count++;
	struct frame **chunk = &frames->chunks[id >> FRAME_CHUNK_BITS];
	if (!*chunk)
		*chunk = NEW_ARRAY(struct frame, BIT(FRAME_CHUNK_BITS));
	frame.label = intern_string(&frames->labels, label);
	frame.label_size = strlen(label);
	(*chunk)[id % BIT(FRAME_CHUNK_BITS)] = frame;
	return id;
}

void frames_init(struct frames *frames)
{
	frames->chunks = NEW_ARRAY(struct frame *, FRAME_CHUNKS);
	for (unsigned mode = 0; mode <= PERF_RECORD_MISC_CPUMODE_MASK; mode++)
		add_frame(frames, (struct frame){ .mode = mode }, UNKNOWN_LABEL);
	for (int cut = CUT_NONE + 1; cut < CUT_COUNT; cut++)
		add_frame(frames,
			  (struct frame){ .symbol.kind = SYMBOL_UNNAMED, .mode = PERF_RECORD_MISC_USER, .cut = cut },
			  cut_labels[cut]);
}

void frames_free(struct frames *frames)
{
	for (size_t i = 0; frames->chunks && i < FRAME_CHUNKS && frames->chunks[i]; i++)
		free(frames->chunks[i]);
	free(frames->chunks);
	map_free(&frames->ids);
	interner_free(&frames->refinements);
	vector_free(&frames->refined_ids);
	interner_free(&frames->labels);
}

/* Distinct for each frame that has a binary. */
static u64 frame_key(const struct binary *binary, struct symbol symbol)
{
	return (u64)binary->id << 35 | (u64)symbol.kind << 32 | (symbol.kind >= SYMBOL_UNNAMED ? symbol.index : 0);
}

static u32 known_id(struct frames *frames, u64 key)
{
	LOCK_SCOPE(&frames->mutex);
	const u32 *id = map_find(&frames->ids, key);
	return id ? *id : 0;
}

u32 frame_id_of(struct frames *frames, struct binary *binary, struct symbol symbol)
{
	u64 key = frame_key(binary, symbol);
	u32 known = known_id(frames, key);
	if (known)
		return known;
	/* Demangling is slow, so it is done outside the lock, and now and then twice. */
	AUTO(buffer_free) struct buffer label = { 0 };
	if (symbol.kind >= SYMBOL_UNNAMED)
		put_symbol_name(&label, binary, symbol);
	else
		put_string(&label, UNKNOWN_LABEL);
	u8 mode = binary->kind->is_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
	LOCK_SCOPE(&frames->mutex);
	u32 *id = map_at(&frames->ids, key);
	if (!*id)
		*id = add_frame(frames, (struct frame){ binary, symbol, .mode = mode }, buffer_string(&label));
	return *id;
}

u32 frame_id_like(struct frames *frames, struct frame model)
{
	LOCK_SCOPE(&frames->mutex);
	model.label = intern_string(&frames->labels, model.label);
	model.file = model.file ? intern_string(&frames->labels, model.file) : NULL;
	u64 key[] = { (uintptr_t)model.binary,
		      (uintptr_t)model.label,
		      (uintptr_t)model.file,
		      model.symbol.start,
		      (u64)model.caller << 32 | model.line,
		      model.symbol.kind << 8 | model.mode };
	u32 index = intern(&frames->refinements, key, sizeof(key));
	if (index == frames->refined_ids.count)
		vector_push(&frames->refined_ids, add_frame(frames, model, model.label));
	return frames->refined_ids.items[index];
}

u32 refined_frame_id(struct frames *frames, u32 base, const char *inlined, const char *file, u32 line)
{
	struct frame frame = *frame_at(frames, base);
	frame.file = file;
	frame.line = line;
	if (inlined) {
		frame.label = inlined;
		frame.caller = base;
	}
	return frame_id_like(frames, frame);
}

const char *why_unknown(const struct frame *frame)
{
	if (frame->cut)
		return "it only marks where the stack stops short";
	if (!frame->binary)
		return is_guest_mode(frame->mode) ? "it is in a guest" : "nothing was mapped there";
	if (frame->binary->problem)
		return frame->binary->explanation;
	return frame->symbol.kind == SYMBOL_DISPUTED ? "the JIT map has more than one function there" :
						       "no symbol covers it";
}

const char *frame_binary_name(const struct frame *frame)
{
	if (frame->binary)
		return frame->binary->name;
	if (is_guest_mode(frame->mode))
		return frame->mode == PERF_RECORD_MISC_GUEST_KERNEL ? "[guest.kernel]" : "[guest]";
	return frame->is_state ? "[scheduler]" : UNKNOWN_LABEL;
}

const char *frame_file(const struct frame *frame, bool is_whole_path)
{
	if (!frame->file)
		return "??";
	return is_whole_path ? frame->file : base_name(frame->file);
}

void put_frame_title(struct buffer *out, const struct frame *frame)
{
	const char *binary = frame_binary_name(frame);
	if (frame->symbol.kind >= SYMBOL_UNNAMED || frame->caller)
		put_bytes(out, frame->label, frame->label_size);
	else
		put_format(out, binary[0] == '[' ? "%s" : "[%s]", binary);
}
