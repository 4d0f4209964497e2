/* Writes the pack that format/pack.h reads. */
#pragma once

#include "base/sink.h"
#include "stack/session.h"

/* The session has been surveyed, with `notes_files` set. */
struct error *write_pack(struct sink *sink, const struct session *session);
