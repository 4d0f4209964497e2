#include "binary/instruction.h"

#include <Zydis/Zydis.h>
#include <perfsift/record.h>

static struct instruction branch(enum step_kind kind, unsigned flags)
{
	return (struct instruction){ .kind = kind, .flags = PERFSIFT_BRANCH | flags };
}

static struct instruction classify(const ZydisDecodedInstruction *decoded)
{
	bool is_direct = decoded->raw.imm[0].is_relative;
	/* Far ones have their segment in the instruction, or an odd operation in ModRM, or these opcodes. */
	bool is_far =
		decoded->opcode == 0xff ? decoded->raw.modrm.reg & 1 : !is_direct && (decoded->opcode | 1) != 0xc3;
	switch (decoded->mnemonic) {
	case ZYDIS_MNEMONIC_CALL:
		return branch(is_far ? STEP_FAR : is_direct ? STEP_CALL : STEP_INDIRECT_CALL, PERFSIFT_CALL);
	case ZYDIS_MNEMONIC_JMP:
		return branch(is_far ? STEP_FAR : is_direct ? STEP_JUMP : STEP_INDIRECT_JUMP, 0);
	case ZYDIS_MNEMONIC_RET:
		return branch(is_far ? STEP_FAR : STEP_RETURN, PERFSIFT_RETURN);
	case ZYDIS_MNEMONIC_SYSCALL:
	case ZYDIS_MNEMONIC_SYSENTER:
		return branch(STEP_FAR, PERFSIFT_CALL | PERFSIFT_SYSCALL);
	case ZYDIS_MNEMONIC_SYSRET:
	case ZYDIS_MNEMONIC_SYSEXIT:
		return branch(STEP_FAR, PERFSIFT_RETURN | PERFSIFT_SYSCALL);
	case ZYDIS_MNEMONIC_INT:
	case ZYDIS_MNEMONIC_INT3:
	case ZYDIS_MNEMONIC_INTO:
		return branch(STEP_FAR, PERFSIFT_CALL | PERFSIFT_INTERRUPT);
	case ZYDIS_MNEMONIC_IRET:
	case ZYDIS_MNEMONIC_IRETD:
	case ZYDIS_MNEMONIC_IRETQ:
		return branch(STEP_FAR, PERFSIFT_RETURN | PERFSIFT_INTERRUPT);
	case ZYDIS_MNEMONIC_VMLAUNCH:
	case ZYDIS_MNEMONIC_VMRESUME:
		return branch(STEP_FAR, PERFSIFT_CALL | PERFSIFT_VM_ENTRY);
	case ZYDIS_MNEMONIC_XBEGIN:
		return (struct instruction){ 0 };
	default:
		return is_direct ? branch(STEP_CONDITIONAL, PERFSIFT_CONDITIONAL) : (struct instruction){ 0 };
	}
}

struct instruction decode_x86(const u8 *code, size_t size, unsigned bits)
{
	ZydisDecoder decoder;
	ZydisDecodedInstruction decoded;
	if (bits == 64)
		ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	else
		ZydisDecoderInit(&decoder, bits == 32 ? ZYDIS_MACHINE_MODE_LEGACY_32 : ZYDIS_MACHINE_MODE_LEGACY_16,
				 ZYDIS_STACK_WIDTH_32);
	ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
	if (!size || ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, code, size, &decoded)))
		return (struct instruction){ .kind = STEP_INVALID };
	struct instruction instruction = classify(&decoded);
	instruction.size = decoded.length;
	instruction.distance = decoded.raw.imm[0].is_relative ? (i32)decoded.raw.imm[0].value.s : 0;

	bool has_no_base = decoded.raw.modrm.mod == 0 && decoded.raw.disp.size == 32;
	if (has_no_base && decoded.raw.modrm.rm == 5 && decoded.mnemonic == ZYDIS_MNEMONIC_LEA)
		instruction.table = TABLE_OF_DISTANCES;
	else if (has_no_base && decoded.raw.modrm.rm == 4 && decoded.raw.sib.scale == 3)
		instruction.table = TABLE_OF_ADDRESSES;
	instruction.table_place = (i32)decoded.raw.disp.value;
	return instruction;
}

/* The size of a ModRM byte and what follows it. */
static int operand_size(u8 modrm, u8 next)
{
	unsigned mode = modrm >> 6, base = modrm & 7;
	if (mode == 3)
		return 1;
	bool has_index = base == 4;
	base = has_index ? next & 7 : base;
	return 1 + has_index + (mode == 1 ? 1 : mode == 2 || base == 5 ? 4 : 0);
}

bool ends_with_x86_call(const u8 *end)
{
	/* An indirect call is ff, then an operand whose middle field is 2. */
	for (int size = 2; size <= 7; size++)
		if (end[-size] == 0xff && bit_field(end[1 - size], 3, 3) == 2 &&
		    1 + operand_size(end[1 - size], size > 2 ? end[2 - size] : 0) == size)
			return true;
	return end[-5] == 0xe8;
}
