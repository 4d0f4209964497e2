#include "binary/assembly.h"
#include "base/text.h"
#include "binary/image.h"

#include <Zydis/Zydis.h>
#include <capstone/capstone.h>
#include <dlfcn.h>

/* Its tables take longer to load than a small report takes in all, so it is opened only for arm64 code. */
struct capstone {
	csh handle;
	__typeof__(cs_disasm) *disassemble;
	__typeof__(cs_free) *free;
	__typeof__(cs_close) *close;
};

static struct capstone *open_capstone(void)
{
	struct capstone *capstone = NEW(struct capstone);
	AUTO_FREE char *name = format_string("libcapstone.so.%d", CS_API_MAJOR);
	void *library = dlopen(name, RTLD_LAZY | RTLD_NODELETE);
	if (library && ((__typeof__(cs_open) *)dlsym(library, "cs_open"))(CS_ARCH_ARM64, CS_MODE_ARM,
									  &capstone->handle) == CS_ERR_OK)
		*capstone = (struct capstone){ capstone->handle, dlsym(library, "cs_disasm"), dlsym(library, "cs_free"),
					       dlsym(library, "cs_close") };
	return capstone;
}

static struct instruction put_arm64(struct buffer *out, struct disassembler *disassembler, perfsift_bytes code,
				    u64 address)
{
	struct capstone *capstone = disassembler->capstone =
		disassembler->capstone ? disassembler->capstone : open_capstone();
	cs_insn *found;
	if (capstone->disassemble &&
	    capstone->disassemble(capstone->handle, code.items, MIN(code.count, 4), address, 1, &found)) {
		put_format(out, "%s%s%s", found->mnemonic, *found->op_str ? " " : "", found->op_str);
		capstone->free(found, 1);
	} else {
		put_string(out, capstone->disassemble ? "(bad)" : "(libcapstone is not installed)");
	}
	struct instruction instruction = decode_arm64(code.items, code.count);
	instruction.size = 4;
	return instruction;
}

static void reformat(ZydisDisassembledInstruction *found)
{
	ZydisFormatter formatter;
	ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_ATT);
	ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, false);
	ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_PADDING_DISABLED);
	ZydisFormatterFormatInstruction(&formatter, &found->info, found->operands, found->info.operand_count_visible,
					found->text, sizeof(found->text), found->runtime_address, NULL);
}

static struct instruction put_x86(struct buffer *out, unsigned bits, perfsift_bytes code, u64 address)
{
	ZydisDisassembledInstruction found;
	bool is_valid =
		ZYAN_SUCCESS(ZydisDisassembleATT(bits == 64 ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
						 address, code.items, code.count, &found));
	if (is_valid)
		reformat(&found);
	put_string(out, is_valid ? found.text : "(bad)");
	struct instruction instruction = decode_x86(code.items, code.count, bits);
	instruction.size = is_valid ? found.info.length : 1;
	return instruction;
}

struct instruction put_assembly(struct buffer *out, struct disassembler *disassembler, perfsift_bytes code, u64 address)
{
	return disassembler->set == SET_ARM64 ? put_arm64(out, disassembler, code, address) :
						put_x86(out, disassembler->set == SET_X86_32 ? 32 : 64, code, address);
}

void disassembler_free(struct disassembler *disassembler)
{
	if (disassembler->capstone && disassembler->capstone->close)
		disassembler->capstone->close(&disassembler->capstone->handle);
	free(disassembler->capstone);
}

enum instruction_set instruction_set_of(const struct binary *binary)
{
	static const char *const names[] = { "", "i686", "x86_64", "aarch64" };
	const char *arch = binary->catalog->recording->metadata.arch;
	unsigned machine = binary->image ? binary->image->file->header.e_machine : EM_NONE;
	if (!machine)
		return arch ? MAX(NAME_INDEX(names, arch), SET_OTHER) : SET_OTHER;
	return machine == EM_X86_64  ? SET_X86_64 :
	       machine == EM_386     ? SET_X86_32 :
	       machine == EM_AARCH64 ? SET_ARM64 :
				       SET_OTHER;
}
