/* Instructions as text, for people. */
#pragma once

#include "base/buffer.h"
#include "binary/binary.h"
#include "binary/instruction.h"

#include <perfsift/metadata.h>

enum instruction_set { SET_OTHER, SET_X86_32, SET_X86_64, SET_ARM64 };

enum instruction_set instruction_set_of(const struct binary *binary);

/* Starts zeroed but for the first. */
struct disassembler {
	enum instruction_set set;
	struct capstone *capstone;
};

/* What cannot be decoded is "(bad)", and has the size of the smallest instruction. */
struct instruction put_assembly(struct buffer *out, struct disassembler *disassembler, perfsift_bytes code,
				u64 address);
void disassembler_free(struct disassembler *disassembler);
