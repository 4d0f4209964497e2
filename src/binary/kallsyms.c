#include "binary/kallsyms.h"

/* Code, weak symbols and variables, as in perf. */
static bool is_wanted_type(char type)
{
	type |= 0x20;
	return type == 't' || type == 'w' || type == 'd' || type == 'b';
}

bool kallsyms_parse(struct kallsyms *kallsyms)
{
	const char *text = (const char *)kallsyms->text.bytes;
	size_t size = MIN(kallsyms->text.size, UINT32_MAX);
	enum { SHORTEST_LINE = 20 };
	vector_reserve(&kallsyms->kernel.all, size / SHORTEST_LINE);
	for (const char *next = skip_byte_order_mark(text, size); size && next < text + size;) {
		struct line line = line_at(next, text + size, &next);
		u64 address;
		if (take_hex_field(&line, &address) && address && line.end - line.next > 2 &&
		    is_wanted_type(line.next[0]) && line.next[1] <= ' ' && line.next[2] != '$')
			ranges_add(line.end[-1] == ']' ? &kallsyms->modules : &kallsyms->kernel, address, 0,
				   line.next - text);
	}
	if (!kallsyms->kernel.all.count) {
		kallsyms_free(kallsyms);
		return false;
	}
	sort_keyed(kallsyms->kernel.all.items, kallsyms->kernel.all.count);
	sort_keyed(kallsyms->modules.all.items, kallsyms->modules.all.count);
	return true;
}

void kallsyms_free(struct kallsyms *kallsyms)
{
	if (!kallsyms->is_borrowed) {
		file_unload(&kallsyms->text);
		ranges_free(&kallsyms->kernel);
		ranges_free(&kallsyms->modules);
	}
	*kallsyms = (struct kallsyms){ 0 };
}

struct kallsyms_entry kallsyms_entry(const struct kallsyms *kallsyms, const struct ranges *table, u32 index)
{
	const char *text = (const char *)kallsyms->text.bytes, *after;
	struct line line = line_at(text + range_source(table, index) + 1, text + kallsyms->text.size, &after);
	skip_blanks(&line);
	const char *name = line.next;
	while (line.next < line.end && (u8)*line.next > ' ')
		line.next++;
	struct kallsyms_entry entry = { .name = { name, line.next } };
	skip_blanks(&line);
	entry.module = line;
	return entry;
}

void put_kallsyms_name(struct buffer *out, const struct kallsyms *kallsyms, const struct ranges *table, u32 index)
{
	struct line name = kallsyms_entry(kallsyms, table, index).name;
	put_bytes(out, name.next, name.end - name.next);
}

bool kallsyms_address(const struct kallsyms *kallsyms, const char *name, u64 *address)
{
	for (u32 i = 0; i < kallsyms->kernel.all.count; i++) {
		if (line_equals(kallsyms_entry(kallsyms, &kallsyms->kernel, i).name, name)) {
			*address = range_start(&kallsyms->kernel, i);
			return true;
		}
	}
	return false;
}
