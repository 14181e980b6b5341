#include "symbols/load/loader.h"

#include <sys/resource.h>

#include "symbols/find/file_facts.h"
#include "symbols/find/finders.h"
#include "symbols/find/standalone.h"
#include "symbols/load/answer.h"

enum {
	// A search holds its files open until they are indexed, so only so many run at a time.
	BATCH_MOST = 200,
	DESCRIPTORS_FOR_EACH = 8,
};

#define SEVERAL_CODES UINT64_MAX

enum purpose { FOR_NAMES, FOR_UNWINDING, FOR_STANDALONE };

// A request that waits for the module with this key.
struct waiting {
	struct symbol_request *request; // NULL for unwinding
	struct module_load *load;	// its own, which may give way to another with its key
	struct module_use use;
	uint64_t key;
};

struct batch {
	struct loader *loader;
	enum purpose purpose;
	VECTOR(struct waiting) waiting;
};

void loader_deinit(struct loader *loader)
{
	vector_deinit(&loader->identities);
	map_deinit(&loader->listed_identities);
	map_deinit(&loader->code_of_identity);
	module_table_deinit(&loader->table);
	search_context_deinit(&loader->context);
}

static void batch_deinit(struct batch *batch)
{
	VECTOR_FOR_EACH(waiting, &batch->waiting)
		module_load_destroy(waiting->load);
	vector_deinit(&batch->waiting);
}

static size_t batch_capacity(void)
{
	struct rlimit limit = {.rlim_cur = RLIM_INFINITY};
	getrlimit(RLIMIT_NOFILE, &limit);
	return MAX_OF(MIN_OF(limit.rlim_cur / DESCRIPTORS_FOR_EACH, BATCH_MOST), 1);
}

static uint64_t hash_text(const char *text, uint64_t seed)
{
	return hash_bytes(bytes_of_string(text), seed);
}

static uint64_t hash_identity(const struct identity *identity)
{
	struct identity id = identity->kind == IDENTITY_BUILD_ID
				     ? cache_canonical_build_id(identity)
				     : *identity;
	uint64_t hash = hash_bytes(
		bytes_of(id.bytes, id.size),
		hash_pair(map_key(id.age, id.kind), map_key(id.timestamp, id.image_size)));
	// Images that were linked together often share a timestamp and a size.
	return id.kind == IDENTITY_PE ? hash_text(id.name, hash) : hash;
}

static struct symfold_error *list_identity(struct loader *loader, struct identity id)
{
	uint64_t *is_listed;
	TRY(map_slot(&loader->listed_identities, hash_identity(&id), &is_listed));
	if (*is_listed || !id.kind)
		return NULL;
	*is_listed = true;
	TRY(search_context_keep_text(&loader->context, &id.name));
	return vector_push(&loader->identities, id);
}

struct symfold_error *loader_select(struct loader *loader, const struct trace *trace)
{
	TRY(search_context_select(&loader->context, trace));
	return trace ? list_identity(
			       loader,
			       cache_key_of_trace(CACHE_MANIFEST, trace->fingerprint, NULL).id)
		     : NULL;
}

static uint64_t trace_hash_of(const struct search_context *context)
{
	return hash_pair(context->fingerprint.low, context->seal);
}

// Stands for all that the search will go by, besides the identity and the options.
static uint64_t places_hash_of(struct search *search)
{
	const struct trace *trace = search->context->trace;
	if (!trace)
		return 0;
	// Files in a zip, and a kernel's addresses, are particular to the trace.
	if (trace->archive || search_is_for_kernel(search) || !search->id.kind)
		return trace_hash_of(search->context);
	return hash_text(
		search_module(search)->path,
		hash_text(search->form == FORM_PE ? trace->path : search_trace_directory(search),
			  search->may_download));
}

// A trace that is read again is searched again, as the user may have supplied a file since.
static bool makes_search_needless(const struct loaded_module *loaded, struct search *search)
{
	if (loaded->state == LOADED_NOTHING)
		return search->context->trace && loaded->places_hash == places_hash_of(search) &&
		       loaded->trace_hash != trace_hash_of(search->context);
	return loaded->state == LOADED_WHOLE && loaded->could_download >= search->may_download;
}

static struct symfold_error *note_code(struct loader *loader, const struct search *search)
{
	if (!search->code_digest || !search->id.kind)
		return NULL;
	uint64_t *code;
	TRY(map_slot(&loader->code_of_identity, hash_identity(&search->id), &code));
	if (code_digests_differ(*code, search->code_digest))
		*code = SEVERAL_CODES;
	*code = *code ?: search->code_digest;
	return NULL;
}

// A module whose own file has gone shares the files of another with its identity, unless those
// differ among themselves.
static void borrow_code(struct loader *loader, struct search *search)
{
	const uint64_t *code = map_find(&loader->code_of_identity, hash_identity(&search->id));
	if (!code || search->is_code_proven)
		return;
	if (*code != SEVERAL_CODES) {
		search->code_digest = *code;
		return;
	}
	search->code_digest = SEVERAL_CODES;
	search_refuse_ambiguous(search);
}

static uint64_t key_of(const struct search *search, enum purpose purpose)
{
	const struct module *module = search_module(search);
	uint64_t subject = search->id.kind ? hash_identity(&search->id)
					   : hash_text(module->path, hash_text(module->name, 0));
	return hash_pair(hash_pair(subject, search->code_digest), map_key(search->form, purpose));
}

static struct symfold_error *identify(struct batch *batch)
{
	struct loader *loader = batch->loader;
	SCOPED_VALUE(vector_deinit) load_list loads = {0};
	VECTOR_FOR_EACH(waiting, &batch->waiting)
		TRY(vector_push(&loads, waiting->load));
	TRY(module_loads_find(finders_of_identity, &loads));
	VECTOR_FOR_EACH(load, &loads) {
		if (loader->plan->see_identity)
			TRY(loader->plan->see_identity(&(*load)->search));
		TRY(note_code(loader, &(*load)->search));
	}
	VECTOR_FOR_EACH(waiting, &batch->waiting) {
		struct search *search = &waiting->load->search;
		borrow_code(loader, search);
		search->is_settled |= batch->purpose == FOR_UNWINDING && !search->id.kind;
		waiting->use = search->uses.items[0];
		waiting->key = key_of(search, batch->purpose);
	}
	return NULL;
}

static struct symfold_error *join(struct search *search, const struct search *twin)
{
	search->may_download |= twin->may_download;
	// An image is stored under the name of the module that it was found for.
	if (twin->binary.kind == CACHE_BINARY)
		search_offer(search, &twin->binary);
	if (twin->debug.path)
		search_offer(search, &twin->debug);
	search->is_code_proven |= twin->is_code_proven;
	return vector_push(&search->uses, twin->uses.items[0]);
}

// Lists one load for each module that the table lacks. `firsts` gives its place in the batch.
static struct symfold_error *choose_loads(struct batch *batch, load_list *loads, struct map *firsts)
{
	for (size_t i = 0; i < batch->waiting.count; i++) {
		const struct waiting *waiting = &batch->waiting.items[i];
		if (!waiting->load)
			continue;
		struct search *search = &waiting->load->search;
		const struct loaded_module *earlier =
			module_table_find(&batch->loader->table, waiting->key);
		uint32_t first = map_find_id(firsts, waiting->key);
		if (first != NO_ID) {
			TRY(join(&batch->waiting.items[first].load->search, search));
		} else if (!earlier || !makes_search_needless(earlier, search)) {
			waiting->load->was_wanted_before = earlier && earlier->index;
			TRY(map_set(firsts, waiting->key, i));
			TRY(vector_push(loads, waiting->load));
		}
	}
	return NULL;
}

static void warn_of_loss(const struct loader *loader, const struct module_load *load)
{
	const struct search *search = &load->search;
	const char *loss = load->loss ?: load->index ? index_info(load->index)->warning : "";
	// Whoever asked about one file, and gets nothing, is told the reason anyway.
	bool is_refused = search->is_standalone && !load->index && loader->plan == &plain_plan;
	if (*loss && !is_refused)
		monitor_warn(loader->context.monitor, "symbols of %s: %s",
			     search_module(search)->name, loss);
}

// Puts in the table all that is worth keeping of a load.
static struct symfold_error *conclude(struct batch *batch, const struct waiting *waiting)
{
	struct loader *loader = batch->loader;
	struct module_load *load = waiting->load;
	struct search *search = &load->search;
	bool is_partial =
		load->index && index_info(load->index)->partial && batch->purpose != FOR_UNWINDING;
	struct loaded_module loaded = {
		.state = !load->index ? LOADED_NOTHING
			 : is_partial ? LOADED_PART
				      : LOADED_WHOLE,
		.id = search->id,
		.code_digest = search->code_digest,
		.is_from_breakpad = load->flavour == NAMES_FROM_BREAKPAD,
		.evidence = is_partial ? search->kallsyms.evidence : EVIDENCE_NONE,
		.could_download = search->may_download,
		.places_hash = places_hash_of(search),
		.trace_hash = trace_hash_of(&loader->context),
	};
	TRY(search_context_keep_text(&loader->context, &loaded.id.name));
	if (search->binary.kind == CACHE_BINARY)
		TRY(search_context_keep_segments(&loader->context, &search->binary.headers.segments,
						 &loaded.binary_segments));
	if (batch->purpose != FOR_UNWINDING) {
		warn_of_loss(loader, load);
		TRY(answer_explain(load, module_table_find(&loader->table, waiting->key), &loaded));
	}
	TRY(list_identity(loader, search->id));
	if (search->alternate.path)
		TRY(list_identity(loader, search->alternate.id));
	if (search->binary.kind == CACHE_PE)
		TRY(list_identity(loader, search->binary.id));
	return module_table_set(&loader->table, waiting->key, loaded, TAKE(load->index));
}

// Afterwards the table has a module for each key of the batch.
static struct symfold_error *load_modules(struct batch *batch)
{
	const struct load_plan *plan = batch->loader->plan;
	SCOPED_VALUE(vector_deinit) load_list loads = {0};
	SCOPED_VALUE(map_deinit) struct map firsts = {0};
	TRY(choose_loads(batch, &loads, &firsts));
	TRY(batch->purpose == FOR_UNWINDING ? plan->load_unwind_rules(&loads)
					    : plan->load_names(&loads));
	VECTOR_FOR_EACH(first, &firsts.entries)
		TRY(conclude(batch, &batch->waiting.items[first->value]));
	return NULL;
}

static struct symfold_error *answer_all(struct batch *batch)
{
	struct loader *loader = batch->loader;
	VECTOR_FOR_EACH(waiting, &batch->waiting)
		TRY(answer_request(
			&loader->context, module_table_find(&loader->table, waiting->key),
			batch->purpose == FOR_STANDALONE ? NULL : &waiting->use, waiting->request));
	return NULL;
}

static struct symfold_error *add_load(struct batch *batch, const struct module *module,
				      struct symbol_request *request, bool may_download)
{
	struct module_use use = {.module = module};
	if (request)
		use = (struct module_use){module, request->offsets, request->offset_count};
	TRY(vector_push(&batch->waiting, (struct waiting){.request = request}));
	struct waiting *waiting = vector_last(&batch->waiting);
	TRY(module_load_create(&batch->loader->context, use, &waiting->load));
	waiting->load->search.may_download = may_download;
	return NULL;
}

struct symfold_error *loader_load_names(struct loader *loader, const struct trace *trace,
					struct symbol_request *requests, size_t count)
{
	const struct symbol_options *options = &loader->context.options;
	bool is_selected = false;
	if (loader->plan->see_trace && !options->no_symbols) {
		TRY(loader_select(loader, trace));
		TRY(loader->plan->see_trace(&loader->context));
		is_selected = true;
	}
	for (size_t next = 0, capacity = batch_capacity(); next < count;) {
		SCOPED_VALUE(batch_deinit) struct batch batch = {loader, FOR_NAMES};
		for (; next < count && batch.waiting.count < capacity; next++) {
			struct symbol_request *request = &requests[next];
			const struct module *module = &trace->modules.items[request->module];
			if (!answer_without_search(options, module, request))
				TRY(add_load(&batch, module, request,
					     request->stack_percent >= options->fetch_percent));
		}
		if (batch.waiting.count && !is_selected)
			TRY(loader_select(loader, trace));
		is_selected |= batch.waiting.count > 0;
		TRY(identify(&batch) ?: load_modules(&batch) ?: answer_all(&batch));
	}
	return is_selected ? search_context_save(&loader->context) : NULL;
}

// A file is known by its path and its stamp, so that asking again does not even open it.
static struct symfold_error *add_standalone(struct batch *batch, struct standalone_request *wanted)
{
	struct symbol_request *request = &wanted->request;
	uint64_t subject = hash_text(request->id.name, hash_identity(&request->id));
	struct stat status;
	if (wanted->path)
		subject = hash_text(wanted->path,
				    stat(wanted->path, &status) ? 0 : file_stamp(&status));
	uint64_t key = hash_pair(hash_text(wanted->recorded_path, subject),
				 map_key(wanted->wants_details, FOR_STANDALONE));
	const struct loaded_module *earlier = module_table_find(&batch->loader->table, key);
	if (earlier && earlier->state == LOADED_WHOLE)
		return vector_push(&batch->waiting,
				   (struct waiting){.request = request, .key = key});

	static const struct module none = {0};
	TRY(add_load(batch, &none, request, true));
	struct waiting *waiting = vector_last(&batch->waiting);
	waiting->key = key;
	waiting->load->wants_details = wanted->wants_details;
	return standalone_begin(&waiting->load->search, wanted->path, &request->id,
				wanted->recorded_path);
}

struct symfold_error *loader_load_standalone(struct loader *loader,
					     struct standalone_request *requests, size_t count)
{
	for (size_t next = 0, capacity = batch_capacity(); next < count;) {
		SCOPED_VALUE(batch_deinit) struct batch batch = {loader, FOR_STANDALONE};
		for (; next < count && batch.waiting.count < capacity; next++)
			TRY(add_standalone(&batch, &requests[next]));
		TRY(load_modules(&batch) ?: answer_all(&batch));
	}
	return NULL;
}

struct symfold_error *loader_load_unwind_rules(struct loader *loader, const struct trace *trace,
					       const struct module *module,
					       const struct index_info **out)
{
	SCOPED_VALUE(batch_deinit) struct batch batch = {loader, FOR_UNWINDING};
	TRY(loader_select(loader, trace));
	TRY(add_load(&batch, module, NULL, true));
	TRY(identify(&batch) ?: load_modules(&batch));
	const struct waiting *waiting = batch.waiting.items;
	TRY(answer_unwind_rules(&loader->context, module_table_find(&loader->table, waiting->key),
				&waiting->use, out));
	return search_context_save(&loader->context);
}
