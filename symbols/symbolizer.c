#include "symbols/symbolizer.h"

#include "symbols/find/jit_search.h"
#include "symbols/find/own_file.h"
#include "symbols/find/standalone.h"
#include "symbols/load/keep.h"
#include "symbols/load/loader.h"
#include "symbols/source/source_finder.h"

struct symbolizer {
	struct loader loader;
	struct source_finder *sources; // made on first use
};

struct symfold_error *symbolizer_create(const struct symbol_options *options,
					struct monitor *monitor, struct symbolizer **out)
{
	SCOPED(symbolizer_destroy) struct symbolizer *symbolizer = NULL;
	TRY(ALLOCATE(symbolizer, 1));
	symbolizer->loader.plan = !options->store			   ? &plain_plan
				  : options->origin == CACHE_ORIGIN_RECORD ? &record_plan
									   : &fetch_plan;
	TRY(search_context_init(&symbolizer->loader.context, options, monitor));
	*out = TAKE(symbolizer);
	return NULL;
}

void symbolizer_destroy(struct symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
	source_finder_destroy(symbolizer->sources);
	loader_deinit(&symbolizer->loader);
	free(symbolizer);
}

static bool is_disabled(const struct symbolizer *symbolizer)
{
	return symbolizer->loader.context.options.no_symbols;
}

struct symfold_error *symbolizer_load(struct symbolizer *symbolizer, const struct trace *trace,
				      struct symbol_request *requests, size_t count)
{
	return loader_load_names(&symbolizer->loader, trace, requests, count);
}

static struct symfold_error *select_no_trace(struct symbolizer *symbolizer)
{
	if (is_disabled(symbolizer))
		return error_create(ERROR_USAGE, "--no-symbols leaves nothing to do");
	return loader_select(&symbolizer->loader, NULL);
}

struct symfold_error *symbolizer_load_standalone(struct symbolizer *symbolizer,
						 struct standalone_request *requests, size_t count)
{
	TRY(select_no_trace(symbolizer));
	return loader_load_standalone(&symbolizer->loader, requests, count);
}

struct symfold_error *symbolizer_store_file(struct symbolizer *symbolizer, const char *path,
					    struct identity *out, bool *is_binary_out)
{
	struct search_context *context = &symbolizer->loader.context;
	SCOPED_VALUE(search_deinit) struct search search = {0};
	TRY(select_no_trace(symbolizer));
	TRY(search_init(&search, context, (struct module_use){&(struct module){0}}));
	TRY(standalone_begin(&search, path, NULL, NULL));
	if (search_richest(&search)->headers.relocatable && identity_is_content_hash(&search.id))
		return error_create(ERROR_UNSUPPORTED, "%s: an object file, which no process runs",
				    path);
	TRY(keep_found_files(&search));
	*out = search.id;
	*is_binary_out = search.binary.path;
	return search_context_keep_text(context, &out->name);
}

struct symfold_error *symbolizer_vouch(struct symbolizer *symbolizer, const struct trace *trace,
				       const struct module *module, const struct identity *id,
				       uint64_t code_digest)
{
	struct search_context *context = &symbolizer->loader.context;
	TRY(loader_select(&symbolizer->loader, trace));
	TRY(manifest_set(&context->manifest, module, &(struct manifest_entry){*id, code_digest}));
	context->manifest_changed = true;
	return search_context_save(context);
}

struct symfold_error *symbolizer_find_sources(struct symbolizer *symbolizer,
					      struct source_request *requests, size_t count)
{
	if (!symbolizer->sources)
		TRY(source_finder_create(&symbolizer->loader.context, &symbolizer->sources));
	return source_finder_get(symbolizer->sources, requests, count);
}

struct symfold_error *symbolizer_list_needs(const struct symbolizer *symbolizer, identity_list *out)
{
	return vector_append(out, symbolizer->loader.identities.items,
			     symbolizer->loader.identities.count);
}

enum date_order symbolizer_date_of_change(struct symbolizer *symbolizer, const struct trace *trace,
					  const struct module *module, int64_t time_ns)
{
	return is_disabled(symbolizer) ? DATE_UNKNOWN
				       : own_file_date_of_change(&symbolizer->loader.context.boot,
								 trace, module, time_ns);
}

struct symfold_error *symbolizer_load_unwind_rules(struct symbolizer *symbolizer,
						   const struct trace *trace, uint32_t module,
						   const struct index_info **out)
{
	enum module_form form = trace->modules.items[module].form;
	*out = NULL;
	if (is_disabled(symbolizer) || (form != FORM_ELF && form != FORM_VDSO))
		return NULL;
	return loader_load_unwind_rules(&symbolizer->loader, trace, &trace->modules.items[module],
					out);
}

struct symfold_error *symbolizer_open_code(struct symbolizer *symbolizer,
					   const struct code_origin *origin,
					   struct module_code **out)
{
	return module_code_open(&symbolizer->loader.context, origin, out);
}

struct symfold_error *symbolizer_find_jit_file(struct symbolizer *symbolizer,
					       const struct trace *trace,
					       const struct jit_query *query, struct jit_file *out)
{
	if (is_disabled(symbolizer)) {
		*out = (struct jit_file){.reason_code = REASON_DISABLED,
					 .reason = "--no-symbols was given"};
		return NULL;
	}
	TRY(loader_select(&symbolizer->loader, trace));
	return jit_search_find(&symbolizer->loader.context, query, out);
}

struct symfold_error *symbolizer_confirm_jit_file(struct symbolizer *symbolizer,
						  const struct trace *trace,
						  const struct jit_query *query,
						  struct jit_file *file)
{
	struct loader *loader = &symbolizer->loader;
	TRY(loader_select(loader, trace));
	TRY(jit_search_confirm(&loader->context, query, file));
	return file->source && loader->plan->see_jit_file
		       ? loader->plan->see_jit_file(&loader->context, query, file)
		       : NULL;
}
