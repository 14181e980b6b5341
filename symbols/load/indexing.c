#include "symbols/load/indexing.h"

#include "base/workers.h"
#include "symbols/kernel/kallsyms.h"
#include "symbols/load/pieces.h"
#include "symbols/load/placement.h"
#include "symbols/load/stored_index.h"

// Higher is better. Only the binary has PLT stubs and exact offsets.
static unsigned quality_of(const struct index_info *info)
{
	return info->richness << 5 | (unsigned)!info->lacks_files << 4 |
	       (unsigned)!*info->warning << 3 | (unsigned)info->is_detailed << 2 |
	       (unsigned)info->segments.offsets_known << 1 | !info->is_outdated;
}

static unsigned quality_so_far(const struct module_load *load)
{
	return load->index ? quality_of(index_info(load->index)) : 0;
}

// Two indexes may both be incomplete, and then the larger one has more names.
static bool is_better(const struct index *index, const struct index *other)
{
	return !other || (COMPARE(quality_of(index_info(index)), quality_of(index_info(other)))
				  ?: COMPARE(index_bytes(index).size, index_bytes(other).size)) > 0;
}

// Takes `index`, which may be NULL. True if it is better than the one so far, and was kept.
static bool offer_index(struct module_load *load, struct index *index, enum index_flavour flavour)
{
	bool is_kept = index && is_better(index, load->index);
	struct index *spare = is_kept ? load->index : index;
	if (is_kept) {
		load->index = index;
		load->flavour = flavour;
		load->search.indexed = NULL;
	}
	index_destroy(spare);
	return is_kept;
}

// The names of an earlier version may have come from richer files, which have gone since.
static void offer_stored(struct module_load *load, enum index_flavour flavour)
{
	struct index *current = stored_index_open(load, flavour, INDEX_VERSION);
	bool suffices = current && (flavour == UNWIND || flavour == UNWIND_WITH_DEBUG_FILE);
	offer_index(load, current, flavour);
	if (suffices)
		return;
	for (int version = INDEX_VERSION - 1;
	     version >= INDEX_OLDEST_VERSION && !indexing_is_final(load); version--)
		offer_index(load, stored_index_open(load, flavour, version), flavour);
}

static enum index_flavour flavour_of_files(const struct module_load *load)
{
	struct index_source source = module_load_source(load);
	if (load->wants_details && index_source_forecast(&source).is_detailed)
		return DETAILS;
	return index_source_is_breakpad(&source) ? NAMES_FROM_BREAKPAD : NAMES;
}

static void refuse_if_ambiguous(struct module_load *load)
{
	struct search *search = &load->search;
	if ((search->form != FORM_ELF && search->form != FORM_PE) || search->is_code_proven ||
	    search->is_standalone)
		return;
	if (stored_index_has_mark(load, MARK_SHARED))
		search_refuse_ambiguous(search);
	if (search->is_settled)
		index_destroy(TAKE(load->index));
}

void indexing_open_names(struct module_load *load)
{
	struct search *search = &load->search;
	// Whoever names a PDB or a Breakpad file asks what that very file says.
	if (search->is_standalone && search->debug.path && search->debug.kind != CACHE_DEBUG_FILE) {
		offer_stored(load, flavour_of_files(load));
		if (load->index && index_info(load->index)->richness > search->debug.richness) {
			index_destroy(TAKE(load->index));
			load->must_not_be_stored = true;
		}
		return;
	}
	if (search_is_laid_out_at_load(search))
		return;
	if (load->wants_details)
		offer_stored(load, DETAILS);
	if (!indexing_is_final(load))
		offer_stored(load, NAMES);
	if (!load->index || index_info(load->index)->richness < RICHNESS_DEBUG_INFO)
		offer_stored(load, NAMES_FROM_BREAKPAD);
	refuse_if_ambiguous(load);
}

void indexing_open_unwind_rules(struct module_load *load)
{
	offer_stored(load, UNWIND_WITH_DEBUG_FILE);
	refuse_if_ambiguous(load);
}

bool indexing_is_final(const struct module_load *load)
{
	const struct search *search = &load->search;
	// Precompiled .NET code has public symbols and no more.
	bool is_prejit = search_module(search)->kind == MODULE_PREJIT;
	struct index_info best = {
		.richness = is_prejit ? RICHNESS_SYMBOLS : RICHNESS_DEBUG_INFO,
		.warning = "",
		.is_detailed = load->wants_details && search->id.kind != IDENTITY_PDB,
		.segments.offsets_known = search->form == FORM_ELF || search->form == FORM_VDSO,
	};
	return quality_so_far(load) >= quality_of(&best);
}

bool indexing_could_improve(const struct module_load *load)
{
	struct index_source source = module_load_source(load);
	struct index_info forecast = index_source_forecast(&source);
	const char *missing_units = load->index ? index_info(load->index)->missing_units : "";
	if (*missing_units)
		forecast.lacks_files |= !index_source_split_stamp(&source, missing_units) &&
					!index_source_is_breakpad(&source);
	return forecast.richness && quality_of(&forecast) > quality_so_far(load);
}

bool indexing_may_be_shared(const struct module_load *load)
{
	const struct search *search = &load->search;
	return !search_is_laid_out_at_load(search) &&
	       (!search->kallsyms.source || search->kallsyms.evidence == EVIDENCE_IDENTITY);
}

// `known` is any index of the same files, or NULL.
static struct symfold_error *list_addresses(const struct module_load *load,
					    const struct index *known, u64_vector *out)
{
	const struct search *search = &load->search;
	struct index_source source = module_load_source(load);
	struct index_info info = index_source_forecast(&source);
	// Only its symbols tell how far the kernel was moved.
	if (search->form == FORM_LINUX_KERNEL && search->kallsyms.source) {
		info.text_address = kallsyms_find(source.kallsyms, "_text");
		info.stext_address = kallsyms_find(source.kallsyms, "_stext");
	} else if (search->form == FORM_LINUX_KERNEL) {
		SCOPED(index_destroy) struct index *outline = NULL;
		if (!known)
			TRY(index_source_build_symbols(&source, no_addresses(), &outline));
		info.text_address = index_info(known ?: outline)->text_address;
		info.stext_address = index_info(known ?: outline)->stext_address;
	}
	struct index_layout layout = {
		.info = &info,
		.binary_segments = search->binary.path ? &search->binary.headers.segments : NULL,
		.is_from_breakpad = index_source_is_breakpad(&source),
	};
	VECTOR_FOR_EACH(use, &search->uses) {
		struct placement placement;
		SCOPED(error_destroy)
		struct symfold_error *misplaced =
			placement_of(search->is_standalone ? NULL : use, &layout, &placement);
		TRY(vector_reserve(out, use->offset_count));
		for (size_t i = 0; i < use->offset_count && !misplaced; i++)
			out->count += placement_address(&placement, use->offsets[i],
							&out->items[out->count]);
	}
	for (size_t i = 1; i < out->count; i++) {
		if (out->items[i] < out->items[i - 1]) {
			vector_sort(out, compare_u64);
			break;
		}
	}
	return NULL;
}

static struct symfold_error *build_wanted(struct module_load *load, struct index **out)
{
	struct search *search = &load->search;
	struct index_source source = module_load_source(load);
	SCOPED_VALUE(vector_deinit) u64_vector addresses = {0};
	TRY(list_addresses(load, NULL, &addresses));
	struct wanted_addresses wanted = {addresses.items, addresses.count};
	if (!addresses.count)
		wanted = no_addresses();
	struct symfold_error *err = index_source_build(&source, wanted, out);
	if (!error_is(err, ERROR_LIMIT) || search->id.kind != IDENTITY_BUILD_ID ||
	    index_source_is_breakpad(&source) || !search_has_debug_info(search))
		return err;
	load->loss =
		search_format(search, "only its symbol table was read, as %s", error_message(err));
	error_destroy(err);
	return index_source_build_symbols(&source, wanted, out);
}

// Consumes `err` as the reason for missing names, or as the search's failure if it is fatal.
static void note_failure(struct module_load *load, struct symfold_error *err)
{
	struct search *search = &load->search;
	if (error_is_fatal(err)) {
		search_survives(search, err);
		return;
	}
	struct index_source source = module_load_source(load);
	load->loss = search_format(search, "%s", error_message(err));
	error_destroy(err);
	search->problem = (struct reason){0};
	search_refuse(search, index_source_forecast(&source).source,
		      (struct reason){REASON_UNREADABLE, load->loss});
}

struct symfold_error *indexing_build_wanted(struct module_load *load)
{
	struct index *index = NULL;
	struct symfold_error *err = build_wanted(load, &index);
	if (err)
		note_failure(load, err);
	else
		offer_index(load, index, flavour_of_files(load));
	return search_check(&load->search);
}

// Consumes the failure to build more than the wanted addresses. Past the indexer's limits, those
// alone may still fit.
static struct symfold_error *recover(struct module_load *load, struct symfold_error *err)
{
	if (!error_is(err, ERROR_LIMIT)) {
		note_failure(load, err);
		return search_check(&load->search);
	}
	error_destroy(err);
	stored_index_set_mark(load, MARK_OUTGROWN);
	return indexing_build_wanted(load);
}

struct symfold_error *indexing_build_whole(struct module_load *load, bool *is_new_out)
{
	*is_new_out = false;
	struct index_source source = module_load_source(load);
	struct index *index = NULL;
	struct symfold_error *err =
		index_source_build(&source, (struct wanted_addresses){0}, &index);
	if (err)
		return recover(load, err);
	*is_new_out = offer_index(load, index, flavour_of_files(load)) && !load->must_not_be_stored;
	struct index_info forecast = index_source_forecast(&source);
	if (quality_so_far(load) < quality_of(&forecast))
		stored_index_set_mark(load, MARK_EXHAUSTED);
	return NULL;
}

struct symfold_error *indexing_store_whole(struct module_load *load)
{
	TRY(stored_index_put(load));
	if (pieces_suit(load))
		pieces_remove(load);
	return NULL;
}

// Leaves `*joined` as it is if that covers the wanted addresses, or if the whole would cost no
// more.
static struct symfold_error *add_piece(struct module_load *load, struct index **joined,
				       bool *wants_whole_out)
{
	SCOPED_VALUE(vector_deinit) u64_vector addresses = {0};
	SCOPED_VALUE(vector_deinit) u64_vector blocks = {0};
	TRY(list_addresses(load, *joined, &addresses));
	TRY(pieces_choose_blocks(load, *joined, &addresses, &blocks, wants_whole_out));
	if (!blocks.count || *wants_whole_out)
		return NULL;
	struct index_source source = module_load_source(load);
	struct wanted_addresses wanted = {
		.items = blocks.items, .count = blocks.count, .are_blocks = true};
	struct index *piece = NULL;
	TRY(index_source_build(&source, wanted, &piece));
	pieces_put(load, *joined, piece);
	return index_add_piece(joined, piece);
}

struct symfold_error *indexing_build_piece(struct module_load *load, bool *is_new_out)
{
	*is_new_out = false;
	SCOPED(index_destroy) struct index *joined = pieces_open(load);
	bool wants_whole = false;
	struct symfold_error *err = add_piece(load, &joined, &wants_whole);
	if (err)
		return recover(load, err);
	if (wants_whole)
		return indexing_build_whole(load, is_new_out);
	// Nothing is stored, and no address is wanted.
	if (!joined)
		return indexing_build_wanted(load);
	offer_index(load, TAKE(joined), flavour_of_files(load));
	return search_check(&load->search);
}

struct symfold_error *indexing_build_unwind_rules(struct module_load *load, bool *is_new_out)
{
	*is_new_out = false;
	struct search *search = &load->search;
	enum index_flavour flavour = search->debug.path ? UNWIND_WITH_DEBUG_FILE : UNWIND;
	if (!load->index && flavour == UNWIND && !search->is_settled)
		offer_stored(load, UNWIND);
	if (!search->binary.path || (load->index && !index_info(load->index)->is_outdated))
		return search_check(search);

	struct index_source source = module_load_source(load);
	struct index *index = NULL;
	SCOPED(error_destroy)
	struct symfold_error *err = index_source_build_unwind_rules(&source, &index);
	if (error_is_fatal(err))
		return TAKE(err);
	if (err) {
		monitor_warn(search->context->monitor, "%s: cannot read unwind rules: %s",
			     search->binary.source, error_message(err));
		return NULL;
	}
	// The rules of a debug file that has gone since are worth more than being up to date.
	if (load->flavour == flavour)
		index_destroy(TAKE(load->index));
	*is_new_out = offer_index(load, index, flavour);
	return NULL;
}

struct parallel_run {
	const load_list *loads;
	struct symfold_error *(*task)(struct module_load *load);
	struct monitor *monitor;
	atomic_size_t done;
};

static struct symfold_error *run_task(void *context, size_t index)
{
	struct parallel_run *run = context;
	struct module_load *load = run->loads->items[index];
	TRY(monitor_check(run->monitor));
	TRY(run->task(load));
	run->done++;
	return search_check(&load->search);
}

// The tasks notice a cancellation themselves.
static void show_progress(void *context)
{
	struct parallel_run *run = context;
	size_t count = run->loads->count;
	error_destroy(monitor_progress(run->monitor, "indexing symbols", run->done,
				       count > 1 ? count : 0));
}

static uint64_t size_of(const struct module_load *load)
{
	const struct symbol_file *richest = search_richest(&load->search);
	return richest ? richest->size : buffer_size(&load->search.kallsyms.text);
}

static int compare_largest_first(const void *a, const void *b)
{
	return COMPARE(size_of(*(struct module_load *const *)b),
		       size_of(*(struct module_load *const *)a));
}

// One module often has most of the work, so each gets threads in proportion to its size.
static void share_jobs(load_list *loads, unsigned jobs)
{
	uint64_t total = 1;
	VECTOR_FOR_EACH(load, loads)
		total += size_of(*load);
	VECTOR_FOR_EACH(load, loads)
		(*load)->jobs = 1 + size_of(*load) * jobs / total;
}

struct symfold_error *indexing_run(load_list *loads,
				   struct symfold_error *(*task)(struct module_load *load))
{
	if (!loads->count)
		return NULL;
	const struct search_context *context = loads->items[0]->search.context;
	// No core should be left to start the longest task last.
	vector_sort(loads, compare_largest_first);
	share_jobs(loads, workers_count(context->options.jobs));
	return workers_run_watched(context->options.jobs, loads->count, run_task, show_progress,
				   &(struct parallel_run){loads, task, context->monitor});
}
