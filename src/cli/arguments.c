#include "cli/arguments.h"

#include "base/text.h"
#include "cli/shared_options.h"

// The known word that is nearest to a mistyped one.
struct suggestion {
	struct bytes typed;
	const char *best;
	size_t distance;
};

static void consider(struct suggestion *suggestion, const char *known)
{
	struct bytes typed = suggestion->typed, word = bytes_of_string(known);
	size_t shared = MIN_OF(typed.size, word.size);
	bool abbreviates =
		shared > 2 && bytes_equal(bytes_head(word, shared), bytes_head(typed, shared));
	size_t distance = text_edit_distance(typed, word);
	if ((abbreviates || distance <= 1 + typed.size / 4) &&
	    (!suggestion->best || distance < suggestion->distance))
		*suggestion = (struct suggestion){typed, known, distance};
}

static struct symfold_error *refuse(const char *what, const char *dashes,
				    const struct suggestion *suggestion)
{
	if (!suggestion->best)
		return error_create(ERROR_USAGE, "unknown %s '%s%.*s'", what, dashes,
				    BYTES_FORMAT(suggestion->typed));
	return error_create(ERROR_USAGE, "unknown %s '%s%.*s'; did you mean '%s%s'?", what, dashes,
			    BYTES_FORMAT(suggestion->typed), *dashes ? "--" : "", suggestion->best);
}

struct symfold_error *arguments_find_command(const struct command *const *list, const char *name,
					     const struct command **out)
{
	struct suggestion suggestion = {bytes_of_string(name)};
	for (; *list; list++) {
		if (!strcmp((*list)->name, name)) {
			*out = *list;
			return NULL;
		}
		consider(&suggestion, (*list)->name);
	}
	return refuse("command", "", &suggestion);
}

struct symfold_error *arguments_divide_operands(const struct option *option, const char *value,
						void *field)
{
	struct operand_divider *divider = field;
	if (divider->is_given)
		return error_create(ERROR_USAGE, "it may be given only once");
	divider->is_given = true;
	return NULL;
}

struct parser {
	const struct command *command;
	struct invocation *invocation;
	void *settings;
	char **rest;
};

static const struct option *find_in(const struct option *option, bool is_letter,
				    struct suggestion *suggestion)
{
	for (; option && option->name; option++) {
		if (is_letter ? option->letter == (char)suggestion->typed.data[0]
			      : bytes_is(suggestion->typed, option->name))
			return option;
		if (!is_letter)
			consider(suggestion, option->name);
	}
	return NULL;
}

static struct symfold_error *parse_option(struct parser *parser, const char *argument)
{
	bool is_letter = argument[1] != '-';
	struct bytes word = bytes_of_string(argument + (is_letter ? 1 : 2));
	struct suggestion suggestion = {bytes_head(word, is_letter ? 1 : bytes_find(word, '='))};
	const char *value = NULL;
	if (suggestion.typed.size < word.size) {
		value = (const char *)word.data + suggestion.typed.size;
		value += *value == '=';
	}

	const struct option *option = find_in(parser->command->options, is_letter, &suggestion);
	void *target = parser->settings;
	for (const struct option_group *group = option_groups; !option && group->options; group++) {
		if (command_takes(parser->command, group))
			option = find_in(group->options, is_letter, &suggestion);
		target = (char *)parser->invocation + group->base;
	}
	if (!option)
		return refuse("option", is_letter ? "-" : "--", &suggestion);

	if (value && !option->value)
		return error_create(ERROR_USAGE, "--%s takes no value", option->name);
	if (!value && option->value) {
		if (!*parser->rest)
			return error_create(ERROR_USAGE, "--%s needs a value: %s", option->name,
					    option->value);
		value = *parser->rest++;
	}
	if (option->parse == arguments_divide_operands)
		((struct operand_divider *)((char *)target + option->offset))->position =
			parser->invocation->operands.count;
	if (target != parser->settings)
		TRY(vector_push(&parser->invocation->given,
				(struct given_option){option->name, value}));
	struct symfold_error *err = option->parse(option, value, (char *)target + option->offset);
	return err ? error_wrap(err, "--%s", option->name) : NULL;
}

struct symfold_error *arguments_parse(const struct command *command, char **arguments,
				      struct invocation *invocation, void *settings)
{
	struct parser parser = {command, invocation, settings, arguments};
	bool options_ended = false;
	while (*parser.rest) {
		const char *argument = *parser.rest++;
		if (options_ended || argument[0] != '-' || !argument[1])
			TRY(vector_push(&invocation->operands, argument));
		else if (!strcmp(argument, "--"))
			options_ended = true;
		else
			TRY(parse_option(&parser, argument));
		options_ended |= command->runs_operands && invocation->operands.count;
	}
	return selection_check(&invocation->pipeline.options.view.selection);
}
