#include "output/annotation_text.h"

#include "base/text.h"
#include "output/escape.h"
#include "output/report_output.h"

#include <sys/stat.h>

struct source_file {
	struct file_content content;
	u64_vector line_starts;
};

struct printer {
	struct annotation_text *result;
	struct annotation annotation;
	MAP(struct source_file) files; /* by the pointer to their names */
};

/* A source that is newer than the binary may have other text on each line, so it is not shown. */
static const struct source_file *source_named(struct printer *printer, const char *path)
{
	struct source_file *file = map_at(&printer->files, (uintptr_t)path);
	if (file->line_starts.count)
		return file;
	const char *origin = printer->annotation.frame->binary->origin;
	struct stat source, binary;
	vector_push(&file->line_starts, 0);
	if (!origin || stat(origin, &binary) != 0 || stat(path, &source) != 0 || !S_ISREG(source.st_mode) ||
	    source.st_mtime > binary.st_mtime || !file_load(path, &file->content))
		return file;
	for (size_t i = 0; i < file->content.size; i++)
		if (file->content.bytes[i] == '\n' || i + 1 == file->content.size)
			vector_push(&file->line_starts, i + 1);
	return file;
}

static void put_line(struct printer *printer, const struct annotated *place)
{
	struct buffer *out = &printer->result->text;
	put_printable(out, place->file ? base_name(place->file) : "??");
	put_format(out, ":%u", place->line);
	const struct source_file *file = place->file ? source_named(printer, place->file) : NULL;
	if (file && place->line && place->line < file->line_starts.count) {
		const u8 *at = file->content.bytes + file->line_starts.items[place->line - 1],
			 *end = file->content.bytes + file->line_starts.items[place->line];
		while (at < end && (*at == ' ' || *at == '\t'))
			at++;
		put_string(out, "  ");
		for (; at < end && *at != '\n' && *at != '\r'; at++)
			put_printable_bytes(out, *at == '\t' ? " " : (const char *)at, 1);
	}
	put_char(out, '\n');
}

static void put_cost(struct printer *printer, struct weight weight)
{
	struct buffer *out = &printer->result->text;
	if (!weight.samples) {
		put_repeated(out, ' ', 18);
		return;
	}
	*map_at(&printer->result->shares, out->size) = percent_of(weight.period, printer->annotation.total.period);
	put_percent(out, weight.period, printer->annotation.total.period, 8);
	put_decimal_padded(out, weight.samples, 8, ' ');
	put_string(out, "  ");
}

static void put_annotation(struct printer *printer, const char *event)
{
	const struct annotation *annotation = &printer->annotation;
	struct buffer *out = &printer->result->text;
	AUTO_FREE char *heading = format_string("# %s in %s: %" PRIu64 " samples of %s", annotation->frame->label,
						frame_binary_name(annotation->frame), annotation->total.samples, event);
	put_printable(out, heading);
	put_string(out, "\n#\n# By line\n");
	FOR_EACH (line, &annotation->lines) {
		put_cost(printer, line->weight);
		put_line(printer, line);
	}
	put_string(out, "#\n# By instruction\n");
	FOR_EACH (place, &annotation->instructions) {
		if (place->file && (place == annotation->instructions.items || place[-1].file != place->file ||
				    place[-1].line != place->line)) {
			put_cost(printer, (struct weight){ 0 });
			put_line(printer, place);
		}
		put_cost(printer, place->weight);
		put_hex_padded(out, place->address, 10, ' ');
		put_string(out, ":  ");
		put_printable(out, place->assembly ? place->assembly : "(its code cannot be shown)");
		put_char(out, '\n');
	}
}

static void printer_free(struct printer *printer)
{
	FOR_EACH_SLOT (slot, &printer->files) {
		file_unload(&slot->value.content);
		vector_free(&slot->value.line_starts);
	}
	map_free(&printer->files);
	annotation_free(&printer->annotation);
}

bool put_annotations(struct annotation_text *out, const struct profile *profile, size_t event, const char *label,
		     const char *dso)
{
	AUTO_FREE u32_vector frames = { 0 };
	size_t count = 0;
	find_functions_labelled(profile, event, label, &frames);
	FOR_EACH (frame, &frames) {
		if (dso && !equal(dso, frame_binary_name(frame_at(profile->frames, *frame))))
			continue;
		AUTO(printer_free) struct printer printer = { out };
		annotate(profile, event, *frame, &printer.annotation);
		put_string(&out->text, count++ ? "\n" : "");
		put_annotation(&printer, profile->events.items[event].event->name);
	}
	return count;
}

void annotation_text_free(struct annotation_text *text)
{
	buffer_free(&text->text);
	map_free(&text->shares);
}
