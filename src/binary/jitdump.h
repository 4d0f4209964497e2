/* The jit-PID.dump file, in which a JIT compiler logs its code with the time at which each piece came to be. */
#pragma once

#include "binary/binary.h"
#include "binary/perf_map.h"
#include "format/pt_settings.h"

struct code_load {
	u64 time; /* on the recording's clock; 0 if the clocks differ */
	u64 address, size;
	u64 offset; /* by which the binary knows it */
};

/* The tables of a binary of jitdump_kind. */
struct jitdump {
	struct perf_map map;
	VECTOR(struct code_load) loads; /* in time order */
	bool is_cut_short;
};

/* Reads `map.text`. Each load gets an offset of its own if its time is on the recording's clock; else its address. */
bool jitdump_parse(struct jitdump *dump, bool is_clock_monotonic, const struct pt_settings *pt);
void jitdump_free(struct jitdump *dump);
