#include "cli/shared_options.h"

#define FIELD(member) offsetof(struct invocation, member)
#define PIPELINE(member) FIELD(pipeline.options.member)

static struct symfold_error *parse_start(const struct option *option, const char *value,
					 void *field)
{
	struct selection *selection = field;
	selection->has_start = true;
	return option_milliseconds(option, value, &selection->start_ns);
}

static struct symfold_error *parse_end(const struct option *option, const char *value, void *field)
{
	struct selection *selection = field;
	selection->has_end = true;
	return option_milliseconds(option, value, &selection->end_ns);
}

static struct symfold_error *parse_weight(const struct option *option, const char *value,
					  void *field)
{
	unsigned index = 0;
	TRY(option_choice(option, value, &index));
	*(bool *)field = index;
	return NULL;
}

static struct symfold_error *parse_signatures(const struct option *option, const char *value,
					      void *field)
{
	enum name_style *style = field;
	if (*style != NAME_AS_STORED)
		*style = NAME_SIGNATURE;
	return NULL;
}

static struct symfold_error *parse_no_demangle(const struct option *option, const char *value,
					       void *field)
{
	*(enum name_style *)field = NAME_AS_STORED;
	return NULL;
}

// Its field is the whole invocation.
static struct symfold_error *parse_fetch_percent(const struct option *option, const char *value,
						 void *field)
{
	struct invocation *invocation = field;
	invocation->has_fetch_percent = true;
	return option_percent(option, value, &invocation->pipeline.options.symbols.fetch_percent);
}

static const struct option output_options[] = {
	{"output", "FILE", "write to FILE, which appears whole or not at all", option_text,
	 FIELD(output_path), 'o'},
	{0},
};

static const struct option format_options[] = {
	{"format", "text|csv|json", "the form of the output (text)", option_choice, FIELD(format)},
	{0},
};

static const struct option input_options[] = {
	{"input-format", "NAME", "the traces' format, instead of telling it from their content",
	 option_text, PIPELINE(input_format)},
	{"strict", NULL, "exit 3 if a trace is damaged or cut", option_flag, FIELD(strict)},
	{0},
};

static const struct option selection_options[] = {
	{"process", "NAME", "keep only this process; case and .exe do not matter", option_text_list,
	 PIPELINE(view.selection.process_names)},
	{"pid", "N", "keep only this process id", option_id_list, PIPELINE(view.selection.pids)},
	{"tid", "N", "keep only this thread id", option_id_list, PIPELINE(view.selection.tids)},
	{"start", "MS", "begin so many milliseconds after the trace's start", parse_start,
	 PIPELINE(view.selection)},
	{"end", "MS", "end so many milliseconds after the trace's start", parse_end,
	 PIPELINE(view.selection)},
	{"idle", NULL, "keep ETW's idle samples", option_flag, PIPELINE(keep_idle)},
	{"managed-only", NULL, "keep only .NET samples taken in managed code", option_flag,
	 PIPELINE(managed_only)},
	{0},
};

static const struct option event_options[] = {
	{"event", "NAME", "an event from `info`, or alloc, heap, off-cpu or commit", option_text,
	 PIPELINE(event)},
	{"weight", "period|samples", "weigh by the event's own quantity, or count samples",
	 parse_weight, PIPELINE(view.weigh_samples)},
	{"priority", "PATTERN->N;...", "type priorities for --event heap", option_text_list,
	 PIPELINE(priorities)},
	{0},
};

static const struct option pattern_options[] = {
	{"group", "PATTERNS", "group frames: PAT->NAME, or PAT=>NAME to keep entry points",
	 option_text_list, PIPELINE(view.group)},
	{"fold", "PATTERNS", "give matching frames' weight to their callers", option_text_list,
	 PIPELINE(view.fold)},
	{"include", "PATTERNS", "keep only stacks that match every pattern", option_text_list,
	 PIPELINE(view.include)},
	{"exclude", "PATTERNS", "drop stacks that match any pattern", option_text_list,
	 PIPELINE(view.exclude)},
	{"preset", "NAME",
	 "modules, module-entries, classes, just-my-code, no-kernel or no-unnamed",
	 option_text_list, PIPELINE(view.presets)},
	{"fold-percent", "N", "fold what has less than N% into its caller", option_percent,
	 PIPELINE(view.fold_percent)},
	{"collapse-recursion", NULL, "merge direct recursion", option_flag,
	 PIPELINE(view.collapse_recursion)},
	{0},
};

static const struct option frame_options[] = {
	{"root", "name|pid|tid|none", "the first frame: NAME, NAME-PID, NAME-PID/TID or none",
	 option_choice, PIPELINE(naming.root)},
	{"modules", NULL, "show module!function", option_flag, PIPELINE(naming.with_modules)},
	{"annotate", NULL, "mark kernel, JIT and inlined frames with _[k], _[j] and _[i]",
	 option_flag, PIPELINE(naming.annotate)},
	{0},
};

static const struct option name_options[] = {
	{"signatures", NULL, "keep argument lists and Rust hashes", parse_signatures,
	 PIPELINE(naming.style)},
	{"no-demangle", NULL, "keep names as stored", parse_no_demangle, PIPELINE(naming.style)},
	{"no-inlines", NULL, "leave out inlined calls", option_flag, PIPELINE(naming.no_inlines)},
	{0},
};

static const struct option symbol_options[] = {
	{"symbols", "PATH", "a directory, store or server, as in _NT_SYMBOL_PATH", option_text_list,
	 PIPELINE(symbols.symbol_paths)},
	{"sysroot", "DIR", "where the recording machine's files are", option_text_list,
	 PIPELINE(symbols.sysroots)},
	{"fetch-percent", "N", "download only for modules on N% of the stacks (1; 0 for fetch)",
	 parse_fetch_percent},
	{"retry-misses", NULL, "ask servers again for files that they lacked", option_flag,
	 PIPELINE(symbols.retry_misses)},
	{"no-symbols", NULL, "open no symbol file", option_flag, PIPELINE(symbols.no_symbols)},
	{0},
};

static const struct option server_options[] = {
	{"offline", NULL, "open no socket", option_flag, PIPELINE(symbols.offline)},
	{"credentials", "FILE", "passwords, tokens and headers for servers", option_text,
	 PIPELINE(symbols.servers.credentials_file)},
	{"ca-file", "FILE", "trust the certificate authorities in this PEM file", option_text,
	 PIPELINE(symbols.servers.ca_file)},
	{"timeout", "SECONDS", "end a transfer that stalls this long (30; debuginfod 90)",
	 option_unsigned, PIPELINE(symbols.servers.stall_seconds)},
	{"max-download", "SIZE", "refuse a larger file (16G)", option_size,
	 PIPELINE(symbols.servers.download_bytes)},
	{"max-download-time", "SECONDS", "the time allowed for one file (3600)", option_unsigned,
	 PIPELINE(symbols.servers.download_seconds)},
	{0},
};

static const struct option general_options[] = {
	{"cache", "DIR", "the cache (else $SYMFOLD_CACHE, else ~/.cache/symfold)", option_text,
	 PIPELINE(symbols.cache_directory)},
	{"jobs", "N", "threads and indexers to use (one for each CPU)", option_unsigned,
	 PIPELINE(jobs), 'j'},
	{"quiet", NULL, "no notes and no progress; warnings stay", option_flag, FIELD(quiet), 'q'},
	{"help", NULL, "show this help", option_flag, FIELD(wants_help), 'h'},
	{0},
};

const struct option_group option_groups[] = {
	{OPTIONS_OUTPUT, "Input and output", output_options},
	{OPTIONS_FORMAT, "Input and output", format_options},
	{OPTIONS_INPUT, "Input and output", input_options},
	{OPTIONS_EVENT, "Choosing samples", event_options},
	{OPTIONS_SELECTION, "Choosing samples", selection_options},
	{OPTIONS_PATTERNS, "Patterns (see symfold-patterns(7))", pattern_options},
	{OPTIONS_FRAMES, "Frame names", frame_options},
	{OPTIONS_NAMES, "Frame names", name_options},
	{OPTIONS_SYMBOLS, "Symbols", symbol_options},
	{OPTIONS_SYMBOLS | OPTIONS_SERVERS, "Servers", server_options},
	{0, "General", general_options},
	{0},
};
