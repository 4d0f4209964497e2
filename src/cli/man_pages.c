#include "cli/help.h"

#include <errno.h>
#include <sys/stat.h>

/* As a line or more of roff. */
static void put_roff(struct buffer *out, const char *text)
{
	for (const char *c = text; *c; c++) {
		if ((c == text || c[-1] == '\n') && strchr(".'", *c))
			put_string(out, "\\&");
		*c == '-' ? put_string(out, "\\-") : *c == '\\' ? put_string(out, "\\e") : put_char(out, *c);
	}
	if (out->bytes[out->size - 1] != '\n')
		put_char(out, '\n');
}

/* Empties `text`. */
static void put_section(struct buffer *out, const char *request, struct buffer *text)
{
	put_string(out, request);
	put_roff(out, buffer_string(text));
	text->size = 0;
}

static char *page_name(const struct command *command)
{
	char *name = format_string("perfsift-%s", command->name), *space = strchr(name, ' ');
	if (space)
		*space = '-';
	return name;
}

static void put_title(struct buffer *out, const char *name, const char *summary)
{
	put_format(out, ".TH %s 1 \"\" \"perfsift " PERFSIFT_VERSION "\"\n.nh\n.ad l\n.SH NAME\n%s \\- ", name, name);
	put_roff(out, summary);
}

static void put_command_page(struct buffer *out, const char *name, const struct command *command)
{
	AUTO(buffer_free) struct buffer text = { 0 };
	put_title(out, name, command->summary);
	put_usage(&text, command);
	put_section(out, ".SH SYNOPSIS\n", &text);
	put_usage_notes(&text, command);
	put_section(out, ".SH DESCRIPTION\n", &text);
	put_string(out, ".SH OPTIONS\n");
	for (const struct flag_group *const *group = command->groups; *group; group++) {
		if ((*group)->title && strcmp((*group)->title, "Options") != 0)
			put_format(out, ".SS \"%s\"\n", (*group)->title);
		FOR_EACH_LISTED_FLAG (flag, *group) {
			put_flag_forms(&text, flag);
			put_section(out, ".TP\n.B\n", &text);
			put_roff(out, flag->help);
		}
	}
	put_string(out, ".SH EXAMPLES\n.nf\n");
	put_roff(out, command->examples);
	put_string(out, ".fi\n.SH SEE ALSO\n.BR perfsift (1)\n");
}

static void put_main_page(struct buffer *out, const char *name, const struct command *none)
{
	put_title(out, name, PRODUCT_SUMMARY);
	put_string(out, ".SH SYNOPSIS\nperfsift COMMAND [OPTIONS] [FILE]\n.SH COMMANDS\n");
	for (const struct command *const *command = commands; *command; command++) {
		AUTO_FREE char *its_name = page_name(*command);
		put_format(out, ".TP\n.BR %s (1)\n", its_name);
		put_roff(out, (*command)->summary);
	}
	put_string(out, ".SH EXIT STATUS\n" EXIT_STATUSES
			"\n.SH SEE ALSO\n.BR perf\\-record (1)\n.PP\nThe manual is in " DOC_DIRECTORY ".\n");
}

/* With no command, it is the main page. */
static struct error *write_page(const char *directory, const struct command *command)
{
	AUTO_FREE char *name = command ? page_name(command) : format_string("perfsift");
	AUTO_FREE char *path = format_string("%s/%s.1", directory, name);
	AUTO(sink_close) struct sink sink = { 0 };
	TRY(sink_open(&sink, path));
	(command ? put_command_page : put_main_page)(&sink.buffer, name, command);
	return sink_commit(&sink);
}

struct error *write_man_pages(const char *directory)
{
	if (mkdir(directory, 0777) != 0 && errno != EEXIST)
		return error_from_errno(directory);
	for (const struct command *const *command = commands; *command; command++)
		TRY(write_page(directory, *command));
	return write_page(directory, NULL);
}
