/* The start of a recording, and in a file the tables that it points to. */
#pragma once

#include "base/error.h"
#include "format/recording.h"

/* Learns the byte order and the kind of recording from the `size` bytes that it starts with. */
struct error *read_preamble(struct recording *recording, const u8 *bytes, size_t size);
/* Reads the events and features of a recording that is not piped, and finds its data. */
struct error *read_file_header(struct recording *recording, int fd, u64 file_size);
struct error *add_event(struct recording *recording, const struct perfsift_attr *attr, perfsift_words ids, u64 offset);
