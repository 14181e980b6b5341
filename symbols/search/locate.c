#include "symbols/search/locate.h"

#include "base/file.h"
#include "symbols/search/elf_search.h"
#include "symbols/search/kernel_search.h"
#include "symbols/search/windows_search.h"

// A step tries local places at once. If it then fills in `request` and returns
// true, the cache and the symbol path are asked too.
typedef bool step(struct search *search, struct finder_request *request);

static bool is_elf(const struct search *search)
{
	return search->id.kind == IDENTITY_BUILD_ID;
}

static bool is_kernel(const struct search *search)
{
	return search->form == FORM_LINUX_KERNEL || search->form == FORM_LINUX_MODULE;
}

static bool ask(struct finder_request *request, enum cache_kind kind)
{
	request->kinds[0] = kind;
	return true;
}

static bool find_image(struct search *search, struct finder_request *request)
{
	windows_search_image(search);
	request->id = search_module(search)->image_id;
	return !search->binary.path && request->id.kind && ask(request, CACHE_PE);
}

static bool identify(struct search *search, struct finder_request *request)
{
	const struct module *module = search_module(search);
	struct identity id = module->id;
	if (search->form == FORM_PE) {
		id = id.kind ? id : module->image_id;
		search_set_id(search, &id, id.name);
		return id.kind == IDENTITY_PE && find_image(search, request);
	}
	struct search_context *context = search->context;
	if (!id.kind)
		search_survives(search, manifest_find(&context->manifest, module->path,
						      module->inode, &id));
	const char *name = module->path[0] == '/' ? strrchr(module->path, '/') + 1 : NULL;
	search_set_id(search, &id, search->form == FORM_LINUX_KERNEL ? "vmlinux" : name);
	if (!search->id.kind && is_kernel(search))
		kernel_search_identify(search);
	if (!search->id.kind && search->form == FORM_VDSO)
		kernel_search_vdso(search);
	if (!search->id.kind)
		elf_search_identify(search);
	if (context->options.store && search->id.kind && !id.kind) {
		search_survives(search, manifest_set(&context->manifest, module->path,
						     module->inode, &search->id));
		context->manifest_changed = true;
	}
	return false;
}

// A stored binary may be richer than the stripped one at hand.
static bool find_binary_nearby(struct search *search, struct finder_request *request)
{
	if (!is_elf(search))
		return false;
	if (search->form == FORM_VDSO && !search->binary.path)
		kernel_search_vdso(search);
	elf_search_binary(search);
	if (search->form == FORM_LINUX_KERNEL)
		kernel_search_vmlinux(search);
	request->may_download = false;
	return (!search->binary.path || !search_has_debug_info(search)) &&
	       ask(request, CACHE_ELF_BINARY);
}

static bool find_debug_file(struct search *search, struct finder_request *request)
{
	if (is_elf(search)) {
		elf_search_debug_file(search);
		return !search_has_debug_info(search) && ask(request, CACHE_ELF_DEBUG);
	}
	windows_search_pdb(search);
	request->kinds[1] = CACHE_BREAKPAD;
	return search->id.kind == IDENTITY_PDB && !search->debug.path && ask(request, CACHE_PDB);
}

static bool find_debug_file_nearby(struct search *search, struct finder_request *request)
{
	request->may_download &= search->context->options.store;
	return search->binary.path && find_debug_file(search, request);
}

// A PE is wanted only for its exports, the last resort.
static bool download_binary(struct search *search, struct finder_request *request)
{
	if (search->id.kind == IDENTITY_PDB)
		return !search->debug.path && find_image(search, request);
	bool is_wanted =
		!search_has_debug_info(search) || (!search->binary.path && !is_kernel(search));
	return is_elf(search) && is_wanted && ask(request, CACHE_ELF_BINARY);
}

static bool download_missing_binary(struct search *search, struct finder_request *request)
{
	return !search->binary.path && download_binary(search, request);
}

static bool find_breakpad_file(struct search *search, struct finder_request *request)
{
	return is_elf(search) && !is_kernel(search) && !search_has_debug_info(search) &&
	       ask(request, CACHE_BREAKPAD);
}

static bool find_alternate(struct search *search, struct finder_request *request)
{
	elf_search_alternate(search);
	if (!search_lacks_alternate(search))
		return false;
	request->id = search_richest(search)->elf.alternate_id;
	return request->id.kind && ask(request, CACHE_ELF_DEBUG);
}

static bool find_kallsyms(struct search *search, struct finder_request *request)
{
	const struct symbol_file *richest = search_richest(search);
	bool is_indexed = search->index && index_info(search->index)->richness >= RICHNESS_SYMBOLS;
	if (is_kernel(search) && (!richest || richest->richness < RICHNESS_SYMBOLS) &&
	    (!is_indexed || search->context->options.store))
		kernel_search_kallsyms(search);
	return false;
}

static void take_answer(struct search *search, const struct finder_request *request, step *asker)
{
	// That step's request is made again, in earnest.
	bool is_final = asker != find_binary_nearby;
	for (size_t i = 0; i < request->tried_count && is_final; i++)
		search_note(search, request->tried[i], "");
	search->problem = search->problem ?: request->problem;
	search->server_skipped |=
		request->server_skipped && is_final && !identity_is_content_hash(&request->id);
	search->miss_remembered |= request->miss_remembered;

	struct symbol_file file;
	if (!request->path || !search_open(search, request->path, request->source, &file))
		return;
	file.in_cache = request->in_cache;
	if (identity_is_content_hash(&search->id))
		file.kind = request->kind;
	if (asker == find_alternate)
		search->alternate = file;
	else
		search_offer(search, &file);
}

static struct symfold_error *run_step(const search_list *searches, step *run)
{
	SCOPED_VALUE(vector_deinit) VECTOR(struct finder_request) requests = {0};
	VECTOR_FOR_EACH(each, searches) {
		struct search *search = *each;
		struct finder_request request = {
			.id = search->id,
			.may_download =
				search->may_download && !identity_is_content_hash(&search->id),
			.check = symbol_file_check,
			.context = search,
		};
		if (!search->settled && run(search, &request))
			TRY(vector_push(&requests, request));
		TRY(search_check(search));
		TRY(monitor_check(search->context->monitor));
	}
	if (requests.count)
		TRY(finder_get(searches->items[0]->context->finder, requests.items,
			       requests.count));
	VECTOR_FOR_EACH(request, &requests) {
		take_answer(request->context, request, run);
		TRY(search_check(request->context));
	}
	return NULL;
}

struct symfold_error *locate_identities(const search_list *searches)
{
	TRY(run_step(searches, identify));
	VECTOR_FOR_EACH(search, searches) {
		windows_search_adopt_pdb(*search);
		TRY(search_check(*search));
	}
	return NULL;
}

struct symfold_error *locate_symbols(const search_list *searches)
{
	static step *const steps[] = {
		find_binary_nearby, find_debug_file, download_binary,
		find_breakpad_file, find_alternate,  find_kallsyms,
	};
	for (size_t i = 0; i < ARRAY_LENGTH(steps); i++)
		TRY(run_step(searches, steps[i]));
	return NULL;
}

struct symfold_error *locate_unwind_rules(struct search *search)
{
	search_list one = {&search, 1, 1};
	TRY(run_step(&one, find_binary_nearby));
	TRY(run_step(&one, download_missing_binary));
	return run_step(&one, find_debug_file_nearby);
}

static struct symfold_error *store_file(const struct cache *cache, const struct symbol_file *file,
					struct identity id)
{
	if (!file->path || file->in_cache)
		return NULL;
	struct cache_key key = {.kind = file->kind, .id = id};
	SCOPED_VALUE(file_unmap) struct bytes content = {0};
	if (cache_read(cache, &key, NULL, &content)) {
		struct symbol_file stored = {0};
		SCOPED(error_destroy)
		struct symfold_error *err = symbol_file_examine(content, &stored);
		if (!err && stored.richness >= file->richness)
			return NULL;
	}

	// Look again at what will be stored, since a build may have replaced the file by now.
	SCOPED_VALUE(fd_close) int fd = -1;
	struct symbol_file current = {0};
	file_unmap(&content);
	struct symfold_error *err = file_open_regular(file->path, &fd)
					    ?: file_map(fd, &content)
					    ?: symbol_file_examine(content, &current)
					    ?: symbol_file_match(&current, &file->id)
					    ?: cache_add_fd(cache, &key, fd, NULL);
	return err ? error_wrap(err, "storing %s", file->source) : NULL;
}

struct symfold_error *locate_store_files(struct search *search)
{
	const struct cache *cache = search->context->cache;
	struct identity binary_id = search->id;
	if (search->binary.kind == CACHE_PE) {
		binary_id = search->binary.id;
		binary_id.name = search_module(search)->name;
	}
	TRY(store_file(cache, &search->binary, binary_id));
	TRY(store_file(cache, &search->debug, search->id));
	TRY(store_file(cache, &search->alternate, search->alternate.id));
	if (search->kallsyms.source && !search->kallsyms.is_stored)
		TRY(search_context_store_file(search->context, kernel_search_label(search),
					      buffer_bytes(&search->kallsyms.text)));
	return search_check(search);
}
