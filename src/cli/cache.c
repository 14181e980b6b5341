// `symfold cache`, and those of its subcommands that stay inside the cache.
#include "cli/cache.h"

#include "base/text.h"
#include "cache/inventory.h"
#include "symbols/cache_contents.h"

struct verify_settings {
	bool repair;
};

struct prune_settings {
	struct prune_limits limits;
	bool dry_run;
};

struct symfold_error *cache_command_open(const struct invocation *invocation, size_t least,
					 size_t most, struct cache **out)
{
	if (invocation->operands.count < least)
		return error_create(ERROR_USAGE, "an argument is missing");
	if (invocation->operands.count > most)
		return error_create(ERROR_USAGE, "unexpected argument '%s'",
				    invocation->operands.items[most]);
	const struct symbol_options *options = &invocation->pipeline.options.symbols;
	TRY(cache_open(options->cache_directory, options->origin, out));
	if (!*cache_directory(*out))
		return error_create(ERROR_USAGE, "HOME is not set; name a cache with --cache");
	return NULL;
}

void cache_command_summarize(struct invocation *invocation, const char *verb,
			     const struct cache_totals *totals)
{
	SCOPED_VALUE(buffer_deinit) struct buffer present = {0};
	if (totals->present)
		buffer_printf(&present, "; %zu there already", totals->present);
	monitor_note(&invocation->monitor, "%s %zu file%s (%s)%s", verb, totals->files,
		     totals->files == 1 ? "" : "s", text_of_size(totals->bytes).string,
		     buffer_string(&present));
}

static struct symfold_error *run_path(struct invocation *invocation, void *settings)
{
	SCOPED(cache_destroy) struct cache *cache = NULL;
	TRY(cache_command_open(invocation, 0, 0, &cache));
	output_printf(invocation->output, "%s\n", cache_directory(cache));
	return NULL;
}

static struct symfold_error *run_list(struct invocation *invocation, void *settings)
{
	static const struct report_column columns[] = {
		{"kind", "Kind"},   {"variant", NULL},
		{"bytes", "Bytes"}, {"last_used", "Last used", .spare_rank = 1},
		{"id", "Id"},	    {"name", "Name"},
		{"path", NULL},	    {"origin", "Origin", .spare_rank = 2},
	};
	SCOPED(cache_destroy) struct cache *cache = NULL;
	SCOPED_VALUE(inventory_deinit) struct inventory inventory = {0};
	SCOPED(report_destroy) struct report *report = NULL;
	TRY(cache_command_open(invocation, 0, 0, &cache));
	TRY(inventory_take(cache, &inventory));
	TRY(report_create(invocation->output, invocation->format, &report));
	report_field(report, "path", "Cache", value_text(cache_directory(cache)));
	report_field(report, "version", NULL, value_count(CACHE_FORMAT_VERSION));
	report_field(report, "files", "Files", value_count(inventory.files.count));
	report_field(report, "bytes", "Bytes", value_count(inventory_bytes(&inventory)));

	SCOPED_VALUE(buffer_deinit) struct buffer id = {0};
	report_begin_table(report, (struct report_table){"rows", REPORT_COLUMNS(columns)});
	VECTOR_FOR_EACH(file, &inventory.files) {
		const struct cache_entry *entry = &file->entry;
		buffer_clear(&id);
		identity_append_key(&id, &entry->id);
		TRY(buffer_check(&id));
		const char *origin = cache_origin_name(cache_origin_read(file->path, entry));
		int64_t used_seconds = MIN_OF(MAX_OF(file->used.tv_sec, 0), UINT32_MAX);
		REPORT_ROW(report, value_text(cache_kind_name(entry->kind)),
			   value_optional_text(entry->variant), value_count(file->bytes),
			   value_utc(used_seconds * 1000000000), value_bytes(buffer_bytes(&id)),
			   value_optional_text(entry->name), value_text(file->path),
			   value_optional_text(origin ?: ""));
	}
	report_end_table(report);
	return report_finish(report);
}

static struct symfold_error *run_verify(struct invocation *invocation, void *own)
{
	const struct verify_settings *settings = own;
	SCOPED(cache_destroy) struct cache *cache = NULL;
	struct cache_totals totals = {0};
	TRY(cache_command_open(invocation, 0, 0, &cache));
	TRY(cache_verify(cache, symbols_check_cache_entry, settings->repair, &invocation->monitor,
			 &totals));
	cache_command_summarize(invocation, "checked", &totals);
	if (totals.faulty && !settings->repair)
		return error_create(
			ERROR_DAMAGED,
			"damaged files in %s: %zu; `symfold cache verify --repair` removes them",
			cache_directory(cache), totals.faulty);
	monitor_note(&invocation->monitor, "damaged files%s: %zu", totals.faulty ? " removed" : "",
		     totals.faulty);
	return NULL;
}

static struct symfold_error *run_prune(struct invocation *invocation, void *own)
{
	const struct prune_settings *settings = own;
	if (settings->limits.most_bytes == UINT64_MAX &&
	    settings->limits.most_unused_seconds == UINT64_MAX)
		return error_create(ERROR_USAGE, "say what to keep with --max-size or --max-age");
	SCOPED(cache_destroy) struct cache *cache = NULL;
	struct cache_totals totals = {0};
	TRY(cache_command_open(invocation, 0, 0, &cache));
	TRY(cache_prune(cache, settings->limits, settings->dry_run, &invocation->monitor, &totals));
	cache_command_summarize(invocation, settings->dry_run ? "would remove" : "removed",
				&totals);
	return NULL;
}

static const struct command path_command = {
	.name = "path",
	.summary = "print the cache's directory",
	.operands = "",
	.description = "Prints the cache's directory, which need not exist yet.",
	.example = "symfold cache path",
	.groups = OPTIONS_OUTPUT,
	.run = run_path,
};

static const struct command list_command = {
	.name = "list",
	.summary = "list what is stored",
	.operands = "",
	.description = "Lists each stored file with its kind, size, last use, identity and origin.",
	.example = "symfold cache list --format json",
	.groups = OPTIONS_OUTPUT | OPTIONS_FORMAT,
	.run = run_list,
};

static const struct command verify_command = {
	.name = "verify",
	.summary = "check every stored file",
	.operands = "",
	.description = "Checks each stored file's size, checksum and identity. Exits 1 if one is "
		       "damaged and --repair is not given.",
	.example = "symfold cache verify --repair",
	.options =
		(const struct option[]){
			{"repair", NULL, "remove damaged files", option_flag,
			 offsetof(struct verify_settings, repair)},
			{0},
		},
	.settings_size = sizeof(struct verify_settings),
	.run = run_verify,
};

static const struct command prune_command = {
	.name = "prune",
	.summary = "remove what was used least recently",
	.operands = "",
	.description = "Removes whole modules and traces, the least recently used first, until the "
		       "limits hold. Files that symfold did not write are left alone.",
	.example = "symfold cache prune --max-size 10G --max-age 90d",
	.options =
		(const struct option[]){
			{"max-size", "SIZE",
			 "keep at most so much, such as 500M; 0 empties the cache", option_size,
			 offsetof(struct prune_settings, limits.most_bytes)},
			{"max-age", "AGE",
			 "keep only what was used within this time, such as 12h or 30d", option_age,
			 offsetof(struct prune_settings, limits.most_unused_seconds)},
			{"dry-run", NULL, "only say how much would go", option_flag,
			 offsetof(struct prune_settings, dry_run)},
			{0},
		},
	.settings_size = sizeof(struct prune_settings),
	.defaults = &(const struct prune_settings){{UINT64_MAX, UINT64_MAX}},
	.run = run_prune,
};

static const struct command *const subcommands[] = {
	&path_command,	       &list_command,	    &cache_add_command,
	&verify_command,       &prune_command,	    &cache_export_command,
	&cache_import_command, &cache_push_command, NULL,
};

const struct command cache_command = {
	.name = "cache",
	.summary = "look after the symbol cache, and carry it elsewhere",
	.operands = "[ARGUMENT...]",
	.description = "The cache keeps symbol files, their indexes and what `fetch` learnt about "
		       "traces. Any number of processes may share it. See symfold-cache(5).",
	.example = "symfold cache list\nsymfold cache export perf.data -o symbols.zip",
	.subcommands = subcommands,
};
