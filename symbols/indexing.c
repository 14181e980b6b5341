#include "symbols/indexing.h"

#include <pthread.h>
#include <stdio.h>

#include "base/file.h"
#include "base/workers.h"
#include "symbols/index_source.h"

// Each is a cache entry of its own.
enum index_flavour { NAMES, NAMES_FROM_BREAKPAD, UNWIND, UNWIND_WITH_DEBUG_FILE };

struct index_key {
	struct cache_key key;
	char variant[CACHE_VARIANT_MOST_BYTES];
};

static const struct cache_key *key_of(const struct search *search, enum index_flavour flavour,
				      struct index_key *storage)
{
	static const char *const names[] = {"names", "breakpad", "unwind", "unwind-debug"};
	snprintf(storage->variant, sizeof(storage->variant), "%s-%d", names[flavour],
		 INDEX_VERSION);
	storage->key = (struct cache_key){CACHE_INDEX, search->id, storage->variant};
	return &storage->key;
}

static struct symfold_error *open_path(const char *path, struct index **out)
{
	SCOPED_VALUE(fd_close) int fd = -1;
	TRY(file_open_regular(path, &fd));
	return index_open_fd(fd, out);
}

// NULL if there is none. A damaged one is removed, so that it is built again.
static struct index *open_stored(struct search *search, enum index_flavour flavour)
{
	struct index_key storage;
	const struct cache_key *key = key_of(search, flavour, &storage);
	SCOPED_VALUE(buffer_deinit) struct buffer path = {0};
	if (!search->id.kind || !cache_find(search->context->cache, key, &path))
		return NULL;
	SCOPED(index_destroy) struct index *index = NULL;
	SCOPED(error_destroy) struct symfold_error *err = open_path(buffer_string(&path), &index);
	if (!err && indexing_fits_key(index, key))
		return TAKE(index);
	if (error_is_fatal(err))
		search_survives(search, TAKE(err));
	else if (!error_is(err, ERROR_SYSTEM))
		cache_remove(search->context->cache, key);
	return NULL;
}

bool indexing_fits_key(const struct index *index, const struct cache_key *key)
{
	const struct index_info *info = index_info(index);
	bool has_names = !bytes_starts_with(bytes_of_string(key->variant), "unwind");
	return (identity_is_content_hash(&key->id) || identity_equal(&info->id, &key->id)) &&
	       !(has_names && info->partial);
}

// A failure counts only if storing was the point.
static struct symfold_error *store(const struct search *search, enum index_flavour flavour)
{
	struct index_key storage;
	SCOPED(error_destroy)
	struct symfold_error *err =
		cache_add_bytes(search->context->cache, key_of(search, flavour, &storage),
				index_bytes(search->index), NULL);
	return search->context->options.store ? TAKE(err) : NULL;
}

// Higher is better. Only the binary has PLT stubs and exact offsets.
static unsigned quality_of(const struct index_info *info)
{
	return info->richness << 3 | (unsigned)!info->lacks_files << 2 |
	       (unsigned)!*info->warning << 1 | info->segments.offsets_known;
}

static unsigned quality_so_far(const struct search *search)
{
	return search->index ? quality_of(index_info(search->index)) : 0;
}

// Takes `index`, which may be NULL. True if it is no worse than the one so far, and was kept.
static bool offer_index(struct search *search, struct index *index)
{
	bool is_kept = index && quality_of(index_info(index)) >= quality_so_far(search);
	struct index *spare = is_kept ? search->index : index;
	if (is_kept)
		search->index = index;
	if (spare)
		index_destroy(spare);
	return is_kept;
}

static bool is_final(const struct search *search)
{
	// Precompiled .NET code has public symbols and no more.
	bool is_prejit = search_module(search)->kind == MODULE_PREJIT;
	struct index_info best = {
		.richness = is_prejit ? RICHNESS_SYMBOLS : RICHNESS_DEBUG_INFO,
		.warning = "",
		.segments.offsets_known = search->form == FORM_ELF || search->form == FORM_VDSO,
	};
	return quality_so_far(search) >= quality_of(&best);
}

void indexing_open_stored(struct search *search)
{
	// Whoever names a PDB or a Breakpad file asks what that very file says.
	if (search->standalone && search->debug.path && search->debug.kind != CACHE_ELF_DEBUG) {
		SCOPED(index_destroy)
		struct index *index = open_stored(
			search, index_source_is_breakpad(search) ? NAMES_FROM_BREAKPAD : NAMES);
		search->has_richer_index =
			index && index_info(index)->richness > search->debug.richness;
		if (!search->has_richer_index)
			search->index = TAKE(index);
		search->settled = search->id.kind == IDENTITY_PDB;
		return;
	}
	offer_index(search, open_stored(search, NAMES));
	if (!search->index || index_info(search->index)->richness < RICHNESS_DEBUG_INFO)
		offer_index(search, open_stored(search, NAMES_FROM_BREAKPAD));
	search->settled = is_final(search) && !search->context->options.store;
}

static struct symfold_error *place(const struct search *search, const struct module *module,
				   const struct index_info *info, struct placement *out)
{
	const struct segment_table *own = &search->binary.elf.segments;
	if (search->standalone) {
		// The two differ only for Breakpad.
		*out = (struct placement){0};
		if (own->count && info->segments.count)
			out->bias = own->items[0].address - info->segments.items[0].address;
		return NULL;
	}
	if (info->segments.offsets_known || !info->segments.count || !own->offsets_known)
		return placement_of(module, info, out);
	struct index_info completed = *info;
	completed.segments = *own;
	return placement_of(module, &completed, out);
}

struct symfold_error *indexing_place(const struct search *search, const struct module *module,
				     struct placement *out)
{
	return place(search, module, index_info(search->index), out);
}

static int compare_addresses(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static struct symfold_error *list_addresses(const struct search *search, u64_vector *out)
{
	struct index_info info = index_source_forecast(search);
	if (search->form == FORM_LINUX_KERNEL) {
		// Only its symbol table tells how far the kernel was moved.
		SCOPED(index_destroy) struct index *outline = NULL;
		TRY(index_source_build_symbols(search, no_addresses(), &outline));
		info.text_address = index_info(outline)->text_address;
		info.stext_address = index_info(outline)->stext_address;
	}
	VECTOR_FOR_EACH(use, &search->uses) {
		struct placement placement;
		SCOPED(error_destroy)
		struct symfold_error *misplaced = place(search, use->module, &info, &placement);
		TRY(vector_reserve(out, use->offset_count));
		for (size_t i = 0; i < use->offset_count && !misplaced; i++)
			out->count += placement_address(&placement, use->offsets[i],
							&out->items[out->count]);
	}
	for (size_t i = 1; i < out->count; i++) {
		if (out->items[i] < out->items[i - 1]) {
			vector_sort(out, compare_addresses);
			break;
		}
	}
	return NULL;
}

static struct symfold_error *build_partial(struct search *search, struct index **out)
{
	SCOPED_VALUE(vector_deinit) u64_vector addresses = {0};
	TRY(list_addresses(search, &addresses));
	struct wanted_addresses wanted = {addresses.items, addresses.count};
	if (!wanted.count)
		wanted = no_addresses();
	struct symfold_error *err = index_source_build(search, wanted, out);
	if (!error_is(err, ERROR_LIMIT) || search->id.kind != IDENTITY_BUILD_ID ||
	    index_source_is_breakpad(search) || !search_has_debug_info(search))
		return err;
	search->loss =
		search_format(search, "only its symbol table was read, as %s", error_message(err));
	error_destroy(err);
	return index_source_build_symbols(search, wanted, out);
}

// Whether the identity was seen before; from now on it has been.
static bool has_returned(const struct search *search)
{
	struct cache_key key = {CACHE_MARK, search->id, "seen"};
	if (cache_find(search->context->cache, &key, NULL))
		return true;
	SCOPED(error_destroy)
	struct symfold_error *ignored =
		cache_add_bytes(search->context->cache, &key, BYTES_LITERAL("seen\n"), NULL);
	return false;
}

static bool wants_whole(const struct search *search)
{
	if (search->has_richer_index)
		return false;
	// Every line of kallsyms is needed anyway, since each ends the one before.
	if (search->context->options.store || search->kallsyms.source)
		return true;
	// What spoilt the stored index may spoil the next too, which no header tells.
	const struct index_info *stored = search->index ? index_info(search->index) : NULL;
	if (stored)
		return !*stored->warning && !stored->lacks_files;
	return search->is_whole_wanted || has_returned(search);
}

static struct symfold_error *improve(struct search *search)
{
	struct index_info forecast = index_source_forecast(search);
	unsigned before = quality_so_far(search);
	if (!forecast.richness || quality_of(&forecast) <= before)
		return NULL;

	struct index *index = NULL;
	struct symfold_error *err = NULL;
	bool is_whole = wants_whole(search);
	if (is_whole)
		err = index_source_build(search, (struct wanted_addresses){0}, &index);
	if (!is_whole || (error_is(err, ERROR_LIMIT) && !search->kallsyms.source)) {
		SCOPED(error_destroy) struct symfold_error *outgrown = err;
		is_whole = false;
		err = build_partial(search, &index);
	}
	if (err && !error_is_fatal(err)) {
		search->problem = NULL;
		search->loss = search_format(search, "%s", error_message(err));
	}
	if (!search_accepts(search, forecast.source, err) || !offer_index(search, index))
		return NULL;

	enum index_flavour flavour = index_source_is_breakpad(search) ? NAMES_FROM_BREAKPAD : NAMES;
	struct index_key storage;
	if (is_whole && indexing_is_reusable(search))
		return store(search, flavour);
	// The next run will then build the whole of the better one.
	if (before && quality_so_far(search) > before && !is_whole)
		cache_remove(search->context->cache, key_of(search, flavour, &storage));
	return NULL;
}

bool indexing_is_reusable(const struct search *search)
{
	return search->index && !index_info(search->index)->partial &&
	       (!search->kallsyms.source || search->kallsyms.checked);
}

struct batch {
	const search_list *searches;
	pthread_t owner;
	atomic_size_t done;
};

static struct symfold_error *build_one(void *context, size_t index)
{
	struct batch *batch = context;
	struct search *search = batch->searches->items[index];
	struct monitor *monitor = search->context->monitor;
	TRY(pthread_equal(pthread_self(), batch->owner)
		    ? monitor_progress(monitor, "indexing symbols", batch->done,
				       batch->searches->count)
		    : monitor_check(monitor));
	if (search->context->options.store)
		TRY(locate_store_files(search));
	TRY(improve(search));
	search_release_files(search);
	batch->done++;
	return search_check(search);
}

struct symfold_error *indexing_build(const search_list *searches)
{
	if (!searches->count)
		return NULL;
	struct batch batch = {.searches = searches, .owner = pthread_self()};
	unsigned jobs = searches->items[0]->context->options.jobs;
	return workers_run(workers_count(jobs), searches->count, build_one, &batch);
}

struct symfold_error *indexing_get_unwind_rules(struct search *search)
{
	bool is_storing = search->context->options.store;
	search->index = open_stored(search, UNWIND_WITH_DEBUG_FILE);
	if (search->index && !is_storing)
		return search_check(search);
	TRY(locate_unwind_rules(search));
	if (is_storing)
		TRY(locate_store_files(search));

	// A debug file may add .debug_frame.
	enum index_flavour flavour = search->debug.path ? UNWIND_WITH_DEBUG_FILE : UNWIND;
	if (!search->index && flavour == UNWIND)
		search->index = open_stored(search, UNWIND);
	if (!search->index && search->binary.path) {
		SCOPED(error_destroy)
		struct symfold_error *err = index_source_build_unwind_rules(search, &search->index);
		if (error_is_fatal(err))
			return TAKE(err);
		if (err)
			monitor_warn(search->context->monitor, "%s: cannot read unwind rules: %s",
				     search->binary.source, error_message(err));
		else
			TRY(store(search, flavour));
	}
	search_release_files(search);
	return search_check(search);
}
