#include "cli/fetch.h"

#include "cli/terminal.h"
#include "pipeline/sources.h"

static const struct report_column columns[] = {
	{"trace", NULL},   {"name", "Module"}, {"id", "Identity"}, {NULL, "Symbols"},
	{"symbols", NULL}, {"reason", NULL},   {"advice", NULL},
};

// What became of a module's sampled addresses.
struct sampled_code {
	bool has_named, has_unnamed;
};

// A stripped file has symbols for its exports, which is no use if the samples lie elsewhere.
static bool has_symbols(const struct profile_module *module, struct sampled_code code)
{
	return module->symbols && (code.has_named || !code.has_unnamed);
}

static struct symfold_error *add_row(struct report *report, const char *trace,
				     const struct profile *profile,
				     const struct profile_module *module, struct sampled_code code)
{
	uint32_t symbols = has_symbols(module, code) ? module->symbols : 0;
	SCOPED_VALUE(buffer_deinit) struct buffer status = {0};
	buffer_append_string(&status, symbols ? profile_text(profile, symbols) : "none");
	if (module->reason)
		buffer_printf(&status, ": %s", profile_text(profile, module->reason));
	if (module->lines)
		buffer_printf(&status, "; lines from %s", profile_text(profile, module->lines));
	else if (module->lines_reason)
		buffer_printf(&status, "; no lines: %s",
			      profile_text(profile, module->lines_reason));
	REPORT_ROW(report, value_text(trace), value_text(profile_text(profile, module->name)),
		   value_optional_text(profile_text(profile, module->id)),
		   value_bytes(buffer_bytes(&status)),
		   value_optional_text(profile_text(profile, symbols)),
		   value_optional_text(profile_text(profile, module->reason)),
		   value_optional_text(profile_text(profile, module->advice)));
	return buffer_check(&status);
}

static struct symfold_error *fetch_trace(struct invocation *invocation, const char *path,
					 struct report *report)
{
	SCOPED(profile_destroy) struct profile *profile = NULL;
	TRY(pipeline_load(&invocation->pipeline, &(trace_paths){&path, 1},
			  LOAD_EVERYTHING | LOAD_EVERY_STACK, &profile));
	terminal_clear_progress();
	SCOPED(free) struct sampled_code *codes = NULL;
	TRY(ALLOCATE(codes, profile->modules.count));
	VECTOR_FOR_EACH(frame, &profile->frames) {
		if (frame->module == NO_ID)
			continue;
		codes[frame->module].has_named |= !(frame->flags & FRAME_UNNAMED);
		codes[frame->module].has_unnamed |= frame->flags & FRAME_UNNAMED;
	}
	size_t named = 0, partly_named = 0, known = 0;
	for (size_t i = 0; i < profile->modules.count; i++) {
		const struct profile_module *module = &profile->modules.items[i];
		if (module->kind == MODULE_UNKNOWN)
			continue;
		known++;
		if (has_symbols(module, codes[i])) {
			named++;
			partly_named += module->reason && codes[i].has_unnamed;
		}
		if (report)
			TRY(add_row(report, path, profile, module, codes[i]));
	}
	SCOPED_VALUE(buffer_deinit) struct buffer remark = {0};
	if (partly_named)
		buffer_printf(&remark, ", %zu of them for only a part of the sampled code",
			      partly_named);
	if (partly_named || named < known)
		buffer_append_string(&remark, "; `symfold modules` lists the places tried");
	monitor_note(&invocation->monitor, "%s: %zu of %zu modules have symbols%s", path, named,
		     known, buffer_string(&remark));
	return invocation->pipeline.options.symbols.store_sources
		       ? pipeline_fetch_sources(&invocation->pipeline, profile, path)
		       : NULL;
}

struct symfold_error *fetch_traces(struct invocation *invocation,
				   const struct fetch_settings *settings, struct report *report)
{
	struct symbol_options *options = &invocation->pipeline.options.symbols;
	if (options->no_symbols)
		return error_create(ERROR_USAGE, "--no-symbols leaves nothing to fetch");
	options->store = true;
	options->store_sources = settings->with_sources;
	options->origin = CACHE_ORIGIN_FETCH;
	if (!invocation->pipeline.options.has_fetch_percent)
		options->fetch_percent = 0;
	// One at a time, since their weights need not add up.
	VECTOR_FOR_EACH(path, &invocation->operands)
		TRY(fetch_trace(invocation, *path, report));
	return NULL;
}

static struct symfold_error *run(struct invocation *invocation, void *settings)
{
	SCOPED(report_destroy) struct report *report = NULL;
	TRY(report_create(invocation->output, invocation->format, &report));
	report_begin_table(report, (struct report_table){"rows", REPORT_COLUMNS(columns)});
	TRY(fetch_traces(invocation, settings, report));
	report_end_table(report);
	return report_finish(report);
}

const struct command fetch_command = {
	.name = "fetch",
	.summary = "put in the cache all the symbols that traces need",
	.description =
		"Downloads or copies, and indexes, the symbols of every module on the traces' "
		"stacks, with their kallsyms, vdso and JIT files. The traces then stay "
		"readable offline, and after a rebuild, an upgrade or a reboot.",
	.example = "symfold fetch perf.data\n"
		   "symfold fetch app.etl --symbols 'srv*https://symbols.example.com'",
	.groups = OPTIONS_OUTPUT | OPTIONS_FORMAT | OPTIONS_INPUT | OPTIONS_EVENT |
		  OPTIONS_SYMBOLS | OPTIONS_SOURCES,
	.options =
		(const struct option[]){
			{"sources", NULL, "also keep the source files of sampled lines",
			 option_flag, offsetof(struct fetch_settings, with_sources)},
			{0},
		},
	.settings_size = sizeof(struct fetch_settings),
	.run = run,
};
