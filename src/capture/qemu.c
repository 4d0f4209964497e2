#include "capture/qemu.h"

#include "base/buffer.h"
#include "base/text.h"
#include "binary/elf_file.h"

#include <libgen.h>
#include <stdio.h>

#define PLUGIN_NAME "perfsift-qemu.so"
/* Those that have version 1 of the plugin interface. */
enum { OLDEST_QEMU = 7, NEWEST_QEMU = 8 };

static bool is_runnable(const char *path)
{
	struct stat status;
	return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

/* NULL if there is none. */
static const char *find_in_path(const char *name, struct arena *arena)
{
	if (strchr(name, '/'))
		return is_runnable(name) ? name : NULL;
	const char *directories = getenv("PATH");
	FOR_EACH_WORD (directory, arena_string(arena, directories ? directories : "/usr/bin:/bin"), ":")
		if (is_runnable(arena_format(arena, "%s/%s", directory, name)))
			return arena_format(arena, "%s/%s", directory, name);
	return NULL;
}

static struct error *check_version(const char *qemu)
{
	/* The name is one of ours. */
	AUTO_FREE char *command = format_string("%s --version 2>/dev/null", qemu);
	FILE *output = popen(command, "re");
	char line[200] = "", *version = output && fgets(line, sizeof(line), output) ? strstr(line, "version ") : NULL;
	if (output)
		pclose(output);
	if (!version)
		return error_new("%s was not found; install it (`sudo apt install qemu-user`)", qemu);
	version += strlen("version ");
	long major = strtol(version, NULL, 10);
	if (major < OLDEST_QEMU || major > NEWEST_QEMU)
		return error_new("%s is version %.*s, and --emulate works with versions %d and %d only; put one of "
				 "those first in PATH",
				 qemu, (int)strcspn(version, " \n"), version, OLDEST_QEMU, NEWEST_QEMU);
	return NULL;
}

/* Beside the command, as it is when built, or else where it is installed. QEMU wants its commas doubled. */
static struct error *add_plugin(int channel, string_vector *words, struct arena *arena)
{
	AUTO_FREE char *own = realpath("/proc/self/exe", NULL);
	const char *path = arena_format(arena, "%s/" PLUGIN_NAME, own ? dirname(own) : ".");
	if (access(path, R_OK) != 0 && access(path = PLUGIN_DIRECTORY "/" PLUGIN_NAME, R_OK) != 0)
		return error_new("%s: %m; it comes with perfsift", path);
	AUTO(buffer_free) struct buffer option = { 0 };
	for (; *path; path++)
		put_repeated(&option, *path, *path == ',' ? 2 : 1);
	vector_push(words, "-plugin");
	vector_push(words, arena_format(arena, "file=%s,fd=%d", buffer_string(&option), channel));
	return NULL;
}

/* A script's first line names its interpreter, and may give that one argument. env would leave the emulator. */
static void add_interpreter(const char *script, string_vector *words, struct arena *arena)
{
	char start[256] = { 0 };
	AUTO_CLOSE int fd = open_regular(script);
	if (fd < 0 || read(fd, start, sizeof(start) - 1) < 2 || !starts_with(start, "#!"))
		return;
	FOR_EACH_WORD (word, arena_format(arena, "%.*s", (int)strcspn(start + 2, "\n"), start + 2), " \t")
		if (words->count || (!equal(base_name(word), "env") && *word != '-'))
			vector_push(words, word);
}

struct error *plan_emulation(char **command, int channel, struct emulation *emulation, struct arena *arena)
{
	AUTO_FREE string_vector words = { 0 };
	const char *path = find_in_path(command[0], arena);
	if (path)
		add_interpreter(path, &words, arena);
	vector_push(&words, words.count ? path : command[0]);
	if (!(emulation->program = find_in_path(words.items[0], arena)))
		return error_new("cannot run %s: there is no such program", words.items[0]);
	struct elf_file *file = elf_file_open(emulation->program);
	int machine = file && elf_is_64_bit(file) ? file->header.e_machine : EM_NONE;
	elf_file_close(file);
	if (machine != EM_X86_64 && machine != EM_AARCH64)
		return error_new("%s: --emulate runs only 64-bit programs for x86 and Arm", emulation->program);
	emulation->arch = machine == EM_X86_64 ? "x86_64" : "aarch64";
	const char *qemu = arena_format(arena, "qemu-%s", emulation->arch),
		   *libraries = arena_format(arena, "/usr/%s-linux-gnu", emulation->arch);
	TRY(check_version(qemu));
	const char *const options[] = { qemu,	  "-cpu",	  machine == EM_X86_64 ? "max" : "max,pauth-impdef=on",
					"-0",	  words.items[0], "-L",
					libraries };
	bool is_foreign = !equal(emulation->arch, HOST_ARCH) && !getenv("QEMU_LD_PREFIX");
	for (size_t i = 0; i < COUNT_OF(options) - (is_foreign ? 0 : 2); i++)
		vector_push(&emulation->words, options[i]);
	TRY(add_plugin(channel, &emulation->words, arena));
	words.items[0] = emulation->program;
	FOR_EACH (word, &words)
		vector_push(&emulation->words, *word);
	do
		vector_push(&emulation->words, *++command);
	while (*command);
	return NULL;
}
