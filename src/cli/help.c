#include "cli/help.h"

enum { HELP_COLUMN = 30, HELP_WIDTH = 100 };

/* Goes on with the line that began at `line_start`. */
static void put_wrapped(struct buffer *out, size_t line_start, size_t indent, const char *text)
{
	while (*text) {
		size_t size = strcspn(text, " ");
		if (out->size - line_start + size >= HELP_WIDTH) {
			put_char(out, '\n');
			line_start = out->size;
			pad_right(out, line_start, indent - 1);
		}
		put_format(out, " %.*s", (int)size, text);
		text += size + (text[size] != 0);
	}
	put_char(out, '\n');
}

void put_overview(struct buffer *out)
{
	put_string(out, "Usage: perfsift COMMAND [OPTIONS] [FILE]\n\n" PRODUCT_SUMMARY ".\n\nCommands:\n");
	for (const struct command *const *command = commands; *command; command++)
		put_format(out, "  %-15s %s\n", (*command)->name, (*command)->summary);
	put_string(out, "\nExamples:\n"
			"  perf record -g ./program && perfsift report\n"
			"  perfsift report --help\n"
			"  source <(perfsift help --bash)    # completion in bash\n\n");
	size_t start = out->size;
	put_string(out, "Exit status:");
	put_wrapped(out, start, 2, EXIT_STATUSES);
}

void put_usage(struct buffer *out, const struct command *command)
{
	put_format(out, "perfsift %s [OPTIONS] %s\n", command->name,
		   command->usage      ? command->usage :
		   command->takes_many ? "[FILE...]" :
					 "[FILE]");
}

void put_usage_notes(struct buffer *out, const struct command *command)
{
	put_format(out, "%s.\n", command->summary);
	if (!command->usage)
		put_string(out, "FILE is perf.data if it is left out, and - is standard input.\n");
	if (command->takes_many)
		put_string(out, "Several files, or folders of them, make one result.\n");
	if (command->takes_single_dashes)
		put_string(out, "Options may have one dash or two.\n");
}

void put_flag_forms(struct buffer *out, const struct flag *flag)
{
	if (flag->letter)
		put_format(out, "-%c, ", flag->letter);
	put_format(out, "--%s", flag->name);
	if (flag->argument)
		put_format(out, *flag->argument == '=' ? "[%s]" : flag->is_argument ? " [%s]" : " %s", flag->argument);
}

static void put_flag_help(struct buffer *out, const struct flag *flag)
{
	size_t start = out->size;
	put_repeated(out, ' ', flag->letter ? 2 : 6);
	put_flag_forms(out, flag);
	put_char(out, ' ');
	pad_right(out, start, HELP_COLUMN - 1);
	put_wrapped(out, start, HELP_COLUMN, flag->help);
}

void put_command_help(struct buffer *out, const struct command *command)
{
	put_string(out, "Usage: ");
	put_usage(out, command);
	put_char(out, '\n');
	put_usage_notes(out, command);
	for (const struct flag_group *const *group = command->groups; *group; group++) {
		if ((*group)->title)
			put_format(out, "\n%s:\n", (*group)->title);
		FOR_EACH_LISTED_FLAG (flag, *group)
			put_flag_help(out, flag);
	}
	put_format(out, "\nExamples:\n%s", command->examples);
}
