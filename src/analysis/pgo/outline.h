/* A binary's functions and data as BOLT sees them: their bounds, and the names that it gives them. */
#pragma once

#include "analysis/pgo/target.h"
#include "binary/bolt_map.h"

struct outlined {
	u64 start;
	u64 size; /* without the padding after it, which it owns too; 0 if that is not known */
	u32 symbol; /* 0 if it has none */
	bool is_stub;
};

/* Starts zeroed but for the first. */
struct outline {
	const struct target *target;
	const struct elf_file *file; /* that has the symbols */
	const struct elf_section *table;
	VECTOR(struct keyed) symbols; /* an address, and a symbol's number */
	VECTOR(struct outlined) functions; /* by address */
	struct ranges data;
	struct interner local_names;
	u32_vector ordinals, files; /* by symbol: the N of a local's name/N, and its file's symbol */
	MAP(const char *) names; /* by address */
	struct outlined stub;
	struct bolt_map bolt_map;
	struct arena arena;
};

struct error *outline_read(struct outline *outline);
/* For a stub it is valid only until the next call. NULL if the address is in no function. */
const struct outlined *function_at(struct outline *outline, u64 address);
const char *name_of_function(struct outline *outline, const struct outlined *function);
/* Without BOLT's number; "" if it has none. */
const char *plain_name(const struct outline *outline, u32 symbol);
/* NULL if no symbol has the address. */
const char *name_of_data(struct outline *outline, u64 address, u64 *offset);
void outline_free(struct outline *outline);
