#include "output/script/safe_formats.h"

#include "base/file.h"
#include "base/text.h"
#include "output/script/trace_guard.h"

#include <ctype.h>
#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define PRINT_LABEL "\nprint fmt:"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

static bool is_plain_text(const char *text, size_t size)
{
	int depth = 0;
	for (size_t i = 0; i < size; i++) {
		depth += (text[i] == '(') - (text[i] == ')');
		if ((!isprint((u8)text[i]) && text[i] != '\n' && text[i] != '\t') || depth > DEEPEST_EXPRESSION)
			return false;
	}
	return true;
}

static bool is_declared(const struct tep_event *declared, const char *name)
{
	name += strspn(name, " \t\n");
	AUTO_FREE char *word = format_string("%.*s", (int)strspn(name, NAME_CHARACTERS), name);
	return tep_find_any_field((struct tep_event *)declared, word);
}

/* The parser takes it for granted that a field which is referred to exists. */
static bool refers_only_to_its_fields(const char *text, const char *print, const char *system)
{
	AUTO_FREE char *plain = format_string("%.*s" PRINT_LABEL " \"\"\n", (int)(print - text), text);
	struct tep_handle *tep = tep_alloc();
	struct tep_event *declared = NULL;
	bool is_sound = tep_parse_format(tep, &declared, plain, strlen(plain), system) == 0;
	for (const char *c = print; is_sound && (c = strstr(c, "REC")); c += strlen("REC")) {
		const char *arrow = c + strlen("REC") + strspn(c + strlen("REC"), " \t\n)");
		is_sound = !starts_with(arrow, "->") || is_declared(declared, arrow + strlen("->"));
	}
	tep_free(tep);
	return is_sound;
}

static bool is_safe_to_parse(const struct event *event)
{
	perfsift_bytes format = event->trace_format;
	if (!format.count || !is_plain_text((const char *)format.items, format.count))
		return false;
	AUTO_FREE char *text = format_string("%.*s", (int)format.count, (const char *)format.items);
	const char *print = strstr(text, PRINT_LABEL);
	if (!print || !refers_only_to_its_fields(text, print, event->trace_system))
		return false;
	/* Some broken expressions crash the parser itself, and no check short of a second parser finds them all. */
	struct tep_handle *tep = tep_alloc();
	tep_parse_format(tep, &(struct tep_event *){ NULL }, text, format.count, event->trace_system);
	tep_free(tep);
	return true;
}

/* Writes a verdict for each event from `first` on, for as long as it survives. */
static _Noreturn void try_in_child(const struct events *events, size_t first, int verdicts)
{
	enum { MOST_SECONDS = 10 };
	prctl(PR_SET_DUMPABLE, 0);
	signal(SIGSEGV, SIG_DFL);
	signal(SIGFPE, SIG_DFL);
	for (size_t i = first; i < events->count; i++) {
		alarm(MOST_SECONDS);
		write_all(verdicts, &(bool){ is_safe_to_parse(events->list[i]) }, sizeof(bool));
	}
	raise(SIGKILL);
	abort();
}

/* Returns how many verdicts it got. */
static size_t try_formats_from(const struct events *events, size_t first, bool *verdicts)
{
	int ends[2];
	if (pipe(ends) != 0)
		return 0;
	pid_t child = fork();
	if (!child)
		try_in_child(events, first, ends[1]);
	close(ends[1]);
	ssize_t count = read_fully(ends[0], verdicts + first, events->count - first);
	close(ends[0]);
	if (child > 0)
		TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	return MAX(count, 0);
}

bool *find_safe_formats(const struct events *events)
{
	bool *verdicts = NEW_ARRAY(bool, MAX_EVENTS);
	for (size_t i = 0; i < events->count; i++)
		if (events->list[i]->trace_format.count)
			i += try_formats_from(events, i, verdicts);
	return verdicts;
}
