// Finds the command, runs it, and turns its outcome into an exit status.
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "cli/arguments.h"
#include "cli/drop_in.h"
#include "cli/help.h"
#include "cli/output_guard.h"
#include "cli/signals.h"
#include "cli/terminal.h"
#include "config.h"

static const struct command program = {
	.name = "symfold",
	.description =
		"Records Linux programs, and turns perf, ETW and .NET traces into named call stacks, tables and flame "
		"graphs. It also reads JFR, V8, Firefox Profiler, speedscope and pprof files, "
		"and stacks from DTrace, bpftrace and bcc. A trace's format is told from its "
		"content. With no TRACE, standard input is read if it is a pipe or a file, and "
		"otherwise perf.data.",
	.example = "symfold record -- ./app\nsymfold top\nsymfold flame -o app.svg",
	.subcommands = commands,
};

static struct invocation invocation = {
	.pipeline = {.options.symbols.fetch_percent = DEFAULT_FETCH_PERCENT,
		     .monitor = &invocation.monitor},
};

// A file that got the number of a closed standard descriptor would receive what is meant
// for that stream. The placeholders can be neither read nor written, like closed ones.
static struct symfold_error *occupy_standard_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		if (fcntl(fd, F_GETFD) < 0 && open("/", O_PATH) != fd)
			return error_errno("descriptor %d is closed", fd);
	}
	return NULL;
}

static const char *default_trace(void)
{
	struct stat status;
	bool redirected = !fstat(STDIN_FILENO, &status) &&
			  (S_ISFIFO(status.st_mode) || S_ISREG(status.st_mode));
	return redirected ? "-" : "perf.data";
}

static struct symfold_error *run_parsed(const struct command *command, void *settings)
{
	terminal_attach(&invocation.monitor, invocation.quiet);
	if ((command->groups & OPTIONS_INPUT) &&
	    invocation.operands.count == command->operands_before_traces)
		TRY(vector_push(&invocation.operands, default_trace()));
	SCOPED(output_destroy) struct output *output = NULL;
	if (command->groups & OPTIONS_OUTPUT) {
		TRY(output_guard_start(command, &invocation));
		TRY(output_open(invocation.output_path, &output));
	}
	invocation.output = output;

	if (!command->runs_operands)
		signals_catch(&invocation.monitor);
	TRY(command->run(&invocation, settings));
	terminal_clear_progress();
	if (!output)
		return NULL;
	TRY(monitor_check(&invocation.monitor));
	TRY(output_guard_check(&invocation));
	return output_finish(output);
}

static struct symfold_error *run(const struct command *command, const char *path, char **arguments)
{
	SCOPED(free) char *settings = NULL;
	TRY(ALLOCATE(settings, command->settings_size));
	if (command->defaults)
		memcpy(settings, command->defaults, command->settings_size);

	struct symfold_error *err = arguments_parse(command, arguments, &invocation, settings);
	if (!err && invocation.wants_help)
		help_print(stdout, command, path);
	else if (!err)
		err = run_parsed(command, settings);
	if (command->deinit)
		command->deinit(settings);
	return err;
}

// Follows the words that name a command, adding them to `path`.
static struct symfold_error *dispatch(char **arguments, struct buffer *path)
{
	const struct command *command = &program;
	buffer_append_string(path, command->name);
	if (*arguments && !strcmp(*arguments, "--version")) {
		puts(PACKAGE_STRING);
		return NULL;
	}
	while (command->subcommands) {
		const char *word = *arguments;
		if (word &&
		    (!strcmp(word, "help") || !strcmp(word, "--help") || !strcmp(word, "-h"))) {
			invocation.wants_help = true;
		} else if (word && word[0] == '-') {
			return error_create(ERROR_USAGE, "the command must come before '%s'", word);
		} else if (word) {
			TRY(arguments_find_command(command->subcommands, word, &command));
			buffer_printf(path, " %s", command->name);
		} else {
			help_print(invocation.wants_help ? stdout : stderr, command,
				   buffer_string(path));
			return invocation.wants_help
				       ? NULL
				       : error_create(ERROR_USAGE, "no command given");
		}
		arguments++;
	}
	return run(command, buffer_string(path), arguments);
}

static struct symfold_error *start(char **argv, struct buffer *path)
{
	const struct drop_in *tool = *argv ? drop_in_named(*argv) : NULL;
	if (!tool)
		return dispatch(argv + (*argv != NULL), path);
	buffer_append_string(path, tool->name);
	return tool->run(&invocation, argv);
}

static enum exit_status conclude(const struct symfold_error *err, const char *path)
{
	// A reader that has seen enough, such as `head`, is no failure.
	if (err && error_errno_value(err) != EPIPE) {
		terminal_print_error(err);
		if (!error_is(err, ERROR_USAGE))
			return EXIT_FAILED;
		fprintf(stderr, "Try `%s --help`.\n", path);
		return EXIT_USAGE;
	}
	if (invocation.strict && invocation.pipeline.damaged) {
		monitor_warn(&invocation.monitor, "--strict: a trace is damaged or cut");
		return EXIT_GATE;
	}
	return invocation.gate_tripped ? EXIT_GATE : EXIT_DONE;
}

int main(int argc, char **argv)
{
	SCOPED_VALUE(buffer_deinit) struct buffer path = {0};
	SCOPED(error_destroy)
	struct symfold_error *err = occupy_standard_descriptors() ?: start(argv, &path);
	pipeline_deinit(&invocation.pipeline);
	vector_deinit(&invocation.operands);
	vector_deinit(&invocation.given);
	terminal_clear_progress();
	signals_die_if_caught();
	int status = conclude(err, buffer_string(&path));
	return invocation.status_of_child ?: status;
}
