/* The options for hardware traces. */
#include "cli/command.h"

#include <ctype.h>
#include <errno.h>

static struct error *set_itrace(struct invocation *invocation, const struct flag *flag, char *text)
{
	return parse_itrace(text ? text : "", &invocation->options.itrace);
}

static struct error *clear_itrace(struct invocation *invocation, const struct flag *flag, char *argument)
{
	invocation->options.itrace = (struct itrace){ 0 };
	return NULL;
}

static struct error *parse_bare_trace(struct invocation *invocation, const struct flag *flag, char *path)
{
	invocation->options.is_bare_trace = true;
	return parse_input(invocation, flag, path);
}

static struct error *parse_image(struct invocation *invocation, const struct flag *flag, char *text)
{
	struct given_image image = { text };
	char *at = strrchr(text, '@'), *end;
	if (at && isxdigit((u8)at[1])) {
		errno = 0;
		image.address = strtoull(at + 1, &end, 16);
		image.has_address = !*end && !errno;
		*at = image.has_address ? '\0' : '@';
	}
	size_t count = invocation->options.images.count++;
	struct given_image *all = ARENA_ARRAY(&invocation->arena, struct given_image, count + 1);
	for (size_t i = 0; i < count; i++)
		all[i] = invocation->options.images.items[i];
	all[count] = image;
	invocation->options.images.items = all;
	return NULL;
}

static const struct flag flags[] = {
	{ "itrace", 0, "=WHAT",
	  "what to make samples of: b branches, c calls, r returns, iN instructions (every N i, t, ns, us or ms), x "
	  "transactions, w PTWRITEs, p power events, e errors; gN with call chains, lN with the last branches, sN "
	  "skips the first N",
	  set_itrace, .is_argument = is_never_apart },
	{ "no-itrace", 0, NULL, "leave the trace alone", clear_itrace },
	{ "raw-pt", 0, "FILE", "in place of a recording, decode a bare stream of packets", parse_bare_trace },
	{ "image", 0, "FILE@ADDRESS", "its code: an ELF file or a dump of memory, at a hex address; may be repeated",
	  parse_image },
};

const struct flag_group trace_flags = { "Intel PT", flags, COUNT_OF(flags), true };
const struct flag_group bare_trace_flags = { "Intel PT", flags + 2, COUNT_OF(flags) - 2, true };
const struct flag_group itrace_flags = { "Intel PT (by default every branch counts)", flags, 2, true };
