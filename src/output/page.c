#include "output/page.h"

static const u8 shared_markup[] = {
#include "page.html.inc"
};
static const u8 shared_style[] = {
#include "page.css.inc"
};

void begin_page(struct buffer *out, perfsift_bytes markup, perfsift_bytes style)
{
	put_bytes(out, shared_markup, sizeof(shared_markup));
	put_bytes(out, markup.items, markup.count);
	put_string(out, "<style>\n");
	put_bytes(out, shared_style, sizeof(shared_style));
	put_bytes(out, style.items, style.count);
	put_string(out, "</style>\n<script id=profile type=application/json>{");
}

void put_item(struct buffer *out, u64 value)
{
	if (out->bytes[out->size - 1] != '[')
		put_char(out, ',');
	put_decimal(out, value);
}

void end_page(struct buffer *out, struct buffer *names, perfsift_bytes script)
{
	/* With no "<" in them, no name can end the element that they stand in. */
	put_string(out, "\"names\":");
	for (char *rest = buffer_string(names); rest;) {
		put_string(out, strsep(&rest, "<"));
		put_string(out, rest ? "\\u003c" : "");
	}
	put_string(out, "}</script>\n<script>\n");
	put_bytes(out, script.items, script.count);
	put_string(out, "</script>\n");
}
