/* All that is made from the commands' tables for people: help, manual pages, and completion in shells. */
#pragma once

#include "cli/command.h"

#define PRODUCT_SUMMARY "Reads what `perf record` wrote"
#define EXIT_STATUSES \
	"0 done; 1 failed; 2 wrong usage; 3 some input was damaged, and the result covers what was intact."

/* `flag` is each that is listed. */
#define FOR_EACH_LISTED_FLAG(flag, group)                                                              \
	for (const struct flag *flag = (group)->flags; flag < (group)->flags + (group)->count; flag++) \
		if (flag->help)

void put_overview(struct buffer *out);
void put_command_help(struct buffer *out, const struct command *command);

/* Parts of that. The notes are lines. */
void put_usage(struct buffer *out, const struct command *command);
void put_usage_notes(struct buffer *out, const struct command *command);
void put_flag_forms(struct buffer *out, const struct flag *flag);

/* perfsift.1 and a page for each command. The directory is made if need be. */
struct error *write_man_pages(const char *directory);
void put_bash_completion(struct buffer *out);
void put_zsh_completion(struct buffer *out);
