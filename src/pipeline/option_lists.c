#include "pipeline/option_lists.h"

#include "cache/source_servers.h"
#include "pipeline/pipeline.h"
#include "query/totals.h"

#define FIELD(member) offsetof(struct pipeline_options, member)

static struct symfold_error *parse_start(const struct option *option, const char *value,
					 void *field)
{
	struct selection *selection = field;
	TRY(option_milliseconds(option, value, &selection->start_ns));
	selection->has_start = true;
	return NULL;
}

static struct symfold_error *parse_end(const struct option *option, const char *value, void *field)
{
	struct selection *selection = field;
	TRY(option_milliseconds(option, value, &selection->end_ns));
	selection->has_end = true;
	return NULL;
}

static struct symfold_error *parse_label(const struct option *option, const char *value,
					 void *field)
{
	if (*value == '=' || !strchr(value, '='))
		return error_create(ERROR_USAGE, "'%s' is not KEY=VALUE", value);
	return option_text_list(option, value, field);
}

static struct symfold_error *parse_source_path(const struct option *option, const char *value,
					       void *field)
{
	const char *equals = strchr(value, '=');
	if (!equals || !equals[1])
		return error_create(ERROR_USAGE, "'%s' is not FROM=TO", value);
	return option_text_list(option, value, field);
}

static struct symfold_error *parse_source_server(const struct option *option, const char *value,
						 void *field)
{
	return source_servers_check_url(value) ?: option_text_list(option, value, field);
}

// For an option whose last choice is `label:KEY`. `key` is set only for that one.
static struct symfold_error *parse_choice_or_label(const struct option *option, const char *value,
						   void *index, const char **key)
{
	static const char prefix[] = "label:";
	if (!bytes_starts_with(bytes_of_string(value), prefix) || !value[strlen(prefix)])
		return option_choice(option, value, index);
	*key = value + strlen(prefix);
	return option_choice(option, "label:KEY", index);
}

static struct symfold_error *parse_root(const struct option *option, const char *value, void *field)
{
	struct naming_options *naming = field;
	return parse_choice_or_label(option, value, &naming->root, &naming->root_label);
}

struct symfold_error *option_totals_key(const struct option *option, const char *value, void *field)
{
	struct totals_options *totals = field;
	return parse_choice_or_label(option, value, &totals->by, &totals->label);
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

// Its field is the whole of the options.
static struct symfold_error *parse_fetch_percent(const struct option *option, const char *value,
						 void *field)
{
	struct pipeline_options *options = field;
	options->has_fetch_percent = true;
	return option_percent(option, value, &options->symbols.fetch_percent);
}

const struct option selection_options[] = {
	{"process", "NAME", "keep only this process; case and .exe do not matter", option_text_list,
	 FIELD(view.selection.process_names)},
	{"pid", "N", "keep only this process id", option_id_list, FIELD(view.selection.pids)},
	{"tid", "N", "keep only this thread id", option_id_list, FIELD(view.selection.tids)},
	{"label", "KEY=VALUE",
	 "keep only samples with this label; one key's values are alternatives", parse_label,
	 FIELD(view.selection.labels)},
	{"start", "TIME", "begin so long after the trace's start: milliseconds, or as in 5s",
	 parse_start, FIELD(view.selection)},
	{"end", "TIME", "end so long after the trace's start", parse_end, FIELD(view.selection)},
	{"idle", NULL, "keep idle samples, such as ETW's, V8's and Firefox's", option_flag,
	 FIELD(keep_idle)},
	{"managed-only", NULL, "keep only .NET samples taken in managed code", option_flag,
	 FIELD(managed_only)},
	{0},
};

const struct option event_options[] = {
	{"event", "NAME", "an event from `info`, or wall, off-cpu, woken-by, alloc, heap or commit",
	 option_text, FIELD(event)},
	{"weight", "period|samples", "weigh by the event's own quantity, or count samples",
	 parse_weight, FIELD(view.weigh_samples)},
	{"priority", "PATTERN->N;...", "type priorities for --event heap", option_text_list,
	 FIELD(priorities)},
	{0},
};

const struct option pattern_options[] = {
	{"group", "PATTERNS", "group frames: PAT->NAME, or PAT=>NAME to keep entry points",
	 option_text_list, FIELD(view.group)},
	{"fold", "PATTERNS", "give matching frames' weight to their callers", option_text_list,
	 FIELD(view.fold)},
	{"include", "PATTERNS", "keep only stacks that match every pattern", option_text_list,
	 FIELD(view.include)},
	{"exclude", "PATTERNS", "drop stacks that match any pattern", option_text_list,
	 FIELD(view.exclude)},
	{"preset", "NAME",
	 "modules, module-entries, classes, templates, just-my-code, no-kernel, no-system or no-unnamed",
	 option_text_list, FIELD(view.presets)},
	{"fold-percent", "N", "fold what has less than N% into its caller", option_percent,
	 FIELD(view.fold_percent)},
	{"collapse-recursion", NULL, "merge direct recursion", option_flag,
	 FIELD(view.collapse_recursion)},
	{0},
};

const struct option frame_options[] = {
	{"root", "name|pid|tid|none|label:KEY",
	 "the first frame: NAME, NAME-PID, NAME-PID/TID, none, or a label's value", parse_root,
	 FIELD(view.naming)},
	{"modules", NULL, "show module!function", option_flag, FIELD(view.naming.with_modules)},
	{"unnamed", "function|module",
	 "show code without a name as [app+0x1a2b0] where its bounds are known, or as [app]",
	 option_choice, FIELD(view.naming.unnamed)},
	{"annotate", NULL, "mark kernel, JIT and inlined frames with _[k], _[j] and _[i]",
	 option_flag, FIELD(view.naming.annotate)},
	{"show-art-frames", NULL, "keep the frames of Android's Java interpreter", option_flag,
	 FIELD(view.naming.with_art_frames)},
	{0},
};

const struct option name_options[] = {
	{"signatures", NULL, "keep argument lists and Rust hashes", parse_signatures,
	 FIELD(view.naming.style)},
	{"no-demangle", NULL, "keep names as stored", parse_no_demangle, FIELD(view.naming.style)},
	{"no-inlines", NULL, "leave out inlined calls", option_flag, FIELD(view.naming.no_inlines)},
	{0},
};

const struct option symbol_options[] = {
	{"symbols", "PATH", "a file, directory, store or server, as in _NT_SYMBOL_PATH",
	 option_text_list, FIELD(symbols.symbol_paths)},
	{"sysroot", "DIR", "where the recording machine's files are", option_text_list,
	 FIELD(symbols.sysroots)},
	{"fetch-percent", "N", "download only for modules on N% of the stacks (1; 0 for fetch)",
	 parse_fetch_percent},
	{"retry-misses", NULL, "ask servers again for files that they lacked", option_flag,
	 FIELD(symbols.retry_misses)},
	{"no-symbols", NULL, "open no symbol file", option_flag, FIELD(symbols.no_symbols)},
	{0},
};

const struct option source_options[] = {
	{"source-path", "FROM=TO", "the source that was compiled in FROM is now in TO",
	 parse_source_path, FIELD(symbols.source_paths)},
	{"source-server", "URL", "fetch a PDB's source URLs if they lie below this one",
	 parse_source_server, FIELD(symbols.source_servers)},
	{0},
};

const struct option server_options[] = {
	{"offline", NULL, "open no socket", option_flag, FIELD(symbols.offline)},
	{"credentials", "FILE", "passwords, tokens and headers for servers", option_text,
	 FIELD(symbols.servers.credentials_file)},
	{"ca-file", "FILE", "trust the certificate authorities in this PEM file", option_text,
	 FIELD(symbols.servers.ca_file)},
	{"timeout", "SECONDS", "end a transfer that stalls this long (30; debuginfod 90)",
	 option_unsigned, FIELD(symbols.servers.stall_seconds)},
	{"max-download", "SIZE", "refuse a larger file (16G)", option_size,
	 FIELD(symbols.servers.download_bytes)},
	{"max-download-time", "SECONDS", "the time allowed for one file (3600)", option_unsigned,
	 FIELD(symbols.servers.download_seconds)},
	{0},
};

const struct option input_options[] = {
	{"input-format", "NAME", "the traces' format, instead of telling it from their content",
	 option_text, FIELD(input_format)},
	{0},
};

const struct option resource_options[] = {
	{"cache", "DIR", "the cache (else $SYMFOLD_CACHE, else ~/.cache/symfold)", option_text,
	 FIELD(symbols.cache_directory)},
	{"jobs", "N", "threads and indexers to use (one for each CPU)", option_unsigned,
	 FIELD(jobs), 'j'},
	{0},
};
