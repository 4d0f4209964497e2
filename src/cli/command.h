/* What a command is made of. Its options are described once, for parsing, --help, the manual and completion. */
#pragma once

#include "analysis/findings.h"
#include "analysis/profile.h"
#include "output/sheet_output.h"

/* What the options that commands share have asked for, and what the command then works with. */
struct invocation {
	const struct command *command;
	struct session_options options;
	const char *output;
	enum table_format format;
	double least_percent; /* of a row */
	struct session *session;
	struct sink sink;
	struct findings findings;
	string_vector inputs; /* if there may be several */
	struct store store; /* and what they share */
	VECTOR(struct session *) retired;
	bool reads_folded;
	bool needs_merging; /* the inputs are more than one session, or something else */
	unsigned time_details; /* OF_WALL_TIME, OF_OFF_CPU_TIME or 0 */
	struct buffer summary; /* for a person, once all has gone well */
	char **words; /* a program and its arguments, or NULL */
	bool is_done; /* by `prepare` */
	int status; /* of a program that was run */
	struct arena arena;
	void *settings; /* the command's own */
};

struct flag {
	const char *name;
	char letter;
	const char *argument; /* its name in the help; NULL if there is none */
	const char *help; /* NULL for another spelling of a flag that is listed */
	/* Called with the argument. Without this function, the flag sets the member at `offset`. */
	struct error *(*parse)(struct invocation *invocation, const struct flag *flag, char *argument);
	size_t offset; /* of a bool, or of a string if there is an argument */
	int value; /* for `parse` to tell its flags apart */
	/* For an argument that may be left out: whether the next word is it, rather than the file. */
	bool (*is_argument)(const char *word);
};

struct flag_group {
	const char *title; /* NULL to go on under the last */
	const struct flag *flags;
	size_t count;
	bool is_shared; /* offsets are in the invocation, and not in the settings */
};

enum { MOST_FLAG_GROUPS = 10 };

struct command {
	const char *name, *alias;
	const char *usage; /* of what follows the options, if that is not a recording */
	const char *summary;
	const char *examples;
	const struct flag_group *groups[MOST_FLAG_GROUPS];
	size_t settings_size;
	const char *itrace; /* the default, if it is not that of a profile */
	/* For each word that is no option, if that is not the recording. */
	struct error *(*parse_operand)(struct invocation *invocation, const struct flag *flag, char *word);
	/* Before the options are parsed, and after. Each may be NULL. */
	void (*set_defaults)(struct invocation *invocation);
	struct error *(*prepare)(struct invocation *invocation);
	/* The session and the sink are open. */
	struct error *(*run)(struct invocation *invocation);
	/* Last of all, even if nothing else was called. May be NULL. */
	void (*finish)(struct invocation *invocation, bool has_failed);
	bool takes_many; /* recordings, which `run` opens itself */
	bool takes_program; /* in place of a recording */
	bool streams; /* it writes while it reads */
	bool takes_single_dashes; /* before long options too, as the tool that it stands in for does */
};

extern const struct command report_command, script_command, export_command, info_command, dump_command, doctor_command,
	pack_command, trace_command, run_command, attach_command, bolt_command, autofdo_command, flame_command,
	annotate_command, diff_command, latency_command, timehist_command, wakeups_command, mem_command,
	branches_command;
/* It ends with NULL. */
extern const struct command *const commands[];

extern const struct flag_group filter_flags, name_flags, general_flags, output_flags, profile_flags, table_flags,
	limited_table_flags, trace_flags, bare_trace_flags;
/* Parts of those. */
extern const struct flag_group thread_filter_flags, code_search_flags, thread_count_flags, itrace_flags,
	sched_filter_flags, short_id_flags;

/* For `branches` and `report -b`. `keys` may be NULL. */
struct error *show_branches(struct invocation *invocation, const char *keys, bool is_report, bool is_quiet);
/* Has the summary say that the output is a page. */
void suggest_browser(struct invocation *invocation);
bool is_same_file(const char *a, const char *b);
/* A line on standard error. */
void say(const char *message);

/* Sets `wants_help` and stops if it meets --help. */
struct error *parse_flags(const struct command *command, int argc, char **argv, struct invocation *invocation,
			  bool *wants_help);

/* For flags' `parse` functions. */
/* Cuts the text at its commas, except inside a C++ name's brackets, or with `has_terms` an event's /terms/. */
void split_names(char *text, bool has_terms, string_vector *names);
struct error *parse_number(const struct flag *flag, const char *text, u64 least, u64 most, u64 *number);
struct error *parse_percent(const struct flag *flag, const char *text, double *percent);
/* The index of `text` among `names`. */
struct error *parse_choice(const struct flag *flag, const char *text, const char *const *names, size_t count,
			   int *index);
struct error *parse_input(struct invocation *invocation, const struct flag *flag, char *path);
/* Likewise, for one of several. */
struct error *add_input(struct invocation *invocation, const struct flag *flag, char *path);
/* For an argument that can follow only after "=". */
bool is_never_apart(const char *word);
/* Accepts a flag of perf's that changes nothing here. */
struct error *ignore_flag(struct invocation *invocation, const struct flag *flag, char *argument);
/* Sets the enum at the flag's offset in the settings to the flag's value. */
struct error *set_to_value(struct invocation *invocation, const struct flag *flag, char *argument);
