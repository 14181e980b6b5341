// A command is its own file and one row in commands.c.
#ifndef SYMFOLD_CLI_COMMAND_H
#define SYMFOLD_CLI_COMMAND_H

#include "pipeline/option.h"
#include "pipeline/pipeline.h"
#include "write/report.h"

enum exit_status { EXIT_DONE, EXIT_FAILED, EXIT_USAGE, EXIT_GATE };

// The shared options that a command takes, besides those that all do.
enum option_groups {
	OPTIONS_OUTPUT = 1 << 0,    // -o
	OPTIONS_FORMAT = 1 << 1,    // --format text|csv|json
	OPTIONS_INPUT = 1 << 2,	    // the operands are traces
	OPTIONS_SELECTION = 1 << 3, // processes, threads and times
	OPTIONS_EVENT = 1 << 4,
	OPTIONS_PATTERNS = 1 << 5,
	OPTIONS_FRAMES = 1 << 6,
	OPTIONS_NAMES = 1 << 7,
	OPTIONS_SYMBOLS = 1 << 8,
	OPTIONS_SERVERS = 1 << 9, // which OPTIONS_SYMBOLS implies
	// Those two do nothing for it, so its help leaves them out.
	OPTIONS_NEED_NO_SYMBOLS = 1 << 15,
	OPTIONS_SOURCES = 1 << 16,

	// Every command that reads traces takes the options for symbols, so that one
	// set of flags in a script serves them all.
	OPTIONS_OF_REPORT = OPTIONS_OUTPUT | OPTIONS_FORMAT | OPTIONS_INPUT | OPTIONS_SELECTION |
			    OPTIONS_SYMBOLS,
	// Without --format.
	OPTIONS_OF_VIEW = (OPTIONS_OF_REPORT & ~OPTIONS_FORMAT) | OPTIONS_EVENT | OPTIONS_PATTERNS |
			  OPTIONS_FRAMES | OPTIONS_NAMES,
};

// One run of a command: the shared options, and what was opened for it.
struct invocation {
	// With OPTIONS_INPUT and none given: standard input, or else perf.data.
	trace_paths operands;
	given_options given; // the shared ones
	struct pipeline pipeline;
	struct monitor monitor;
	enum report_format format;
	const char *output_path;
	bool quiet, strict, wants_help;
	// Open if the command has OPTIONS_OUTPUT, and finished for it when it succeeds.
	struct output *output;
	bool gate_tripped;
	int status_of_child; // if it is not 0, the run exits with it
};

struct command {
	const char *name;
	const char *summary;	 // one line, for the list of commands
	const char *operands;	 // for the usage line; NULL is "[TRACE...]"
	const char *description; // for its own help
	const char *example;	 // one or more whole command lines
	unsigned groups;
	unsigned operands_before_traces;
	// The operands are a program to run. So the first of them ends the options, and signals are
	// left as they were inherited until `run` calls signals_catch().
	bool runs_operands;
	// Its own options, which set fields in a copy of `defaults` (zeroes if NULL).
	const struct option *options;
	size_t settings_size;
	const void *defaults;
	// Frees what the options allocated in the settings; optional.
	void (*deinit)(void *settings);
	// An ERROR_USAGE exits 2, and any other error 1.
	struct symfold_error *(*run)(struct invocation *invocation, void *settings);
	// Instead of `run`; ends with NULL.
	const struct command *const *subcommands;
};

// Ends with NULL.
extern const struct command *const commands[];

// A view and the profile that it borrows.
struct loaded_view {
	struct profile *profile;
	struct view *view;
};

// Loads the operands. `flags` are load_flags.
MUST_USE struct symfold_error *invocation_load_view(struct invocation *invocation, unsigned flags,
						    struct loaded_view *out);
void loaded_view_deinit(struct loaded_view *loaded);

#endif
