#include "symbols/find/finders.h"
#include "symbols/find/jit_search.h"
#include "symbols/load/indexing.h"
#include "symbols/load/keep.h"
#include "symbols/load/plan.h"
#include "symbols/load/stored_index.h"

static struct symfold_error *keep_and_index(struct module_load *load)
{
	TRY(keep_found_files(&load->search));
	if (!indexing_could_improve(load))
		return NULL;
	if (load->must_not_be_stored || !indexing_may_be_shared(load))
		return indexing_build_wanted(load);
	bool is_new;
	TRY(indexing_build_whole(load, &is_new));
	return is_new ? indexing_store_whole(load) : NULL;
}

// A stored index spares no search here, since its files must be in the cache too.
static struct symfold_error *load_names(load_list *loads)
{
	VECTOR_FOR_EACH(load, loads)
		indexing_open_names(*load);
	TRY(module_loads_find(finders_of_names, loads));
	TRY(module_loads_find(finders_of_code_to_store, loads));
	return indexing_run(loads, keep_and_index);
}

static struct symfold_error *load_unwind_rules(load_list *loads)
{
	VECTOR_FOR_EACH(load, loads)
		indexing_open_unwind_rules(*load);
	TRY(module_loads_find(finders_of_all_unwind_rules, loads));
	VECTOR_FOR_EACH(load, loads) {
		bool is_new;
		TRY(keep_found_files(&(*load)->search));
		TRY(indexing_build_unwind_rules(*load, &is_new));
		if (is_new)
			TRY(stored_index_put(*load));
	}
	return NULL;
}

// Notes whatever the trace alone will not tell once the files have gone.
static struct symfold_error *add_to_manifest(struct search *search)
{
	struct search_context *context = search->context;
	const struct module *module = search_module(search);
	struct manifest_entry entry = {search->id,
				       search->is_code_proven ? search->code_digest : 0};
	entry.id.name = NULL;
	bool is_as_recorded =
		identity_equal(&search->id, &module->id) || (!search->id.kind && !module->id.kind);
	if ((search->form == FORM_PE || is_as_recorded) && !entry.code_digest)
		return NULL;
	context->manifest_changed = true;
	return manifest_set(&context->manifest, module, &entry);
}

const struct load_plan fetch_plan = {
	.load_names = load_names,
	.load_unwind_rules = load_unwind_rules,
	.see_trace = keep_archived_pdbs,
	.see_identity = add_to_manifest,
	.see_jit_file = jit_search_keep,
};

static struct symfold_error *load_names_and_keep_files(load_list *loads)
{
	TRY(plain_plan.load_names(loads));
	VECTOR_FOR_EACH(load, loads)
		TRY(keep_found_files(&(*load)->search));
	return NULL;
}

const struct load_plan record_plan = {
	.load_names = load_names_and_keep_files,
	.load_unwind_rules = load_unwind_rules,
	.see_identity = add_to_manifest,
	.see_jit_file = jit_search_keep,
};
