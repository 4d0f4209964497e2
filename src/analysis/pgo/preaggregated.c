#include "analysis/pgo/preaggregated.h"

#include "base/text.h"
#include "binary/identity.h"
#include "binary/lines_of_text.h"

#include <ctype.h>

enum { MOST_FIELDS = 6 };

/* An address may follow the build id of its binary, or an X for some other one. */
static bool parse_address(const struct target *target, char *word, u64 *address)
{
	const char *owner = strchr(word, ':') ? strsep(&word, ":") : NULL;
	char *end;
	*address = strtoull(word, &end, 16);
	if (*address == UINT64_MAX || (owner && !equal(owner, build_id_text(&target->image->file->build_id).text)))
		*address = 0;
	return end > word && !*end;
}

/* False if the line is none of those that there are. */
static bool parse_fields(char **words, size_t count, struct collection *collection, struct target *target)
{
	static const char kinds[] = "SBFfrTR";
	const char *kind = words[0][1] ? NULL : strchr(kinds, *words[0]);
	size_t addresses = !kind ? 0 : *kind == 'S' ? 1 : strchr("TR", *kind) ? 3 : 2;
	u64 numbers[MOST_FIELDS] = { 0 };
	if (!kind || count < addresses + 2 + (*kind == 'B') || count > addresses + 3)
		return false;
	for (size_t i = 1; i < count; i++) {
		char *end = "";
		if (i <= addresses ? !parse_address(target, words[i], &numbers[i - 1]) :
				     (numbers[i - 1] = strtoull(words[i], &end, 10), !isdigit((u8)*words[i]) || *end))
			return false;
	}
	struct leap leap = { numbers[0], numbers[1], addresses == 3 ? numbers[2] : 0, numbers[addresses],
			     numbers[addresses + 1] };
	if (strchr("SFfr", *kind))
		leap = (struct leap){ *kind == 'F' ? FROM_INSIDE :
				      *kind == 'f' ? FROM_OUTSIDE :
				      *kind == 'r' ? FROM_RETURN :
						     0,
				      numbers[0], *kind == 'S' ? 0 : numbers[1], leap.count };
	if (collection->samples && collection->wants_plain_samples != (*kind == 'S'))
		return false;
	collection->wants_plain_samples = *kind == 'S';
	collection->samples_with_branches = collection->samples += leap.count;
	target->samples += leap.count;
	if (leap.count)
		tally(&target->counts.leaps, leap);
	return true;
}

struct error *read_preaggregated(const char *path, struct collection *collection, struct target *target)
{
	AUTO(file_unload) struct file_content content = { 0 };
	if (!file_load(path, &content))
		return error_from_errno(path);
	AUTO(buffer_free) struct buffer text = { 0 };
	put_bytes(&text, content.bytes, content.size);
	char *rest = buffer_string(&text);
	if (strlen(rest) < text.size)
		return error_new("%s: --pa takes text, and this is not", path);
	rest = (char *)skip_byte_order_mark(rest, text.size);
	for (size_t number = 1; rest; number++) {
		char *words[MOST_FIELDS + 1], *line = strsep(&rest, "\n");
		size_t count = 0;
		FOR_EACH_WORD (word, line, " \t\r")
			words[MIN(count, MOST_FIELDS)] = word, count++;
		if (count == 2 && equal(words[0], "E"))
			intern_string(&collection->events, words[1]);
		else if (count && !parse_fields(words, count, collection, target))
			return error_new("%s: line %zu is not a record such as `B FROM TO COUNT MISPREDICTS`, or it "
					 "mixes samples with branches",
					 path, number);
	}
	return NULL;
}
