#include "output/dump.h"
#include "base/text.h"
#include "cli/command.h"

#include <ctype.h>

static struct error *parse_order(struct invocation *invocation, const struct flag *flag, char *text)
{
	int order;
	TRY(parse_choice(flag, text, (const char *[]){ [ORDER_FILE] = "file", [ORDER_TIME] = "time" }, 2, &order));
	invocation->options.order = order;
	return NULL;
}

static struct error *parse_types(struct invocation *invocation, const struct flag *flag, char *text)
{
	interval_vector *types = &((struct dump_options *)invocation->settings)->types;
	/* There is room for as many as the text can name. */
	struct interval *all = ARENA_ARRAY(&invocation->arena, struct interval, types->count + strlen(text));
	for (size_t i = 0; i < types->count; i++)
		all[i] = types->items[i];
	types->items = all;
	FOR_EACH_WORD (word, text, ", ") {
		u64 type = record_type_named(word);
		if (isdigit((u8)*word))
			TRY(parse_number(flag, word, 1, UINT32_MAX, &type));
		if (!type)
			return error_usage(
				"--type: no record is called '%s'; `perfsift info` lists those of a recording", word);
		all[types->count++] = (struct interval){ type, type };
	}
	return NULL;
}

#define AT(member) offsetof(struct dump_options, member)

static const struct flag flags[] = {
	{ "json", 0, NULL, "print a JSON object on each line", NULL, AT(is_json) },
	{ "order", 0, "ORDER", "file (default) or time", parse_order },
	{ "type", 't', "TYPES", "only records of these types, by name or number, as in MMAP2,COMM", parse_types },
	{ "bytes", 0, NULL, "print the content of stack dumps, traces and other bulk, and not just its size", NULL,
	  AT(shows_blobs) },
	{ "packets", 0, NULL, "list the Intel PT packets after each AUXTRACE record", NULL, AT(shows_packets) },
};

static void set_defaults(struct invocation *invocation)
{
	invocation->options.order = ORDER_FILE;
	invocation->options.keeps_records_as_stored = true;
}

static struct error *prepare(struct invocation *invocation)
{
	const struct filter *filter = &invocation->options.filter;
	const struct dump_options *options = invocation->settings;
	if (options->is_json && options->shows_packets)
		return error_usage("--packets is text, and does not go with --json");
	if (invocation->options.order == ORDER_FILE &&
	    (filter->comms.count || filter->dsos.count || filter->symbols.count))
		return error_usage("names are known only in time order; add --order time");
	return NULL;
}

static struct error *run(struct invocation *invocation)
{
	return write_dump(&invocation->sink, invocation->session, invocation->settings);
}

const struct command dump_command = {
	.name = "dump",
	.summary = "Prints every record with every field",
	.examples = "  perfsift dump | less\n"
		    "  perfsift dump --json --order time --type MMAP2,COMM,FORK\n",
	.groups = { &(const struct flag_group){ "Options", flags, COUNT_OF(flags) }, &filter_flags, &name_flags,
		    &general_flags },
	.settings_size = sizeof(struct dump_options),
	.set_defaults = set_defaults,
	.prepare = prepare,
	.run = run,
	.streams = true,
};
