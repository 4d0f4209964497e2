/* The brstack, brstacksym and brstackoff fields. */
#include "base/text.h"
#include "output/script/printer.h"

static void put_end(struct printer *printer, u64 address)
{
	if (shows(printer, F_BRSTACK) && !shows(printer, F_DSO)) {
		put_string(&printer->out, "0x");
		put_hex(&printer->out, address);
		return;
	}
	struct place place = place_of_any(printer, address);
	if (!shows(printer, F_BRSTACK) && shows(printer, F_BRSTACKSYM)) {
		put_symbol(printer, &place, true);
	} else {
		put_string(&printer->out, "0x");
		put_hex(&printer->out,
			address - (!shows(printer, F_BRSTACK) && place.mapping ? place.mapping->bias : 0));
	}
	put_binary(printer, &place);
}

static const char *type_name(u64 flags)
{
	static const char *const types[] = { "",	 "COND", "UNCOND",  "IND",    "CALL",
					     "IND_CALL", "RET",	 "SYSCALL", "SYSRET", "COND_CALL",
					     "COND_RET", "ERET", "IRQ",	    "SERROR", "NO_TX" };
	static const char *const extended[] = { "FAULT_ALGN", "FAULT_DATA", "FAULT_INST", "ARCH_1",
						"ARCH_2",     "ARCH_3",	    "ARCH_4",	  "ARCH_5" };
	const char *name = NAME_AT(types, bit_field(flags, 20, 4));
	name = name ? name : NAME_AT(extended, bit_field(flags, 26, 4));
	return name ? name : "";
}

static void put_flags(struct buffer *out, u64 flags)
{
	static const char *const speculation[] = { "-", "SPEC_WRONG_PATH", "NON_SPEC_CORRECT_PATH",
						   "SPEC_CORRECT_PATH" };
	put_bytes(out, (char[]){ '/', "-MPP"[flags & 3], '/', flags & 4 ? 'X' : '-', '/', flags & 8 ? 'A' : '-', '/' },
		  7);
	put_decimal(out, bit_field(flags, 4, 16));
	put_char(out, '/');
	put_string(out, type_name(flags));
	put_char(out, '/');
	put_string(out, speculation[bit_field(flags, 24, 2)]);
	put_char(out, ' ');
}

void put_branch_stack(struct printer *printer)
{
	FOR_EACH (branch, &printer->worker->record->sample.branches) {
		if (shows(printer, F_BRSTACK) || !shows(printer, F_BRSTACKSYM))
			put_char(&printer->out, ' ');
		put_end(printer, branch->from);
		put_char(&printer->out, '/');
		put_end(printer, branch->to);
		put_flags(&printer->out, branch->flags);
	}
}
