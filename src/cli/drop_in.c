#include "cli/drop_in.h"

// getopt's `struct option` would clash with our own.
#define option long_option
#include <getopt.h>
#undef option
#include <stdio.h>

#include "cli/signals.h"
#include "cli/terminal.h"
#include "config.h"
#include "symbolize/addr2line.h"
#include "symbolize/llvm_symbolizer.h"

typedef VECTOR(char *) argument_list;

// What the flags of either tool come to.
struct tool_run {
	const char *name, *help;
	struct invocation *invocation;
	struct module_pool pool;
	struct conversation conversation;
	argument_list arguments;
	struct buffer environment_words;
	bool is_done; // it was asked only for its help or its version
};

static void tool_run_deinit(struct tool_run *run)
{
	module_pool_deinit(&run->pool);
	output_destroy(run->conversation.output);
	vector_deinit(&run->arguments);
	buffer_deinit(&run->environment_words);
}

// The words of the environment variable, which may be NULL, go before the arguments.
static struct symfold_error *list_arguments(struct tool_run *run, char **given,
					    const char *variable)
{
	TRY(vector_push(&run->arguments, *given++));
	buffer_append_string(&run->environment_words, (variable ? getenv(variable) : NULL) ?: "");
	TRY(buffer_check(&run->environment_words));
	for (char *rest = run->environment_words.text.items, *word;
	     (word = strsep(&rest, " \t\n"));) {
		if (*word)
			TRY(vector_push(&run->arguments, word));
	}
	for (; *given; given++)
		TRY(vector_push(&run->arguments, *given));
	opterr = 0;
	return NULL;
}

static struct symfold_error *refuse(const char *what)
{
	return error_create(ERROR_USAGE, "'%s' is not supported", what);
}

// The flags that both tools have, and getopt's complaints.
static struct symfold_error *take_common_flag(struct tool_run *run, int flag)
{
	const char *word = run->arguments.items[optind - 1];
	if (flag == ':')
		return error_create(ERROR_USAGE, "'%s' needs a value", word);
	if (flag == '?')
		return refuse(optopt > ' ' && optopt <= '~' &&
					      !bytes_starts_with(bytes_of_string(word), "--")
				      ? (char[]){'-', (char)optopt, 0}
				      : word);
	if (flag == 'h')
		printf("Usage: %s [OPTIONS] [ADDRESS...]\n\n"
		       "This is symfold in the place of %s. It takes these of its options:\n\n%s\n"
		       "Symbols also come from SYMFOLD_SYMBOLS, DEBUGINFOD_URLS, _NT_SYMBOL_PATH and "
		       "symfold's cache.\n",
		       run->name, run->name, run->help);
	else
		printf("%s (%s)\n", run->name, PACKAGE_STRING);
	run->is_done = true;
	return NULL;
}

static struct symfold_error *start(struct tool_run *run, enum name_style style)
{
	struct invocation *invocation = run->invocation;
	size_t first = (size_t)optind;
	for (size_t i = first; i < run->arguments.count; i++) {
		if (run->arguments.items[i][0] == '@')
			return refuse("@FILE");
	}
	// The terminal belongs to the caller, so only warnings go there.
	terminal_attach(&invocation->monitor, true);
	signals_catch(&invocation->monitor);
	run->pool = (struct module_pool){.options = &invocation->pipeline.options.symbols,
					 .monitor = &invocation->monitor,
					 .names.style = style};
	run->conversation = (struct conversation){
		.pool = &run->pool,
		.words = (const char *const *)run->arguments.items + first,
		.word_count = run->arguments.count - first,
	};
	return output_open(NULL, &run->conversation.output);
}

static const char addr2line_help[] =
	"  -e, --exe FILE          the binary or debug file (a.out)\n"
	"  -a, --addresses         show each address\n"
	"  -f, --functions         show functions\n"
	"  -i, --inlines           show the callers of inlined code\n"
	"  -C, --demangle[=auto]   demangle names\n"
	"  -r, --no-recurse-limit  even long ones; -R, --recurse-limit undoes this\n"
	"  -s, --basenames         leave out directories\n"
	"  -p, --pretty-print      one line for each frame\n";

static struct symfold_error *run_addr2line(struct invocation *invocation, char **arguments)
{
	static const struct long_option flags[] = {
		{"exe", required_argument, NULL, 'e'},
		{"addresses", no_argument, NULL, 'a'},
		{"functions", no_argument, NULL, 'f'},
		{"inlines", no_argument, NULL, 'i'},
		{"demangle", optional_argument, NULL, 'C'},
		{"no-recurse-limit", no_argument, NULL, 'r'},
		{"no-recursion-limit", no_argument, NULL, 'r'},
		{"recurse-limit", no_argument, NULL, 'R'},
		{"recursion-limit", no_argument, NULL, 'R'},
		{"basenames", no_argument, NULL, 's'},
		{"pretty-print", no_argument, NULL, 'p'},
		{"help", no_argument, NULL, 'h'},
		{"version", no_argument, NULL, 'v'},
		{0},
	};
	SCOPED_VALUE(tool_run_deinit)
	struct tool_run run = {"addr2line", addr2line_help, invocation};
	struct addr2line_options options = {.file = "a.out"};
	bool demangles = false, is_unlimited = false;
	TRY(list_arguments(&run, arguments, NULL));
	for (int flag; (flag = getopt_long((int)run.arguments.count, run.arguments.items,
					   ":e:afiCrRsphvV", flags, NULL)) != -1;) {
		if (flag == 'C' && optarg && strcmp(optarg, "auto") != 0)
			return refuse(run.arguments.items[optind - 1]);
		if (strchr(":?hvV", flag))
			TRY(take_common_flag(&run, flag));
		options.file = flag == 'e' ? optarg : options.file;
		options.with_addresses |= flag == 'a';
		options.with_functions |= flag == 'f';
		options.with_inlines |= flag == 'i';
		options.base_names |= flag == 's';
		options.pretty |= flag == 'p';
		demangles |= flag == 'C';
		is_unlimited = flag == 'r' || (is_unlimited && flag != 'R');
	}
	if (run.is_done)
		return NULL;
	TRY(start(&run, !demangles     ? NAME_AS_STORED
			: is_unlimited ? NAME_AS_BINUTILS_UNLIMITED
				       : NAME_AS_BINUTILS));
	return addr2line_answer(&run.conversation, &options)
		       ?: output_finish(run.conversation.output);
}

static const char llvm_help[] =
	"  -e, --obj, --exe FILE         the module; otherwise each line names one\n"
	"  --build-id ID                 the same, by its build id\n"
	"  -a, --addresses               show each address\n"
	"  -f, --functions=linkage|none  whether to show functions\n"
	"  -i, --inlines, --no-inlines   whether to show the callers of inlined code\n"
	"  -C, --demangle, --no-demangle\n"
	"  --output-style LLVM|GNU|JSON\n"
	"  -s, --basenames               leave out directories\n"
	"  -p, --pretty-print            one line for each frame\n"
	"  --verbose                     a line for each fact\n"
	"  --adjust-vma OFFSET           what was added to the module's addresses\n"
	"  --relative-address            a PE's addresses are RVAs\n"
	"  --debug-file-directory DIR    one more place for symbols\n"
	"  --debuginfod, --no-debuginfod whether servers may be asked\n"
	"  --default-arch ARCH           which part of a universal file is meant\n";

enum llvm_flag {
	FLAG_BUILD_ID = 256,
	FLAG_NO_INLINES,
	FLAG_NO_DEMANGLE,
	FLAG_STYLE,
	FLAG_VERBOSE,
	FLAG_ADJUST,
	FLAG_RELATIVE,
	FLAG_DIRECTORY,
	FLAG_SERVERS,
	FLAG_NO_SERVERS,
	FLAG_ARCHITECTURE,
	FLAG_SYMBOL_TABLE,
};

struct llvm_flags {
	struct llvm_options options;
	struct symbol_options *symbols;
	bool demangles;
};

// No value is true.
static bool parse_truth(const char *value, bool *out)
{
	*out = !value || !strcasecmp(value, "true") || !strcmp(value, "1");
	return *out || !strcasecmp(value, "false") || !strcmp(value, "0");
}

static bool parse_style(const char *value, enum llvm_style *out)
{
	static const char *const names[] = {"LLVM", "GNU", "JSON"};
	for (*out = 0; *out < ARRAY_LENGTH(names); ++*out) {
		if (!strcmp(value, names[*out]))
			return true;
	}
	return false;
}

// False if the value cannot be honoured.
static bool take_llvm_flag(struct llvm_flags *flags, int flag, const char *value)
{
	struct llvm_options *options = &flags->options;
	bool truth;
	switch (flag) {
	case 'e':
		options->file = value;
		return true;
	case FLAG_BUILD_ID:
		options->build_id = value;
		return true;
	case 'a':
		return parse_truth(value, &options->layout.with_addresses);
	case 'f':
		options->layout.with_functions = !value || !strcmp(value, "linkage");
		return options->layout.with_functions || !strcmp(value, "none");
	case 'i':
	case FLAG_NO_INLINES:
		return parse_truth(flag == 'i' ? value : "false", &options->with_inlines);
	case 'C':
	case FLAG_NO_DEMANGLE:
		return parse_truth(flag == 'C' ? value : "false", &flags->demangles);
	case FLAG_STYLE:
		return parse_style(value, &options->layout.style);
	case 's':
		return parse_truth(value, &options->layout.base_names);
	case 'p':
		return parse_truth(value, &options->layout.pretty);
	case FLAG_VERBOSE:
		return parse_truth(value, &options->layout.verbose);
	case FLAG_ADJUST:
		return llvm_parse_number(bytes_of_string(value), &options->shift);
	case FLAG_RELATIVE:
		return parse_truth(value, &options->is_relative);
	case FLAG_SERVERS:
	case FLAG_NO_SERVERS:
		flags->symbols->offline = flag == FLAG_NO_SERVERS;
		return true;
	case FLAG_SYMBOL_TABLE:
		return parse_truth(value, &truth) && truth;
	case FLAG_ARCHITECTURE:
		flags->symbols->default_architecture = value;
		return true;
	default:
		return false;
	}
}

static struct symfold_error *run_llvm_symbolizer(struct invocation *invocation, char **arguments)
{
	static const struct long_option names[] = {
		{"obj", required_argument, NULL, 'e'},
		{"exe", required_argument, NULL, 'e'},
		{"build-id", required_argument, NULL, FLAG_BUILD_ID},
		{"addresses", optional_argument, NULL, 'a'},
		{"print-address", optional_argument, NULL, 'a'},
		{"functions", optional_argument, NULL, 'f'},
		{"inlines", optional_argument, NULL, 'i'},
		{"inlining", optional_argument, NULL, 'i'},
		{"no-inlines", no_argument, NULL, FLAG_NO_INLINES},
		{"demangle", optional_argument, NULL, 'C'},
		{"no-demangle", no_argument, NULL, FLAG_NO_DEMANGLE},
		{"output-style", required_argument, NULL, FLAG_STYLE},
		{"basenames", optional_argument, NULL, 's'},
		{"pretty-print", optional_argument, NULL, 'p'},
		{"verbose", optional_argument, NULL, FLAG_VERBOSE},
		{"adjust-vma", required_argument, NULL, FLAG_ADJUST},
		{"relative-address", optional_argument, NULL, FLAG_RELATIVE},
		{"debug-file-directory", required_argument, NULL, FLAG_DIRECTORY},
		{"debuginfod", no_argument, NULL, FLAG_SERVERS},
		{"no-debuginfod", no_argument, NULL, FLAG_NO_SERVERS},
		{"default-arch", required_argument, NULL, FLAG_ARCHITECTURE},
		{"use-symbol-table", optional_argument, NULL, FLAG_SYMBOL_TABLE},
		{"help", no_argument, NULL, 'h'},
		{"version", no_argument, NULL, 'v'},
		{0},
	};
	SCOPED_VALUE(tool_run_deinit)
	struct tool_run run = {"llvm-symbolizer", llvm_help, invocation};
	struct llvm_flags flags = {
		.options = {.layout.with_functions = true, .with_inlines = true},
		.symbols = &invocation->pipeline.options.symbols,
		.demangles = true,
	};
	TRY(list_arguments(&run, arguments, "LLVM_SYMBOLIZER_OPTS"));
	// Older versions took long flags after one dash, and pprof still writes one so.
	for (int flag; (flag = getopt_long_only((int)run.arguments.count, run.arguments.items,
						":e:afiCsphv", names, NULL)) != -1;) {
		if (flag < FLAG_BUILD_ID && strchr(":?hv", flag))
			TRY(take_common_flag(&run, flag));
		else if (flag == FLAG_DIRECTORY)
			TRY(vector_push(&flags.symbols->symbol_paths, optarg));
		else if (!take_llvm_flag(&flags, flag, optarg))
			return refuse(run.arguments.items[optind - 1]);
	}
	if (run.is_done)
		return NULL;
	if (flags.options.layout.pretty && flags.options.layout.style == LLVM_STYLE_JSON)
		return refuse("--pretty-print --output-style=JSON");
	TRY(start(&run, flags.demangles ? NAME_AS_LLVM : NAME_AS_STORED));
	return llvm_symbolizer_answer(&run.conversation, &flags.options)
		       ?: output_finish(run.conversation.output);
}

const struct drop_in *drop_in_named(const char *program)
{
	static const struct drop_in tools[] = {
		{"llvm-symbolizer", run_llvm_symbolizer},
		{"addr2line", run_addr2line},
	};
	for (size_t i = 0; i < ARRAY_LENGTH(tools); i++) {
		if (strstr(basename(program), tools[i].name))
			return &tools[i];
	}
	return NULL;
}
