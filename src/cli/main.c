/* Picks the command, runs it, and turns what happened into messages and an exit status. */
#include "base/file.h"
#include "base/text.h"
#include "cli/help.h"
#include "cli/inputs.h"
#include "cli/progress.h"
#include "output/escape.h"

#include <signal.h>
#include <sys/stat.h>

enum exit_status { EXIT_DONE, EXIT_FAILED, EXIT_USAGE, EXIT_DAMAGED };

/* A thousand recordings could have as many. */
enum { MOST_WARNINGS = 50 };

const struct command *const commands[] = { &report_command,  &flame_command,	&annotate_command,
					   &diff_command,    &script_command,	&export_command,
					   &latency_command, &timehist_command, &wakeups_command,
					   &mem_command,     &branches_command, &info_command,
					   &dump_command,    &doctor_command,	&pack_command,
					   &trace_command,   &run_command,	&attach_command,
					   &bolt_command,    &autofdo_command,	NULL };

static void say_with(const char *message, const char *suffix)
{
	AUTO(buffer_free) struct buffer line = { 0 };
	put_string(&line, "perfsift: ");
	put_printable(&line, message);
	put_format(&line, "%s\n", suffix);
	write_all(STDERR_FILENO, line.bytes, line.size);
}

void say(const char *message)
{
	say_with(message, "");
}

void suggest_browser(struct invocation *invocation)
{
	if (equal(invocation->output, "-"))
		return;
	put_string(&invocation->summary, "Open ");
	put_printable(&invocation->summary, invocation->output);
	put_string(&invocation->summary, " in a browser.\n");
}

static struct error *print(struct buffer *text)
{
	struct error *error = write_all(STDOUT_FILENO, text->bytes, text->size) ?
				      NULL :
				      error_new("cannot write to standard output: %m");
	buffer_free(text);
	return error;
}

/* Files are mapped, so one that shrinks under us, or a disk that fails, shows as this signal. */
static void on_bus_error(int signal)
{
	static const char message[] = "perfsift: a file was cut short, or its disk failed, while it was being read\n";
	(void)!write(STDERR_FILENO, message, sizeof(message) - 1);
	_exit(EXIT_FAILED);
}

bool is_same_file(const char *a, const char *b)
{
	AUTO_FREE char *first = realpath(a, NULL);
	AUTO_FREE char *second = realpath(b, NULL);
	return first && second && equal(first, second);
}

/* Not if the result may be going to the same terminal meanwhile, itself or through a pager. */
static bool has_room_for_progress(const struct command *command, const struct invocation *invocation)
{
	struct stat output;
	return isatty(STDERR_FILENO) && (!command->streams || invocation->output ||
					 (fstat(STDOUT_FILENO, &output) == 0 && S_ISREG(output.st_mode)));
}

static struct error *carry_out(const struct command *command, struct invocation *invocation)
{
	if (has_room_for_progress(command, invocation)) {
		invocation->options.on_progress = progress_update;
		invocation->options.progress_context = ARENA_NEW(&invocation->arena, struct progress);
	}
	if (command->takes_many)
		TRY(list_inputs(invocation));
	else
		TRY(open_next_recording(invocation, invocation->options.path ? invocation->options.path : "perf.data"));
	TRY(sink_open(&invocation->sink, invocation->output));
	TRY(command->run(invocation));
	TRY(sink_commit(&invocation->sink));
	if (invocation->session)
		gather_findings(invocation->session, &invocation->findings);
	return NULL;
}

static struct error *invoke(const struct command *command, int argc, char **argv, struct invocation *invocation)
{
	bool wants_help = false;
	invocation->options.order = ORDER_CAUSAL;
	invocation->settings = arena_allocate(&invocation->arena, command->settings_size);
	TRY(parse_itrace(command->itrace ? command->itrace : "i100usg1024", &invocation->options.itrace));
	if (command->set_defaults)
		command->set_defaults(invocation);
	TRY(parse_flags(command, argc, argv, invocation, &wants_help));
	if (wants_help) {
		struct buffer help = { 0 };
		put_command_help(&help, command);
		return print(&help);
	}
	if (invocation->options.images.count && !invocation->options.is_bare_trace)
		return error_usage("--image goes with --raw-pt; a recording's files go under --symfs");
	if (invocation->options.is_bare_trace &&
	    (!invocation->options.itrace.kinds || invocation->options.order == ORDER_FILE))
		return error_usage("--raw-pt has only a trace, and no records");
	if (command->prepare)
		TRY(command->prepare(invocation));
	return invocation->is_done ? NULL : carry_out(command, invocation);
}

static const struct command *command_named(const char *name)
{
	for (size_t i = 0; commands[i]; i++)
		if (equal(commands[i]->name, name) || (commands[i]->alias && equal(commands[i]->alias, name)))
			return commands[i];
	return NULL;
}

/* A second word may follow options, as in `sched -i FILE latency`. It is then taken out of the arguments. */
static const struct command *take_command(int *argc, char **argv)
{
	const struct command *alone = *argc > 1 ? command_named(argv[1]) : NULL;
	for (int i = 2; i < (alone ? MIN(*argc, 3) : *argc); i++) {
		AUTO_FREE char *name = format_string("%s %s", argv[1], argv[i]);
		const struct command *command = command_named(name);
		if (command) {
			memmove(argv + i, argv + i + 1, ((*argc)-- - i) * sizeof(*argv));
			return command;
		}
	}
	return alone;
}

static struct error *answer_without_command(int argc, char **argv)
{
	struct buffer text = { 0 };
	const struct command *topic = take_command(&(int){ argc - 1 }, argv + 1);
	if (argc < 2)
		return error_usage("a command is needed, as in `perfsift report`");
	if (equal(argv[1], "sched") && argc > 2 && (equal(argv[2], "--help") || equal(argv[2], "-h")))
		argv[1] = argv[2];
	if (equal(argv[1], "sched"))
		return error_usage("sched needs a second word: latency, timehist or wakeups");
	if (equal(argv[1], "--version") || equal(argv[1], "version"))
		put_string(&text, "perfsift " PERFSIFT_VERSION "\n");
	else if (!equal(argv[1], "--help") && !equal(argv[1], "-h") && !equal(argv[1], "help"))
		return error_usage("there is no command '%s'", argv[1]);
	else if (argc == 4 && equal(argv[2], "--man-pages"))
		return write_man_pages(argv[3]);
	else if (argc == 3 && (equal(argv[2], "--bash") || equal(argv[2], "--zsh")))
		(equal(argv[2], "--bash") ? put_bash_completion : put_zsh_completion)(&text);
	else if (topic)
		put_command_help(&text, topic);
	else
		put_overview(&text);
	return print(&text);
}

static enum exit_status report_error(struct error *error, const struct command *command)
{
	AUTO_FREE char *hint =
		format_string(" (see `perfsift %s%s--help`)", command ? command->name : "", command ? " " : "");
	enum exit_status status = error->is_usage ? EXIT_USAGE : EXIT_FAILED;
	say_with(error->message, error->is_usage ? hint : "");
	error_free(error);
	return status;
}

static int report_findings(const struct invocation *invocation)
{
	const struct findings *findings = &invocation->findings;
	for (size_t i = 0; i < MIN(findings->warnings.count, MOST_WARNINGS); i++)
		say(findings->warnings.items[i]);
	if (findings->warnings.count > MOST_WARNINGS)
		say_with("there are more warnings than these", "; each recording alone shows its own");
	FOR_EACH (damage, &findings->earlier_damage)
		say(*damage);
	if (findings->damage)
		say(findings->damage);
	write_all(STDERR_FILENO, invocation->summary.bytes, invocation->summary.size);
	return findings->damage ? EXIT_DAMAGED : EXIT_DONE;
}

static void invocation_free(struct invocation *invocation)
{
	sink_close(&invocation->sink);
	findings_free(&invocation->findings);
	close_inputs(invocation);
	filter_free(&invocation->options.filter);

	buffer_free(&invocation->summary);
	arena_free(&invocation->arena);
}

int main(int argc, char **argv)
{
	/* A closed pipe and a file past its size limit then fail like any other write. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	signal(SIGBUS, on_bus_error);
	/* Through a link, as distributions name it with or without a version, it is that command alone. */
	int skipped = !argc || !starts_with(base_name(argv[0]), bolt_command.alias);
	const struct command *command = !skipped ? &bolt_command : take_command(&argc, argv);
	AUTO(invocation_free) struct invocation invocation = { command };
	struct error *error = command ? invoke(command, argc - skipped, argv + skipped, &invocation) :
					answer_without_command(argc, argv);
	int status = error ? (int)report_error(error, command) : report_findings(&invocation);
	if (command && command->finish)
		command->finish(&invocation, status == EXIT_FAILED || status == EXIT_USAGE);
	return invocation.status && !error ? invocation.status : status;
}
