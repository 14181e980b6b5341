// The subcommands of `symfold cache` that move entries: export, import and push.
#include "cache/export.h"
#include "cache/push.h"
#include "cli/cache.h"
#include "cli/fetch.h"
#include "symbols/cache_contents.h"
#include "symbols/formats.h"

struct push_settings {
	bool all, with_sources;
};

static struct symfold_error *conclude(struct invocation *invocation, const char *verb,
				      const struct cache_totals *totals)
{
	cache_command_summarize(invocation, verb, totals);
	if (totals->faulty)
		return error_create(ERROR_DAMAGED, "files that could not be %s: %zu", verb,
				    totals->faulty);
	return NULL;
}

static struct symfold_error *run_export(struct invocation *invocation, void *own)
{
	const struct fetch_settings *settings = own;
	if (!invocation->output_path)
		return error_create(ERROR_USAGE,
				    "name the archive with -o FILE, or -o - for a pipe");
	SCOPED(cache_destroy) struct cache *cache = NULL;
	struct cache_totals totals = {0};
	TRY(cache_command_open(invocation, 0, SIZE_MAX, &cache));
	SCOPED_VALUE(vector_deinit) identity_list needs = {0};
	if (invocation->operands.count) {
		TRY(fetch_traces(invocation, settings, NULL));
		TRY(symbolizer_list_needs(invocation->pipeline.symbolizer, &needs));
	}
	struct cache_selection selection = {
		.has_every_id = !invocation->operands.count,
		.has_sources = settings->with_sources,
		.remove_source_text = symbols_remove_source_text,
		.embeds_source = symbols_test_for_source,
		.ids = needs.items,
		.count = needs.count,
	};
	TRY(cache_export(cache, &selection, invocation->output, &invocation->monitor, &totals));
	// An archive that lacks a damaged file is still worth having.
	cache_command_summarize(invocation, "exported", &totals);
	return NULL;
}

static struct symfold_error *run_import(struct invocation *invocation, void *settings)
{
	SCOPED(cache_destroy) struct cache *cache = NULL;
	struct cache_totals totals = {0};
	invocation->pipeline.options.symbols.origin = CACHE_ORIGIN_IMPORT;
	TRY(cache_command_open(invocation, 1, SIZE_MAX, &cache));
	VECTOR_FOR_EACH(path, &invocation->operands)
		TRY(cache_import(cache, *path, symbols_check_cache_entry, &invocation->monitor,
				 &totals));
	return conclude(invocation, "imported", &totals);
}

static struct symfold_error *list_pushed(void *report, const struct cache_entry *entry,
					 enum push_outcome outcome)
{
	static const char *const outcomes[] = {
		[PUSH_PRESENT] = "present",
		[PUSH_CONFLICT] = "conflict",
		[PUSH_SENT] = "pushed",
	};
	SCOPED_VALUE(buffer_deinit) struct buffer id = {0};
	identity_append_key(&id, &entry->id);
	REPORT_ROW(report, value_text(outcomes[outcome]), value_text(cache_kind_name(entry->kind)),
		   value_count(entry->size), value_bytes(buffer_bytes(&id)),
		   value_optional_text(entry->name));
	return buffer_check(&id);
}

static struct symfold_error *run_push(struct invocation *invocation, void *own)
{
	static const struct report_column columns[] = {
		{"outcome", "Outcome"}, {"kind", "Kind"}, {"bytes", "Bytes"},
		{"id", "Id"},		{"name", "Name"},
	};
	const struct push_settings *settings = own;
	const struct symbol_options *options = &invocation->pipeline.options.symbols;
	SCOPED(cache_destroy) struct cache *cache = NULL;
	struct cache_totals totals = {0};
	TRY(cache_command_open(invocation, 1, 1, &cache));
	SCOPED(report_destroy) struct report *report = NULL;
	TRY(report_create(invocation->output, invocation->format, &report));
	report_begin_table(report, (struct report_table){"rows", REPORT_COLUMNS(columns)});
	struct push_options push = {
		.store = invocation->operands.items[0],
		.servers = options->servers,
		.offline = options->offline,
		.all_origins = settings->all,
		.traits_of = symbol_file_traits,
		.embeds_source = settings->with_sources ? NULL : symbols_test_for_source,
		.list = list_pushed,
		.context = report,
	};
	TRY(cache_push(cache, &push, &invocation->monitor, &totals));
	report_end_table(report);
	TRY(report_finish(report));
	// The list must be seen even if a damaged file makes the command fail.
	output_flush(invocation->output);
	return conclude(invocation, "pushed", &totals);
}

const struct command cache_export_command = {
	.name = "export",
	.summary = "pack symbols into an archive for another machine",
	.operands = "[TRACE...] -o FILE",
	.description =
		"Writes a zip of what the traces need, after fetching whatever the "
		"cache still lacks. With no trace, writes the whole cache. Only you may read the file.",
	.example = "symfold cache export perf.data -o symbols.zip",
	.groups = OPTIONS_OUTPUT | OPTIONS_EVENT | OPTIONS_SYMBOLS | OPTIONS_SOURCES,
	.options =
		(const struct option[]){
			{"sources", NULL, "also pack source files, which are otherwise left out",
			 option_flag, offsetof(struct fetch_settings, with_sources)},
			{0},
		},
	.settings_size = sizeof(struct fetch_settings),
	.run = run_export,
};

const struct command cache_import_command = {
	.name = "import",
	.summary = "add the content of an exported archive",
	.operands = "FILE...",
	.description =
		"Adds each file of the archives to the cache, after checking its checksum and "
		"identity. Exits 1 if any was refused; the others are still added.",
	.example = "symfold cache import symbols.zip",
	.run = run_import,
};

const struct command cache_push_command = {
	.name = "push",
	.summary = "publish added symbol files to a directory or S3",
	.operands = "STORE",
	.description =
		"Copies the symbol files that `cache add` stored to a directory or to "
		"s3://BUCKET/PREFIX, in the layouts of SymSrv, debuginfod and Breakpad, and lists "
		"them. Files that are there already are left alone.",
	.example = "symfold cache push /srv/symbols\nsymfold cache push s3://builds/symbols",
	.groups = OPTIONS_OUTPUT | OPTIONS_FORMAT | OPTIONS_SERVERS,
	.options =
		(const struct option[]){
			{"all", NULL, "also publish what was fetched, imported or downloaded",
			 option_flag, offsetof(struct push_settings, all)},
			{"sources", NULL, "also publish symbol files that have source text in them",
			 option_flag, offsetof(struct push_settings, with_sources)},
			{0},
		},
	.settings_size = sizeof(struct push_settings),
	.run = run_push,
};
