#include "symbols/find/finders.h"
#include "symbols/load/indexing.h"
#include "symbols/load/pieces.h"
#include "symbols/load/plan.h"
#include "symbols/load/stored_index.h"

enum extent { EXTENT_WANTED, EXTENT_PIECE, EXTENT_WHOLE };

static enum extent choose_extent(const struct module_load *load)
{
	if (!indexing_may_be_shared(load) || stored_index_has_mark(load, MARK_OUTGROWN))
		return EXTENT_WANTED;
	// A stream of addresses, or of traces, would otherwise start an indexer again and again.
	if (load->was_wanted_before)
		return EXTENT_WHOLE;
	if (load->must_not_be_stored)
		return load->index ? EXTENT_WHOLE : EXTENT_WANTED;
	if (pieces_suit(load))
		return EXTENT_PIECE;
	// Split DWARF is kept only as an index, and the next build replaces its .dwo files.
	if (load->search.context->options.store)
		return EXTENT_WHOLE;
	// A kernel always returns, and its whole index would slow the second run past the first.
	if (load->index || load->search.kallsyms.source || stored_index_has_mark(load, MARK_SEEN))
		return EXTENT_WHOLE;
	stored_index_set_mark(load, MARK_SEEN);
	return EXTENT_WANTED;
}

static struct symfold_error *build(struct module_load *load)
{
	enum extent extent = choose_extent(load);
	if (extent == EXTENT_WANTED)
		return indexing_build_wanted(load);
	bool is_new;
	TRY(extent == EXTENT_PIECE ? indexing_build_piece(load, &is_new)
				   : indexing_build_whole(load, &is_new));
	if (is_new)
		error_destroy(indexing_store_whole(load));
	return NULL;
}

static void open_stored(struct module_load *load)
{
	struct search *search = &load->search;
	// One module has many Breakpad files, with inlines or without, and the user named this one.
	if (search->is_standalone && search->debug.kind == CACHE_BREAKPAD) {
		load->must_not_be_stored = true;
		return;
	}
	indexing_open_names(load);
	search->is_settled |= indexing_is_final(load);
	const struct index_info *info = load->index ? index_info(load->index) : NULL;
	if (info && !info->is_outdated && info->is_detailed == load->wants_details)
		search->indexed = info;
}

static struct symfold_error *load_names(load_list *loads)
{
	VECTOR_FOR_EACH(load, loads)
		open_stored(*load);
	TRY(module_loads_find(finders_of_names, loads));
	SCOPED_VALUE(vector_deinit) load_list improvable = {0};
	VECTOR_FOR_EACH(load, loads) {
		if (indexing_could_improve(*load) &&
		    !((*load)->index && stored_index_has_mark(*load, MARK_EXHAUSTED)))
			TRY(vector_push(&improvable, *load));
	}
	return indexing_run(&improvable, build);
}

static struct symfold_error *load_unwind_rules(load_list *loads)
{
	VECTOR_FOR_EACH(each, loads) {
		struct module_load *load = *each;
		indexing_open_unwind_rules(load);
		load->search.is_settled |= load->index && !index_info(load->index)->is_outdated;
	}
	TRY(module_loads_find(finders_of_unwind_rules, loads));
	VECTOR_FOR_EACH(load, loads) {
		bool is_new;
		TRY(indexing_build_unwind_rules(*load, &is_new));
		if (is_new)
			error_destroy(stored_index_put(*load));
	}
	return NULL;
}

const struct load_plan plain_plan = {
	.load_names = load_names,
	.load_unwind_rules = load_unwind_rules,
};
