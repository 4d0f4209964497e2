#include "analysis/folded_input.h"
#include "base/file.h"
#include "base/text.h"
#include "binary/lines_of_text.h"

#include <ctype.h>
#include <fcntl.h>

struct folded_reader {
	struct merger *merger;
	struct context context;
	struct frame model;
	struct interner names;
	u32_vector frames; /* in the order of those */
	u32_vector words;
};

/* Cuts the weight off the line. False if it has none, or is not text. */
static bool take_weight(struct line *line, u64 *weight)
{
	enum { MOST_DIGITS = 19 };
	const char *digits = line->end;
	while (digits > line->next && isdigit((u8)digits[-1]))
		digits--;
	if (digits == line->end || line->end - digits > MOST_DIGITS || digits - line->next < 2 ||
	    !isblank((u8)digits[-1]) || memchr(line->next, 0, digits - line->next))
		return false;
	*weight = 0;
	for (const char *digit = digits; digit < line->end; digit++)
		*weight = *weight * 10 + (*digit - '0');
	for (line->end = digits; line->end > line->next && isblank((u8)line->end[-1]);)
		line->end--;
	return line->end > line->next;
}

/* The next that is not blank, or an empty one. A line ends with CR, LF or both. */
static struct line next_line(const struct file_content *content, const char **next, size_t *number)
{
	const char *text = (const char *)content->bytes, *end = content->size ? text + content->size : text;
	if (!*number)
		*next = skip_byte_order_mark(text, content->size);
	while (*next < end) {
		const char *stop = *next, *ignored;
		while (stop < end && *stop != '\n' && *stop != '\r')
			stop++;
		struct line line = line_at(*next, stop, &ignored);
		*next = stop + (stop < end) + (end - stop > 1 && stop[0] == '\r' && stop[1] == '\n');
		++*number;
		skip_blanks(&line);
		if (line.next < line.end)
			return line;
	}
	return (struct line){ 0 };
}

bool is_folded_file(const char *path)
{
	AUTO_CLOSE int fd = open_regular(path);
	AUTO(file_unload) struct file_content content = { 0 };
	if (fd < 0 || !file_map(fd, &content) || memchr(content.bytes, 0, MIN(content.size, 16)))
		return false;
	struct line line = next_line(&content, &(const char *){ NULL }, &(size_t){ 0 });
	return take_weight(&line, &(u64){ 0 });
}

static u32 frame_named(struct folded_reader *reader, const char *name, const char *end)
{
	u32 index = intern(&reader->names, name, end - name);
	if (index == reader->frames.count) {
		reader->model.label = interned_bytes(&reader->names, index);
		vector_push(&reader->frames, frame_id_like(reader->merger->tally.profile->own_frames, reader->model));
	}
	return reader->frames.items[index];
}

static void add_line(struct folded_reader *reader, struct line line, u64 weight)
{
	struct tally *tally = &reader->merger->tally;
	u32_vector *words = &reader->words;
	words->count = 0;
	vector_extend_to(words, 2);
	for (const char *before; (before = memrchr(line.next, ';', line.end - line.next)); line.end = before)
		vector_push(words, frame_named(reader, before + 1, line.end));
	if (words->count == 2)
		vector_push(words, frame_named(reader, line.next, line.end));
	reader->context.comm = intern_copy(&tally->profile->texts, line.next, line.end - line.next);
	words->items[0] = tally_context(tally, reader->context);
	words->items[1] = words->items[2];
	tally_add(tally, (struct words){ words->items, words->count }, (struct weight){ weight, weight });
}

static struct error *prepare_reader(struct folded_reader *reader, const char *name)
{
	struct merger *merger = reader->merger;
	struct profile *profile = merger->tally.profile;
	if (merger->tally.details & (WITH_SAMPLES | OF_OFF_CPU_TIME | OF_WALL_TIME))
		return error_new("%s: folded stacks have only totals, and no times", name);
	AUTO_FREE struct recording *recording = NEW(struct recording);
	recording->name = name;
	TRY(check_labels(profile, recording));
	AUTO(labeller_free) struct labeller labeller = labeller_for(profile, recording);
	struct event_total *total = merged_event(merger, &(struct perfsift_event){ .name = "folded stacks" });
	total->has_stacks = true;
	reader->context = (struct context){ .labels = labels_of(&labeller, NULL), .event = total->event->index };
	struct binary binary = { &memory_kind, .path = "[folded]", .long_name = "[folded]", .name = "[folded]" };
	reader->model =
		(struct frame){ merged_binary(merger, &binary), { SYMBOL_NAMED }, .mode = PERF_RECORD_MISC_USER };
	*map_at(&profile->thread_names, 0) = UNKNOWN_LABEL;
	return NULL;
}

struct error *merge_folded(struct merger *merger, const char *path, struct findings *findings)
{
	const char *name = equal(path, "-") ? "standard input" : path, *next = NULL;
	AUTO(file_unload) struct file_content content = { 0 };
	AUTO_CLOSE int fd = equal(path, "-") ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0 || !file_load_descriptor(fd, &content))
		return error_from_errno(name);
	struct folded_reader reader = { merger };
	TRY(prepare_reader(&reader, name));
	size_t number = 0, good = 0, bad = 0, first_bad = 0;
	for (struct line line; (line = next_line(&content, &next, &number)).next;) {
		u64 weight;
		bool is_good = take_weight(&line, &weight);
		if (is_good && weight)
			add_line(&reader, line, weight);
		good += is_good;
		first_bad = !is_good && !bad++ ? number : first_bad;
	}
	interner_free(&reader.names);
	vector_free(&reader.frames);
	vector_free(&reader.words);
	if (!good)
		return error_new("%s: not folded stacks: no line is a stack and then a whole number", name);
	if (bad)
		add_damage(findings,
			   arena_format(&findings->arena,
					"%s: line %zu is not a stack and then a whole number; %zu such line%s left out",
					name, first_bad, bad, bad == 1 ? " was" : "s were"));
	return NULL;
}
