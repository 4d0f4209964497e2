/* Names come from the recording, and so can hold anything. These keep them text, wherever they are written. */
#pragma once

#include "base/buffer.h"

/* For terminals and line-based formats: control characters become \xNN. All other bytes are kept. */
void put_printable(struct buffer *out, const char *text);
void put_printable_bytes(struct buffer *out, const char *text, size_t size);
/* Printable, and with a colon for each semicolon, which would start another frame. */
void put_folded_name(struct buffer *out, const char *text);
/* With its quotes. What is not UTF-8 becomes U+FFFD. */
void put_json_string(struct buffer *out, const char *text);
/* Printable, and quoted if need be. What a spreadsheet would take for a formula gets an apostrophe before it. */
void put_csv_field(struct buffer *out, const char *text);
/* Printable, and what is not UTF-8 becomes U+FFFD. */
void put_valid_text(struct buffer *out, const char *text);
/* Valid text, for between the tags of XML. */
void put_xml_text(struct buffer *out, const char *text);
