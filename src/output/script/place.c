/* Addresses, with their symbols and binaries. */
#include "output/escape.h"
#include "output/script/printer.h"

/* Pieces of text are copied in steps of this size, which is faster than to the byte, so they have room after them. */
enum { STEP = 32 };

static const char *keep_printable(struct printer *printer, const char *before, const char *text, const char *after,
				  u32 *size)
{
	AUTO(buffer_free) struct buffer printable = { 0 };
	put_string(&printable, before);
	put_printable(&printable, text);
	put_string(&printable, after);
	*size = printable.size;
	put_repeated(&printable, 0, STEP);
	return arena_copy(&printer->arena, printable.bytes, printable.size);
}

static __attribute__((noinline)) void prepare_frame_text(struct printer *printer, u32 id)
{
	vector_extend_to(&printer->frames, (size_t)id + 1);
	const struct frame *frame = frame_at(&printer->worker->session->frames, id);
	struct frame_text *text = &printer->frames.items[id];
	text->has_name = frame_has_name(frame);
	text->start = frame->symbol.start;
	text->name = keep_printable(printer, "",
				    text->has_name || frame->cut || frame->caller ? frame->label : UNKNOWN_LABEL, "",
				    &text->name_size);
	text->binary =
		keep_printable(printer, " (", frame->binary ? frame->binary->long_name : frame_binary_name(frame), ")",
			       &text->binary_size);
}

ALWAYS_INLINE void put_kept(struct buffer *out, const char *text, size_t size)
{
	char *to = buffer_room(out, size + STEP);
	for (size_t done = 0; done < size; done += STEP)
		memcpy(to + done, text + done, STEP);
	out->size += size;
}

static struct place place_at(struct printer *printer, const struct window *window, u64 address, u32 id)
{
	if (unlikely(id >= printer->frames.count || !printer->frames.items[id].name))
		prepare_frame_text(printer, id);
	return (struct place){ address, window ? window->mapping : NULL, &printer->frames.items[id] };
}

struct place place_of(struct printer *printer, struct call call)
{
	struct worker *worker = printer->worker;
	const struct window *window = window_of(&worker->resolver, worker->view, call);
	return place_at(printer, window, call.address, frame_in(&worker->resolver, window, call));
}

struct place place_of_any(struct printer *printer, u64 address)
{
	return place_of(printer,
			call_at_any(printer->worker->view, cpu_mode_of(printer->worker->record->misc), address));
}

void put_symbol(struct printer *printer, const struct place *place, bool with_offset)
{
	put_kept(&printer->out, place->text->name, place->text->name_size);
	if (with_offset && place->text->has_name) {
		put_string(&printer->out, "+0x");
		put_hex(&printer->out, place->address - place->mapping->bias - place->text->start);
	}
}

static bool has_offsets(const struct binary *binary)
{
	return binary->kind->is_file || binary->kind == &memory_kind;
}

void put_binary(struct printer *printer, const struct place *place)
{
	struct buffer *out = &printer->out;
	if (!shows(printer, F_DSO))
		return;
	put_kept(out, place->text->binary, place->text->binary_size);
	if (unlikely(shows(printer, F_DSOFF)) && place->mapping && has_offsets(place->mapping->binary)) {
		out->size--;
		put_string(out, "+0x");
		put_hex(out, place->address - place->mapping->bias);
		put_char(out, ')');
	}
}

void put_place(struct printer *printer, const struct place *place)
{
	if (shows(printer, F_SYM)) {
		put_char(&printer->out, ' ');
		put_symbol(printer, place, shows(printer, F_SYMOFF));
	}
	put_binary(printer, place);
}

static void put_source_line(struct printer *printer, const struct place *place, const struct frame *frame)
{
	struct buffer *out = &printer->out;
	if (!place->mapping)
		return;
	put_string(out, "\n  ");
	put_printable(out,
		      frame->file ? frame_file(frame, printer->options->has_full_paths) : frame_binary_name(frame));
	put_char(out, frame->file ? ':' : '[');
	(frame->file ? put_decimal : put_hex)(out, frame->file ? frame->line : place->address - place->mapping->bias);
	if (!frame->file)
		put_char(out, ']');
}

void put_detailed_call(struct printer *printer, char indent, struct call call, u32 id)
{
	struct worker *worker = printer->worker;
	const struct window *window = window_of(&worker->resolver, worker->view, call);
	for (;;) {
		const struct frame *frame = frame_at(&worker->session->frames, id);
		struct place place = place_at(printer, window, call.address, id);
		put_char(&printer->out, indent);
		put_hex_padded(&printer->out, call.address, 16, ' ');
		if (shows(printer, F_SYM)) {
			put_char(&printer->out, ' ');
			put_symbol(printer, &place, shows(printer, F_SYMOFF));
		}
		if (!frame->caller)
			put_binary(printer, &place);
		if (shows(printer, F_SRCLINE))
			put_source_line(printer, &place, frame);
		if (!(id = frame->caller))
			return;
		put_string(&printer->out, " (inlined)\n");
	}
}
