#include "base/cursor.h"
#include "binary/instruction.h"

#include <perfsift/record.h>

enum { SIZE = 4 };

/* The target is a field of the instruction, in words from its start. */
static struct instruction direct(enum step_kind kind, unsigned flags, u32 word, unsigned first, unsigned width)
{
	return (struct instruction){ SIZE, kind, PERFSIFT_BRANCH | flags,
				     (i32)extend_sign(bit_field(word, first, width), width) * SIZE - SIZE };
}

static struct instruction by_register(u32 word)
{
	/* The operation's top bit only adds pointer authentication. */
	switch (bit_field(word, 21, 3)) {
	case 0:
		return (struct instruction){ SIZE, STEP_INDIRECT_JUMP, PERFSIFT_BRANCH };
	case 1:
		return (struct instruction){ SIZE, STEP_INDIRECT_CALL, PERFSIFT_BRANCH | PERFSIFT_CALL };
	case 2:
		return (struct instruction){ SIZE, STEP_RETURN, PERFSIFT_BRANCH | PERFSIFT_RETURN };
	default:
		return (struct instruction){ SIZE, STEP_FAR, PERFSIFT_BRANCH | PERFSIFT_RETURN | PERFSIFT_INTERRUPT };
	}
}

struct instruction decode_arm64(const u8 *code, size_t size)
{
	if (size < SIZE)
		return (struct instruction){ .kind = STEP_INVALID };
	u32 word = load_u32(code, false);
	if ((word & 0x7c000000) == 0x14000000) /* b and bl */
		return direct(word >> 31 ? STEP_CALL : STEP_JUMP, word >> 31 ? PERFSIFT_CALL : 0, word, 0, 26);
	if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000) /* b.cond, cbz and cbnz */
		return direct(STEP_CONDITIONAL, PERFSIFT_CONDITIONAL, word, 5, 19);
	if ((word & 0x7e000000) == 0x36000000) /* tbz and tbnz */
		return direct(STEP_CONDITIONAL, PERFSIFT_CONDITIONAL, word, 5, 14);
	if ((word & 0xfe000000) == 0xd6000000)
		return by_register(word);
	if ((word & 0xffe0001f) == 0xd4000001) /* svc */
		return (struct instruction){ SIZE, STEP_FAR, PERFSIFT_BRANCH | PERFSIFT_CALL | PERFSIFT_SYSCALL };
	return (struct instruction){ SIZE };
}

bool ends_with_arm64_call(const u8 *end)
{
	u32 word = load_u32(end - SIZE, false);
	return (word & 0xfc000000) == 0x94000000 || (word & 0xfefff000) == 0xd63f0000; /* bl, or a form of blr */
}
