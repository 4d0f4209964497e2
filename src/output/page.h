/* A page is one HTML file that needs nothing else: its markup, its style, its data as JSON, and its script. */
#pragma once

#include "base/buffer.h"

#include <perfsift/metadata.h>

#define EMBEDDED(array) ((perfsift_bytes){ array, sizeof(array) })

/* What follows is the members of the data's object. The script finds that in the element called "profile". */
void begin_page(struct buffer *out, perfsift_bytes markup, perfsift_bytes style);
/* A number of a list, with a comma before it unless it is the first. */
void put_item(struct buffer *out, u64 value);
/* The data's last member is `names`: any JSON, which no name can break out of. */
void end_page(struct buffer *out, struct buffer *names, perfsift_bytes script);
