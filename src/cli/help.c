#include "cli/help.h"

#include "base/display.h"
#include "base/text.h"
#include "cli/shared_options.h"

enum { HELP_COLUMN = 28, LINE_WIDTH = 100 };

// Writes words from `column` on, and continues there on further lines.
static void print_wrapped(FILE *stream, const char *text, int column)
{
	size_t width = MIN_OF(display_columns(fileno(stream)) ?: LINE_WIDTH, LINE_WIDTH);
	for (struct bytes lines = bytes_of_string(text); lines.size;) {
		struct bytes rest = text_split(&lines, '\n');
		do {
			struct bytes line = display_wrap(&rest, width - (size_t)column, false);
			fprintf(stream, "%.*s\n%*s", BYTES_FORMAT(line),
				rest.size || lines.size ? column : 0, "");
		} while (rest.size);
	}
}

static void print_options(FILE *stream, const struct option *option)
{
	for (; option->name; option++) {
		int width = option->letter ? fprintf(stream, "  -%c, ", option->letter)
					   : fprintf(stream, "  ");
		width += fprintf(stream, "--%s%s%s", option->name, option->value ? " " : "",
				 option->value ?: "");
		if (width + 2 > HELP_COLUMN) {
			fputc('\n', stream);
			width = 0;
		}
		fprintf(stream, "%*s", HELP_COLUMN - width, "");
		print_wrapped(stream, option->help, HELP_COLUMN);
	}
}

static void print_all_options(FILE *stream, const struct command *command)
{
	if (command->options) {
		fputs("\nOptions:\n", stream);
		print_options(stream, command->options);
	}
	const char *title = "";
	for (const struct option_group *group = option_groups; group->options; group++) {
		bool does_nothing =
			command->groups & OPTIONS_NEED_NO_SYMBOLS && group->bit & OPTIONS_SYMBOLS;
		if (!command_takes(command, group) || does_nothing)
			continue;
		if (strcmp(title, group->title))
			fprintf(stream, "\n%s:\n", group->title);
		title = group->title;
		print_options(stream, group->options);
	}
}

void help_print(FILE *stream, const struct command *command, const char *path)
{
	fprintf(stream, "Usage: %s %s[OPTIONS] %s\n\n", path,
		command->subcommands ? "COMMAND " : "", command->operands ?: "[TRACE...]");
	print_wrapped(stream, command->description ?: command->summary, 0);
	if (command->example) {
		fputs("\nExample:\n", stream);
		for (struct bytes lines = bytes_of_string(command->example); lines.size;) {
			struct bytes line = text_trim(text_split(&lines, '\n'));
			fprintf(stream, "  %.*s\n", BYTES_FORMAT(line));
		}
	}
	if (!command->subcommands) {
		print_all_options(stream, command);
		return;
	}
	fputs("\nCommands:\n", stream);
	for (const struct command *const *each = command->subcommands; *each; each++)
		print_wrapped(stream, (*each)->summary, fprintf(stream, "  %-12s", (*each)->name));
	fprintf(stream, "\n`%s COMMAND --help` gives a command's options.\n", path);
}
