/* The recording of an emulated program, as perf would have written it. */
#pragma once

#include "capture/channel.h"
#include "capture/writer.h"

enum { TRIGGER_EVENT = 1 };

struct error *open_emulated_file(struct writer *writer, const struct channel *channel, const char *arch,
				 bool has_trigger, const char *path);
/* The mappings that the kernel would have reported for the message's. */
void write_emulated_mapping(struct writer *writer, struct origin origin, const struct message *message);
