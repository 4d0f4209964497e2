#include "binary/demangle.h"

#include "base/text.h"

#include <ctype.h>
#include <libiberty/demangle.h>
#include <setjmp.h>

/* The demangler's stack grows with the name, and a short name can stand for an enormous one. */
#define LONGEST_MANGLED KIB(16)
#define LONGEST_DEMANGLED KIB(256)

struct collector {
	struct buffer *out;
	size_t start;
	jmp_buf too_long;
};

static void collect(const char *text, size_t size, void *context)
{
	struct collector *collector = context;
	put_bytes(collector->out, text, size);
	if (collector->out->size - collector->start > LONGEST_DEMANGLED)
		longjmp(collector->too_long, 1);
}

static bool put_with_libiberty(struct buffer *out, const char *name)
{
	struct collector collector = { out, out->size };
	if (!setjmp(collector.too_long)) {
		/* Rust's older names are also valid C++ ones, so Rust goes first. */
		if (rust_demangle_callback(name, DMGL_NO_OPTS, collect, &collector))
			return true;
		out->size = collector.start;
		if (cplus_demangle_v3_callback(name, DMGL_NO_RECURSE_LIMIT, collect, &collector))
			return true;
	}
	out->size = collector.start;
	return false;
}

/* camlList__map_123 is List.map_123, and $xx is a character. */
static void put_ocaml(struct buffer *out, const char *name)
{
	for (const char *c = name + strlen("caml"); *c;) {
		if (c[0] == '_' && c[1] == '_') {
			put_char(out, '.');
			c += 2;
		} else if (c[0] == '$' && isxdigit((u8)c[1]) && isxdigit((u8)c[2])) {
			put_char(out, (char)strtol((char[]){ c[1], c[2], 0 }, NULL, 16));
			c += 3;
		} else {
			put_char(out, *c++);
		}
	}
}

void put_demangled(struct buffer *out, const char *name)
{
	if (starts_with(name, "caml") && isupper((u8)name[strlen("caml")]))
		put_ocaml(out, name);
	else if (name[0] != '_' || strlen(name) > LONGEST_MANGLED || !put_with_libiberty(out, name))
		put_string(out, name);
}
