#include "analysis/annotation.h"

#include "base/sort.h"
#include "base/text.h"
#include "binary/assembly.h"
#include "binary/image.h"

#define LARGEST_FUNCTION MIB(16)

struct annotator {
	struct annotation *annotation;
	struct binary *binary;
	u64 start;
	struct disassembler disassembler;
	struct source_chain source;
	struct buffer text;
};

struct candidate {
	const struct frame *frame;
	u32 id;
	u64 period;
};

static int compare_candidates(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;
	if (a->period != b->period)
		return COMPARE(b->period, a->period);
	return a->frame->binary != b->frame->binary ? COMPARE(a->frame->binary->hash, b->frame->binary->hash) :
						      COMPARE(a->frame->symbol.start, b->frame->symbol.start);
}

void find_functions_labelled(const struct profile *profile, size_t event, const char *label, u32_vector *frames)
{
	AUTO_VECTOR(struct candidate) found = { 0 };
	MAP(u64) periods = { 0 };
	FOR_EACH_SLOT (slot, &profile->events.items[event].places) {
		const struct frame *frame = frame_at(profile->frames, slot->key >> 32);
		if (frame->symbol.kind >= SYMBOL_UNNAMED && equal(frame->label, label))
			*map_at(&periods, slot->key >> 32) += slot->value.period;
	}
	FOR_EACH_SLOT (slot, &periods)
		vector_push(&found, (struct candidate){ frame_at(profile->frames, slot->key), slot->key, slot->value });
	map_free(&periods);
	vector_sort(&found, compare_candidates);
	FOR_EACH (candidate, &found)
		vector_push(frames, candidate->id);
}

static struct annotated place_at(struct annotator *annotator, u64 offset)
{
	struct probe probe = probe_at(offset);
	struct image *image = binary_image_at(annotator->binary, &probe);
	struct annotated place = { image ? probe.address : offset };
	annotator->source.frames.count = 0;
	arena_recycle(&annotator->source.strings);
	if (image)
		image_find_source(image, &probe, WITH_LINES, &annotator->source);
	const struct source_frame *innermost = annotator->source.frames.items;
	if (annotator->source.frames.count && innermost->file) {
		place.file = intern_string(&annotator->annotation->texts, innermost->file);
		place.line = innermost->line;
	}
	return place;
}

/* Returns its size; 0 if there is no code. */
static unsigned add_instruction(struct annotator *annotator, u64 offset)
{
	perfsift_bytes code =
		annotator->disassembler.set ? binary_code_at(annotator->binary, offset) : (perfsift_bytes){ 0 };
	if (!code.count)
		return 0;
	struct annotated place = place_at(annotator, offset);
	struct buffer *text = &annotator->text;
	text->size = 0;
	struct instruction instruction = put_assembly(text, &annotator->disassembler, code, place.address);
	bool is_direct =
		instruction.kind == STEP_CALL || instruction.kind == STEP_JUMP || instruction.kind == STEP_CONDITIONAL;
	struct probe target = probe_at(offset + instruction.size + instruction.distance);
	struct symbol symbol = is_direct ? binary_find(annotator->binary, &target) : (struct symbol){ 0 };
	if (symbol.kind >= SYMBOL_UNNAMED && symbol.start != annotator->start) {
		put_string(text, " <");
		put_symbol_name(text, annotator->binary, symbol);
		put_char(text, '>');
	}
	place.assembly = intern_string(&annotator->annotation->texts, buffer_string(text));
	vector_push(&annotator->annotation->instructions, place);
	return instruction.size;
}

static bool is_inside(struct annotator *annotator, u64 offset)
{
	struct probe probe = probe_at(offset);
	struct symbol symbol = binary_find(annotator->binary, &probe);
	return symbol.kind >= SYMBOL_UNNAMED && symbol.start == annotator->start &&
	       offset - symbol.start < LARGEST_FUNCTION;
}

/* Where there is no code, only the places that were sampled are listed. */
static void list_instructions(struct annotator *annotator, const place_map *places, u32 frame)
{
	struct annotation *annotation = annotator->annotation;
	AUTO_VECTOR(struct keyed) sampled = { 0 };
	FOR_EACH_SLOT (slot, places)
		if (slot->key >> 32 == frame)
			vector_push(&sampled,
				    (struct keyed){ annotator->start + (u32)slot->key, slot - places->slots });
	sort_keyed(sampled.items, sampled.count);
	u64 offset = annotator->start;
	unsigned size = 1;
	FOR_EACH (place, &sampled) {
		while (size && offset <= place->key && offset - annotator->start < LARGEST_FUNCTION)
			offset += size = add_instruction(annotator, offset);
		if (offset <= place->key)
			vector_push(&annotation->instructions, place_at(annotator, place->key));
		weight_add(&vector_last(&annotation->instructions)->weight, places->slots[place->value].value);
		weight_add(&annotation->total, places->slots[place->value].value);
	}
	while (size && is_inside(annotator, offset))
		offset += size = add_instruction(annotator, offset);
}

static int compare_lines(const void *left, const void *right)
{
	const struct annotated *a = left, *b = right;
	return a->weight.period != b->weight.period ? COMPARE(b->weight.period, a->weight.period) :
						      COMPARE(a->address, b->address);
}

static void add_up_lines(struct annotation *annotation)
{
	AUTO(interner_free) struct interner known = { 0 };
	FOR_EACH (instruction, &annotation->instructions) {
		if (!instruction->weight.samples)
			continue;
		u32 index = intern(&known, (u64[]){ (uintptr_t)instruction->file, instruction->line }, 2 * sizeof(u64));
		if (index == annotation->lines.count)
			vector_push(&annotation->lines, *instruction);
		else
			weight_add(&annotation->lines.items[index].weight, instruction->weight);
	}
	vector_sort(&annotation->lines, compare_lines);
}

void annotate(const struct profile *profile, size_t event, u32 frame, struct annotation *annotation)
{
	annotation->frame = frame_at(profile->frames, frame);
	struct binary *binary = (struct binary *)annotation->frame->binary;
	struct annotator annotator = {
		annotation, binary, annotation->frame->symbol.start, { instruction_set_of(binary) }
	};
	list_instructions(&annotator, &profile->events.items[event].places, frame);
	add_up_lines(annotation);
	disassembler_free(&annotator.disassembler);
	vector_free(&annotator.source.frames);
	arena_free(&annotator.source.strings);
	buffer_free(&annotator.text);
}

void annotation_free(struct annotation *annotation)
{
	vector_free(&annotation->instructions);
	vector_free(&annotation->lines);
	interner_free(&annotation->texts);
}
