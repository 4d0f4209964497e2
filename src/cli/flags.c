/* Parses a command line by tables of flags. */
#include "base/text.h"
#include "cli/command.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>

enum { FIRST_LONG_CODE = 256 };

struct known_flag {
	const struct flag *flag;
	void *base; /* of its offset */
};

struct parser {
	VECTOR(struct known_flag) flags;
	VECTOR(struct option) long_options;
	struct buffer letters;
};

static void parser_free(struct parser *parser)
{
	vector_free(&parser->flags);
	vector_free(&parser->long_options);
	buffer_free(&parser->letters);
}

static void add_flag(struct parser *parser, const struct flag *flag, void *base)
{
	int kind = flag->is_argument ? optional_argument : flag->argument ? required_argument : no_argument;
	vector_push(&parser->long_options,
		    (struct option){ flag->name, kind, NULL, FIRST_LONG_CODE + (int)parser->flags.count });
	vector_push(&parser->flags, (struct known_flag){ flag, base });
	if (flag->letter) {
		put_char(&parser->letters, flag->letter);
		put_repeated(&parser->letters, ':', kind);
	}
}

static void build_parser(struct parser *parser, const struct command *command, struct invocation *invocation)
{
	/* Files come in order as code 1, and a missing argument as ':'. */
	put_string(&parser->letters, "-:h");
	for (const struct flag_group *const *group = command->groups; *group; group++)
		for (size_t i = 0; i < (*group)->count; i++)
			add_flag(parser, &(*group)->flags[i], (*group)->is_shared ? invocation : invocation->settings);
	vector_push(&parser->long_options, (struct option){ "help", no_argument, NULL, 'h' });
	vector_push(&parser->long_options, (struct option){ 0 });
}

static const struct known_flag *flag_of_code(const struct parser *parser, int code)
{
	FOR_EACH (known, &parser->flags)
		if (known->flag->letter == code || known - parser->flags.items == code - FIRST_LONG_CODE)
			return known;
	return NULL;
}

static struct error *apply_flag(const struct known_flag *known, struct invocation *invocation, char *argument)
{
	const struct flag *flag = known->flag;
	void *member = (char *)known->base + flag->offset;
	if (flag->parse)
		return flag->parse(invocation, flag, argument ? arena_string(&invocation->arena, argument) : NULL);
	if (flag->argument)
		*(const char **)member = argument;
	else
		*(bool *)member = true;
	return NULL;
}

struct error *parse_input(struct invocation *invocation, const struct flag *flag, char *path)
{
	if (invocation->command->takes_many)
		return add_input(invocation, flag, path);
	if (invocation->options.path)
		return error_usage("there are two recordings, '%s' and '%s'; give one", invocation->options.path, path);
	invocation->options.path = path;
	return NULL;
}

/*
 * Words after the program are its own. But magic-trace takes its options there too, and the program's after "--", so
 * where a "--" follows only options of ours, that is how it is read.
 */
static bool has_own_options_after(const struct parser *parser, char **words)
{
	for (; *words && !equal(*words, "--"); words++) {
		const char *name = *words + strspn(*words, "-");
		const struct flag *found = NULL;
		FOR_EACH (known, &parser->flags)
			if ((strncmp(known->flag->name, name, strcspn(name, "=")) == 0 &&
			     strlen(known->flag->name) == strcspn(name, "=")) ||
			    (*name == 'o' && !name[1] && known->flag->letter == 'o'))
				found = known->flag;
		if (name == *words || !found)
			return false;
		words += found->argument && !strchr(name, '=') && words[1];
	}
	return *words;
}

static void take_program(struct invocation *invocation, char *program, char **arguments, int count)
{
	invocation->words = ARENA_ARRAY(&invocation->arena, char *, count + 2);
	invocation->words[0] = program;
	memcpy(invocation->words + (program != NULL), arguments, count * sizeof(*arguments));
	invocation->words = invocation->words[0] ? invocation->words : NULL;
}

/* With single dashes, an option that we lack could pass for the start of another, or for a letter and its argument. */
static bool is_misread(const struct flag *flag, const char *word)
{
	word += strspn(word, "-");
	size_t size = strcspn(word, "=");
	return !(size == 1 && *word == flag->letter) &&
	       !(size == strlen(flag->name) && starts_with(word, flag->name)) &&
	       !(*word == flag->letter && isdigit((u8)word[1]));
}

struct error *parse_flags(const struct command *command, int argc, char **argv, struct invocation *invocation,
			  bool *wants_help)
{
	AUTO(parser_free) struct parser parser = { 0 };
	char *program = NULL;
	__typeof__(command->parse_operand) parse_operand =
		command->parse_operand ? command->parse_operand : parse_input;
	build_parser(&parser, command, invocation);
	for (int code, word = optind;
	     (code = (command->takes_single_dashes ? getopt_long_only : getopt_long)(
		      argc, argv, buffer_string(&parser.letters), parser.long_options.items, NULL)) != -1;
	     word = optind) {
		const struct known_flag *known = flag_of_code(&parser, code);
		*wants_help = code == 'h';
		if (*wants_help)
			return NULL;
		if (command->takes_single_dashes && known && is_misread(known->flag, argv[word]))
			code = '?';
		if (code == ':')
			return error_usage("%s needs a value", argv[optind - 1]);
		if (code == '?' && !command->takes_single_dashes && optopt > 0 && optopt < FIRST_LONG_CODE)
			return error_usage("%s has no option -%c", command->name, optopt);
		if (code == '?')
			return error_usage("%s has no option %s", command->name, argv[word]);
		if (!known && command->takes_program) {
			program = optarg;
			if (has_own_options_after(&parser, argv + optind))
				continue;
			break;
		}
		if (command->takes_single_dashes && code < FIRST_LONG_CODE && optarg == argv[word] + 2 &&
		    *optarg == '=')
			optarg++;
		if (known && known->flag->is_argument && !optarg && optind < argc &&
		    known->flag->is_argument(argv[optind]))
			optarg = argv[optind++];
		TRY(known ? apply_flag(known, invocation, optarg) : parse_operand(invocation, NULL, optarg));
	}
	if (command->takes_program)
		take_program(invocation, program, argv + optind, argc - optind);
	for (; optind < argc && !command->takes_program; optind++)
		TRY(parse_operand(invocation, NULL, argv[optind]));
	return NULL;
}

struct error *parse_number(const struct flag *flag, const char *text, u64 least, u64 most, u64 *number)
{
	char *end;
	errno = 0;
	*number = strtoull(text, &end, 10);
	if (!isdigit((u8)*text) || *end || errno || *number < least || *number > most)
		return error_usage("--%s: '%s' is not a number from %" PRIu64 " to %" PRIu64, flag->name, text, least,
				   most);
	return NULL;
}

struct error *parse_percent(const struct flag *flag, const char *text, double *percent)
{
	char *end;
	*percent = strtod(text, &end);
	if (end == text || (*end && !equal(end, "%")) || !(*percent >= 0 && *percent <= 100))
		return error_usage("--%s: '%s' is not a percentage", flag->name, text);
	return NULL;
}

struct error *parse_choice(const struct flag *flag, const char *text, const char *const *names, size_t count,
			   int *index)
{
	*index = name_index(names, count, text);
	if (*index >= 0)
		return NULL;
	AUTO(buffer_free) struct buffer list = { 0 };
	for (size_t i = 0; i < count; i++)
		put_format(&list, "%s%s", i ? ", " : "", names[i]);
	return error_usage("--%s: '%s' is not one of: %s", flag->name, text, buffer_string(&list));
}

struct error *ignore_flag(struct invocation *invocation, const struct flag *flag, char *argument)
{
	return NULL;
}

struct error *set_to_value(struct invocation *invocation, const struct flag *flag, char *argument)
{
	memcpy((char *)invocation->settings + flag->offset, &flag->value, sizeof(flag->value));
	return NULL;
}

bool is_never_apart(const char *word)
{
	return false;
}

struct error *add_input(struct invocation *invocation, const struct flag *flag, char *path)
{
	vector_push(&invocation->inputs, path);
	return NULL;
}
