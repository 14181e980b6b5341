#include <ctype.h>
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <spawn.h>

#include "cli/command.h"
#include "cli/signals.h"
#include "cli/terminal.h"
#include "viewer/http_server.h"

struct settings {
	unsigned port;
	const char *base;
	bool absolute, no_open;
};

static struct symfold_error *parse_port(const struct option *option, const char *value, void *field)
{
	TRY(option_unsigned(option, value, field));
	return *(unsigned *)field > UINT16_MAX
		       ? error_create(ERROR_USAGE, "%s is more than %d", value, UINT16_MAX)
		       : NULL;
}

static const struct option options[] = {
	{"port", "N", "the port on 127.0.0.1 (0, which picks a free one)", parse_port,
	 offsetof(struct settings, port)},
	{"no-open", NULL, "only print the URL", option_flag, offsetof(struct settings, no_open)},
	{"base", "TRACE", "show what changed since this trace", option_text,
	 offsetof(struct settings, base)},
	{"absolute", NULL, "with --base, compare weights, not shares", option_flag,
	 offsetof(struct settings, absolute)},
	{0},
};

// The view that the page opens with.
struct first_view {
	struct request request;
	struct buffer fragment; // of the URL
};

static void first_view_deinit(struct first_view *first)
{
	request_deinit(&first->request);
	buffer_deinit(&first->fragment);
}

static struct symfold_error *first_view_add(struct first_view *first, struct given_option option)
{
	buffer_printf(&first->fragment, "%c%s=", buffer_size(&first->fragment) ? '&' : '#',
		      option.name);
	for (const char *next = option.value ?: "1"; *next; next++) {
		if (isalnum((unsigned char)*next) || strchr("-._", *next))
			buffer_append_char(&first->fragment, *next);
		else
			buffer_printf(&first->fragment, "%%%02X", (unsigned char)*next);
	}
	TRY(buffer_check(&first->fragment));
	return request_set(&first->request, "", option.name, option.value);
}

static struct symfold_error *divide_options(const given_options *given, struct first_view *first,
					    given_options *fixed)
{
	VECTOR_FOR_EACH(option, given) {
		if (request_is_view_parameter(option->name))
			TRY(first_view_add(first, *option));
		else
			TRY(vector_push(fixed, *option));
	}
	return NULL;
}

static void open_browser(const char *url, struct monitor *monitor)
{
	const char *program = getenv("BROWSER");
	if (!program || !*program) {
		// Without a display, xdg-open would start a text browser in this terminal.
		if (!*(getenv("DISPLAY") ?: "") && !*(getenv("WAYLAND_DISPLAY") ?: "")) {
			monitor_note(
				monitor,
				"there is no display, so open the URL yourself; from another machine, forward its port with `ssh -L`");
			return;
		}
		program = "xdg-open";
	}
	posix_spawn_file_actions_t actions;
	posix_spawn_file_actions_init(&actions);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
	// Apart from this terminal, so that Ctrl-C here leaves the browser open.
	posix_spawnattr_t attributes;
	sigset_t all;
	sigfillset(&all);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigdefault(&attributes, &all);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF);
	int failure = posix_spawnp(NULL, program, &actions, &attributes,
				   (char *[]){(char *)program, (char *)url, NULL}, environ);
	if (failure)
		monitor_note(monitor, "cannot run %s (%s), so open the URL yourself", program,
			     strerror(failure));
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&actions);
}

static struct symfold_error *print_line(const char *text)
{
	SCOPED(output_destroy) struct output *output = NULL;
	TRY(output_open(NULL, &output));
	output_printf(output, "%s\n", text);
	return output_finish(output);
}

static struct symfold_error *serve(struct invocation *invocation, const struct settings *settings,
				   struct explorer *explorer, const struct first_view *first)
{
	// The port comes first, so that a busy one is told before a long load.
	SCOPED(http_server_destroy) struct http_server *server = NULL;
	TRY(http_server_create((uint16_t)settings->port, &server));
	struct exploration *exploration;
	TRY(explorer_get(explorer, &first->request, &invocation->monitor, &exploration));
	terminal_clear_progress();
	if (invocation->strict && invocation->pipeline.damaged)
		return NULL;

	SCOPED_VALUE(buffer_deinit) struct buffer url = {0};
	buffer_printf(&url, "%s%s", http_server_url(server), buffer_string(&first->fragment));
	TRY(buffer_check(&url));
	signals_expect_interrupt();
	TRY(print_line(buffer_string(&url)));
	if (!settings->no_open) {
		buffer_clear(&url);
		TRY(http_server_append_ticket_url(server, &url));
		buffer_append(&url, buffer_bytes(&first->fragment));
		TRY(buffer_check(&url));
		open_browser(buffer_string(&url), &invocation->monitor);
	}
	monitor_note(&invocation->monitor, "serving; Ctrl-C stops");
	// The page shows its own progress.
	invocation->monitor.progress = NULL;
	TRY(http_server_start(server, explorer));
	http_server_wait(server, &invocation->monitor);
	return NULL;
}

static struct symfold_error *run(struct invocation *invocation, void *context)
{
	struct settings *settings = context;
	VECTOR_FOR_EACH(path, &invocation->operands) {
		if (settings->base && !strcmp(settings->base, "-") && !strcmp(*path, "-"))
			return error_create(ERROR_USAGE, "only one trace can be standard input");
	}
#ifdef M_ARENA_MAX
	// Each connection has a thread. With an arena each, none would reuse what another freed.
	mallopt(M_ARENA_MAX, 1);
#endif
	SCOPED_VALUE(explorer_deinit)
	struct explorer explorer = {
		.trace = {&invocation->pipeline, invocation->operands},
		.base = {&invocation->pipeline, {&settings->base, settings->base != NULL}},
	};
	SCOPED_VALUE(first_view_deinit) struct first_view first = {0};
	TRY(divide_options(&invocation->given, &first, &explorer.fixed_options));
	if (settings->absolute)
		TRY(first_view_add(&first, (struct given_option){"absolute"}));
	return serve(invocation, settings, &explorer, &first);
}

const struct command serve_command = {
	.name = "serve",
	.summary = "explore a profile in the browser",
	.description =
		"Loads the traces once, prints a URL and opens it with $BROWSER or xdg-open. The page has a "
		"flame graph, tables, a call tree, callers and callees, a lane for each thread, a flame chart, "
		"a timeline and filters. Options that choose samples or give patterns set its first view. "
		"Only this machine can connect, and only with the token in the URL. Ctrl-C stops it.",
	.example = "symfold serve perf.data\nsymfold serve after.data --base before.data",
	.groups = (OPTIONS_OF_VIEW & ~OPTIONS_OUTPUT) | OPTIONS_SOURCES,
	.options = options,
	.settings_size = sizeof(struct settings),
	.run = run,
};
