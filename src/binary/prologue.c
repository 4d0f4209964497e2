#include "binary/prologue.h"
#include "base/text.h"
#include "binary/image.h"

#include <fnmatch.h>

enum { MOST_INSTRUCTIONS = 48 };

/* As the disassemblers write them. Room for locals is made last, and any push after that is an argument. */
static const char *const saving[] = { "endbr*",
				      "push %?b[px]",
				      "push %r1[2-5]",
				      "push %e[sd]i",
				      "mov %?sp, %?bp",
				      "and *, %?sp",
				      "bti*",
				      "hint *",
				      "paci?sp",
				      "st[pr] [xd]*, \\[sp*\\]!",
				      "st[pr] x19*\\[sp*",
				      "st[pr] x[23][0-9]*\\[sp*",
				      "st[pr] d[891]*\\[sp*",
				      "mov x29, sp",
				      "add x29, sp*",
				      "sub sp, *" };
static const char *const making_room[] = { "sub $*, %?sp", "add $-*, %?sp", "lea *, %?sp" };

static bool matches_any(const char *const *patterns, size_t count, const char *text)
{
	for (size_t i = 0; i < count; i++)
		if (fnmatch(patterns[i], text, 0) == 0)
			return true;
	return false;
}

static bool is_inside(struct binary *binary, struct symbol function, u64 distance)
{
	struct symbol found = binary_find(binary, &(struct probe){ function.start + distance });
	return found.kind == function.kind && found.start == function.start;
}

/* Up to the last instruction before the first branch that saves a register or makes room. */
static struct prologue decode_prologue(struct binary *binary, struct symbol function, struct disassembler *disassembler)
{
	AUTO(buffer_free) struct buffer text = { 0 };
	struct prologue prologue = { PROLOGUE_UNKNOWN };
	disassembler->set = instruction_set_of(binary);
	for (u64 at = 0, count = 0; disassembler->set && count < MOST_INSTRUCTIONS && is_inside(binary, function, at);
	     count++) {
		perfsift_bytes code = binary_code_at(binary, function.start + at);
		if (!code.count)
			break;
		prologue.source = PROLOGUE_DECODED;
		text.size = 0;
		struct instruction instruction = put_assembly(&text, disassembler, code, 0);
		at += instruction.size;
		bool makes_room = matches_any(making_room, COUNT_OF(making_room), buffer_string(&text));
		if (makes_room || matches_any(saving, COUNT_OF(saving), text.bytes))
			prologue.size = at;
		if (makes_room || instruction.kind != STEP_PLAIN)
			break;
	}
	return prologue;
}

struct prologue prologue_of(struct binary *binary, struct symbol function, struct disassembler *disassembler)
{
	if (function.kind < SYMBOL_UNNAMED)
		return (struct prologue){ PROLOGUE_UNKNOWN };
	struct probe probe = probe_at(function.start);
	struct image *image = binary_image_at(binary, &probe);
	u64 end = image ? image_prologue_end(image, probe.address) : 0;
	if (end && is_inside(binary, function, end - probe.address))
		return (struct prologue){ PROLOGUE_MARKED, end - probe.address };
	return decode_prologue(binary, function, disassembler);
}
