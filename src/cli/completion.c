/* Both scripts choose by the words before the cursor: none, the first of two that name a command, or a whole name. */
#include "base/text.h"
#include "cli/help.h"

static const char *const prefixes[] = { "", "sched " };

/* Calls `put` with each word that can follow the prefix. */
static void put_next_words(struct buffer *out, const char *prefix,
			   void (*put)(struct buffer *out, const char *word, const char *summary))
{
	AUTO(interner_free) struct interner seen = { 0 };
	for (const struct command *const *command = commands; *command; command++) {
		if (!starts_with((*command)->name, prefix))
			continue;
		const char *rest = (*command)->name + strlen(prefix);
		size_t known = seen.entries.count;
		if (intern(&seen, rest, strcspn(rest, " ")) == known)
			put(out, interned_bytes(&seen, known), (*command)->summary);
	}
}

static void put_bash_word(struct buffer *out, const char *word, const char *summary)
{
	put_format(out, " %s", word);
}

void put_bash_completion(struct buffer *out)
{
	put_string(out, "_perfsift() {\n\tlocal current=${COMP_WORDS[COMP_CWORD]} words=\n\tcase "
			"\"${COMP_WORDS[*]:1:COMP_CWORD-1} \" in\n");
	for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
		put_format(out, "\t'%s') words='", i ? prefixes[i] : " ");
		put_next_words(out, prefixes[i], put_bash_word);
		put_string(out, "' ;;\n");
	}
	for (const struct command *const *command = commands; *command; command++) {
		put_format(out, "\t'%s '*) [[ $current == -* ]] && words='--help", (*command)->name);
		for (const struct flag_group *const *group = (*command)->groups; *group; group++)
			FOR_EACH_LISTED_FLAG (flag, *group)
				put_format(out, " --%s", flag->name);
		put_string(out, "' ;;\n");
	}
	put_string(out, "\tesac\n\tmapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$current\")\n}\ncomplete -o "
			"default -F _perfsift perfsift\n");
}

/* For inside single quotes. */
static void put_zsh_text(struct buffer *out, const char *text)
{
	for (; *text; text++)
		*text == '\'' ? put_string(out, "'\\''") :
				put_format(out, "%s%c", strchr("[]:\\", *text) ? "\\" : "", *text);
}

static void put_zsh_word(struct buffer *out, const char *word, const char *summary)
{
	put_format(out, "\t\t'%s:", word);
	put_zsh_text(out, summary);
	put_string(out, "'\n");
}

static void put_zsh_flag(struct buffer *out, const struct flag *flag)
{
	bool needs_argument = flag->argument && !flag->is_argument;
	put_format(out, " \\\n\t\t'--%s%s[", flag->name, needs_argument ? "=" : "");
	put_zsh_text(out, flag->help);
	put_char(out, ']');
	if (needs_argument) {
		put_char(out, ':');
		put_zsh_text(out, flag->argument);
		put_string(out, strstr(flag->argument, "FILE") || equal(flag->argument, "DIR") ? ":_files" : ": ");
	}
	put_char(out, '\'');
}

void put_zsh_completion(struct buffer *out)
{
	put_string(out, "#compdef perfsift\nlocal -a choices\ncase \"${words[2,CURRENT-1]} \" in\n");
	for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
		put_format(out, "'%s')\n\tchoices=(\n", i ? prefixes[i] : " ");
		put_next_words(out, prefixes[i], put_zsh_word);
		put_string(out, "\t)\n\t_describe command choices ;;\n");
	}
	for (const struct command *const *command = commands; *command; command++) {
		put_format(out, "'%s '*)\n\t_arguments '*:file:_files'", (*command)->name);
		for (const struct flag_group *const *group = (*command)->groups; *group; group++)
			FOR_EACH_LISTED_FLAG (flag, *group)
				put_zsh_flag(out, flag);
		put_string(out, " ;;\n");
	}
	put_string(out, "esac\n");
}
