#include "symbols/load/module_load.h"

#include "symbols/find/finders.h"

struct symfold_error *module_load_create(struct search_context *context, struct module_use use,
					 struct module_load **out)
{
	SCOPED(module_load_destroy) struct module_load *load = NULL;
	TRY(ALLOCATE(load, 1));
	TRY(search_init(&load->search, context, use));
	*out = TAKE(load);
	return NULL;
}

void module_load_destroy(struct module_load *load)
{
	if (!load)
		return;
	index_destroy(load->index);
	search_deinit(&load->search);
	free(load);
}

struct index_source module_load_source(const struct module_load *load)
{
	const struct search *search = &load->search;
	const struct symbol_options *options = &search->context->options;
	return (struct index_source){
		.id = search->id,
		.binary = &search->binary,
		.debug = &search->debug,
		.alternate = &search->alternate,
		.package = search->package,
		.kallsyms = buffer_bytes(&search->kallsyms.text),
		.kallsyms_source = search->kallsyms.source,
		.sysroots = options->sysroots.items,
		.sysroot_count = options->sysroots.count,
		.wants_details = load->wants_details,
		.jobs = load->jobs ?: options->jobs,
		.monitor = search->context->monitor,
	};
}

struct symfold_error *module_loads_find(const struct file_finder *const *finders,
					const load_list *loads)
{
	SCOPED_VALUE(vector_deinit) search_list searches = {0};
	VECTOR_FOR_EACH(load, loads)
		TRY(vector_push(&searches, &(*load)->search));
	return finders_run(finders, &searches);
}
