#include "capture/picker.h"

#include "base/arena.h"
#include "base/file.h"
#include "base/text.h"
#include "output/escape.h"

#include <dirent.h>
#include <fcntl.h>

enum { MOST_SHOWN = 20, LONGEST_SHOWN = 200 };

static bool has_all_words(const char *item, const char *words)
{
	AUTO_FREE char *copy = format_string("%s", words);
	FOR_EACH_WORD (word, copy, " ")
		if (!strcasestr(item, word))
			return false;
	return true;
}

static void list_matches(struct buffer *out, const string_vector *items, const char *words, u32_vector *shown)
{
	size_t count = shown->count = 0;
	for (size_t i = 0; i < items->count; i++) {
		if (!has_all_words(items->items[i], words) || ++count > MOST_SHOWN)
			continue;
		vector_push(shown, i);
		put_format(out, "%4zu  ", count);
		put_printable_bytes(out, items->items[i], strnlen(items->items[i], LONGEST_SHOWN));
		put_char(out, '\n');
	}
	if (count > MOST_SHOWN || !count)
		count ? put_format(out, "      and %zu more\n", count - MOST_SHOWN) :
			put_string(out, "      none matches\n");
}

struct error *pick(const string_vector *items, const char *what, const char *flag, size_t *chosen)
{
	AUTO_CLOSE int terminal = open("/dev/tty", O_RDWR | O_CLOEXEC);
	if (terminal < 0)
		return error_usage("there is no terminal to choose a %s on; name one with %s", what, flag);
	AUTO(buffer_free) struct buffer text = { 0 };
	AUTO_FREE u32_vector shown = { 0 };
	for (char answer[256] = "";; text.size = 0) {
		list_matches(&text, items, answer, &shown);
		put_format(&text, "Choose a %s by its number, or type words to search for: ", what);
		write_all(terminal, text.bytes, text.size);
		ssize_t size = read(terminal, answer, sizeof(answer) - 1);
		if (size <= 0)
			return error_new("no %s was chosen", what);
		answer[size - (answer[size - 1] == '\n')] = '\0';
		char *end;
		size_t number = *answer ? strtoul(answer, &end, 10) : shown.count == 1;
		if (number && number <= shown.count && (!*answer || !*end)) {
			*chosen = shown.items[number - 1];
			return NULL;
		}
	}
}

/* NULL for the kernel's threads, and for the processes that are not ours to trace. */
static const char *describe_process(const char *pid, struct arena *arena)
{
	AUTO(file_unload) struct file_content words = { 0 };
	if (strtol(pid, NULL, 10) == getpid() || access(arena_format(arena, "/proc/%s/exe", pid), F_OK) != 0 ||
	    !file_load(arena_format(arena, "/proc/%s/cmdline", pid), &words) || !words.size)
		return NULL;
	char *text = arena_copy(arena, words.bytes, words.size);
	for (size_t i = 0; i + 1 < words.size; i++)
		text[i] = text[i] ? text[i] : ' ';
	return arena_format(arena, "%s %s", pid, text);
}

struct error *pick_process(int *pid)
{
	AUTO(arena_free) struct arena arena = { 0 };
	AUTO_FREE string_vector items = { 0 };
	DIR *directory = opendir("/proc");
	for (const struct dirent *entry; directory && (entry = readdir(directory));) {
		const char *item = strtol(entry->d_name, NULL, 10) ? describe_process(entry->d_name, &arena) : NULL;
		if (item)
			vector_push(&items, item);
	}
	if (directory)
		closedir(directory);
	size_t chosen = 0;
	TRY(pick(&items, "process", "-pid", &chosen));
	*pid = (int)strtol(items.items[chosen], NULL, 10);
	return NULL;
}
