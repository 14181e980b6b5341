#include "symbols/find/finders.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/file.h"
#include "symbols/find/assembly_search.h"
#include "symbols/find/dsym_search.h"
#include "symbols/find/elf_search.h"
#include "symbols/find/evidence.h"
#include "symbols/find/kernel_search.h"
#include "symbols/find/windows_search.h"

struct file_finder {
	// Tries local places at once. If it then fills in `request` and returns true, the cache
	// and the symbol path are asked too.
	bool (*look)(struct search *search, struct finder_request *request);
	// Another finder makes the same request, and its outcome tells the user all.
	bool is_quiet;
	// A file without debug information is of no use.
	bool needs_debug_info;
	// It seeks the dwz file, which has an identity of its own.
	bool finds_alternate;
};

// One search's request to the cache and the symbol path.
struct store_request {
	struct search *search;
	const struct file_finder *finder;
	int fd;			  // of the file that passed the check, or -1
	enum reason_code refusal; // of the first file that did not
};

typedef VECTOR(struct store_request) store_requests;

static bool is_known_by_build_id(const struct search *search)
{
	return search->id.kind == IDENTITY_BUILD_ID;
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

static bool find_identity(struct search *search, struct finder_request *request)
{
	evidence_identify(search);
	windows_search_choose_build(search);
	return search->id.kind == IDENTITY_PE && find_image(search, request);
}

static bool find_pdb_identity(struct search *search, struct finder_request *request)
{
	windows_search_adopt_pdb(search);
	return false;
}

// Unpacking a kernel module is slow, and those that are packed have been stripped.
static bool is_packed_and_indexed(const struct search *search)
{
	return search->form == FORM_LINUX_MODULE && search->indexed &&
	       !bytes_ends_with(bytes_of_string(search_module(search)->path), ".ko");
}

// A file that is given in place of a directory serves the module with its identity.
static bool find_named_files(struct search *search, struct finder_request *request)
{
	if (search->form == FORM_IL)
		return false;
	VECTOR_FOR_EACH(path, &search->context->options.symbol_paths) {
		struct stat status;
		struct symbol_file file;
		if (!search->id.kind || stat(*path, &status) || !S_ISREG(status.st_mode) ||
		    !search_open(search, *path, &file))
			continue;
		SCOPED(error_destroy) struct symfold_error *err = search_match(search, &file);
		search_note(search, *path, err ? error_message(err) : "found");
		if (!err)
			search_offer(search, &file);
	}
	return false;
}

// Without the checksum that the stores' look-up verifies.
static bool open_stored(struct search *search, struct cache_key key, struct symbol_file *out)
{
	SCOPED_VALUE(buffer_deinit) struct buffer path = {0};
	if (!cache_find(search->context->cache, &key, &path) ||
	    !search_open(search, search_format(search, "%s", buffer_string(&path)), out))
		return false;
	out->in_cache = true;
	return true;
}

// Those that the cache holds beside files with the same build id and other code.
static bool find_stored_variants(struct search *search, struct finder_request *request)
{
	static const enum cache_kind kinds[] = {CACHE_BINARY, CACHE_DEBUG_FILE};
	for (size_t i = 0; search->code_digest && i < ARRAY_LENGTH(kinds); i++) {
		struct cache_key key = {kinds[i], search->id, search_code_variant(search)};
		struct symbol_file file;
		if (open_stored(search, key, &file))
			search_try_file(search, &file);
	}
	return false;
}

// A stored binary may be richer than the stripped one at hand.
static bool find_binary_nearby(struct search *search, struct finder_request *request)
{
	if (!is_known_by_build_id(search))
		return false;
	if (search->form == FORM_VDSO && !search->binary.path)
		kernel_search_vdso(search);
	if (!is_packed_and_indexed(search))
		elf_search_binary(search);
	if (search->form == FORM_LINUX_KERNEL)
		kernel_search_vmlinux(search);
	request->may_download = false;
	request->skips_cache = search->binary.path && search->indexed;
	return (!search->binary.path || !search_has_debug_info(search)) &&
	       ask(request, CACHE_BINARY);
}

// Most of Windows has stripped PDBs. One that will not be read needs no checksum.
static void recall_indexed_pdb(struct search *search)
{
	struct symbol_file file;
	if (!search->debug.path && search->indexed && !*search->indexed->warning &&
	    open_stored(search, (struct cache_key){CACHE_PDB, search->id}, &file) &&
	    file.richness == search->indexed->richness)
		search_offer(search, &file);
}

static bool find_debug_file(struct search *search, struct finder_request *request)
{
	if (is_known_by_build_id(search)) {
		if (!search->id.is_uuid)
			elf_search_debug_file(search);
		dsym_search(search);
		return !search_has_debug_info(search) && ask(request, CACHE_DEBUG_FILE);
	}
	if (identity_is_portable_pdb(&search->id)) {
		assembly_search_pdb(search);
		request->pdb_checksum = search->pdb_checksum;
		return !search->debug.path && ask(request, CACHE_PDB);
	}
	windows_search_pdb(search);
	recall_indexed_pdb(search);
	request->kinds[1] = CACHE_BREAKPAD;
	return search->id.kind == IDENTITY_PDB && !search->debug.path &&
	       !search_has_debug_info(search) && ask(request, CACHE_PDB);
}

// Servers know a debug file by its whole build id, of which perf may have kept only the start.
static bool find_debug_file_by_whole_id(struct search *search, struct finder_request *request)
{
	const struct identity *whole = search_whole_id(search);
	request->id = *whole;
	request->id.name = search->id.name;
	return whole != &search->id && !search_has_debug_info(search) &&
	       ask(request, CACHE_DEBUG_FILE);
}

// A stripped debug file has the identity of the full one, and must not hide it. A server
// would send its stripped file in every run, so it is asked only on request.
static bool find_full_debug_file(struct search *search, struct finder_request *request)
{
	request->skips_cache = search->debug.in_cache || search->indexed;
	request->may_download &= search->context->options.retry_misses;
	return search->debug.path && !search_has_debug_info(search) &&
	       search_module(search)->kind != MODULE_PREJIT && ask(request, search->debug.kind);
}

static bool find_debug_frames(struct search *search, struct finder_request *request)
{
	return search->binary.path && find_debug_file(search, request);
}

static bool find_debug_frames_nearby(struct search *search, struct finder_request *request)
{
	request->may_download = false;
	return find_debug_frames(search, request);
}

// A PE is wanted only for its exports, the last resort.
static bool download_binary(struct search *search, struct finder_request *request)
{
	if (search->id.kind == IDENTITY_PDB)
		return !search->debug.path && !identity_is_portable_pdb(&search->id) &&
		       find_image(search, request);
	// Only a program's ELF file says how its offsets become addresses.
	bool is_wanted =
		!search_has_debug_info(search) ||
		(!search->binary.path && !search_is_for_kernel(search) && !search->id.is_uuid);
	request->skips_cache = search->binary.path;
	return is_known_by_build_id(search) && is_wanted && ask(request, CACHE_BINARY);
}

static bool download_missing_binary(struct search *search, struct finder_request *request)
{
	return !search->binary.path && download_binary(search, request);
}

static bool find_pe_code(struct search *search, struct finder_request *request)
{
	return search->form == FORM_PE && find_image(search, request);
}

// Names need only the PDB, so an image is downloaded only along with the sources.
static bool find_pe_code_to_store(struct search *search, struct finder_request *request)
{
	request->may_download &= search->context->options.store_sources;
	return search->debug.path && find_pe_code(search, request);
}

// What goes by the name of a debug file may be the whole unstripped binary, as vmlinux is.
static bool find_elf_code(struct search *search, struct finder_request *request)
{
	if (search->binary.path || !is_known_by_build_id(search))
		return false;
	request->kinds[1] = CACHE_DEBUG_FILE;
	return ask(request, CACHE_BINARY);
}

static bool find_breakpad_file(struct search *search, struct finder_request *request)
{
	// For an image that has a PDB, one was looked for with that.
	bool may_have_one = is_known_by_build_id(search) ? !search_is_for_kernel(search)
							 : search->id.kind == IDENTITY_PE;
	request->soname = search->binary.path ? search->binary.headers.soname : NULL;
	return may_have_one && !search_has_debug_info(search) && ask(request, CACHE_BREAKPAD);
}

static bool find_alternate(struct search *search, struct finder_request *request)
{
	elf_search_package(search);
	elf_search_alternate(search);
	if (!search_lacks_alternate(search))
		return false;
	request->id = search_richest(search)->headers.alternate_id;
	return request->id.kind && ask(request, CACHE_DEBUG_FILE);
}

static bool find_kallsyms(struct search *search, struct finder_request *request)
{
	const struct symbol_file *richest = search_richest(search);
	bool has_symbols = (richest && richest->richness >= RICHNESS_SYMBOLS) ||
			   (search->indexed && search->indexed->richness >= RICHNESS_SYMBOLS);
	if (search_is_for_kernel(search) &&
	    (!has_symbols || (richest && richest->headers.loader_moves_code)))
		kernel_search_kallsyms(search);
	return false;
}

static const struct file_finder identity = {find_identity};
static const struct file_finder pdb_identity = {find_pdb_identity};
static const struct file_finder binary_nearby = {find_binary_nearby, .is_quiet = true};
static const struct file_finder stored_variants = {find_stored_variants};
static const struct file_finder named_files = {find_named_files};
static const struct file_finder debug_file = {find_debug_file};
static const struct file_finder whole_id = {find_debug_file_by_whole_id};
static const struct file_finder full_debug_file = {find_full_debug_file, .is_quiet = true,
						   .needs_debug_info = true};
static const struct file_finder served_binary = {download_binary};
static const struct file_finder missing_binary = {download_missing_binary};
static const struct file_finder breakpad_file = {find_breakpad_file};
static const struct file_finder dwz_file = {find_alternate, .finds_alternate = true};
static const struct file_finder kallsyms = {find_kallsyms};
static const struct file_finder image_code = {find_pe_code};
static const struct file_finder image_to_store = {find_pe_code_to_store, .is_quiet = true};
static const struct file_finder elf_code = {find_elf_code};
static const struct file_finder debug_frames = {find_debug_frames};
static const struct file_finder debug_frames_nearby = {find_debug_frames_nearby};

const struct file_finder *const finders_of_identity[] = {&identity, &pdb_identity, NULL};
const struct file_finder *const finders_of_names[] = {
	&binary_nearby, &stored_variants, &named_files, &debug_file, &whole_id, &full_debug_file,
	&served_binary, &breakpad_file,	  &dwz_file,	&kallsyms,   NULL,
};
const struct file_finder *const finders_of_code[] = {
	&binary_nearby, &stored_variants, &named_files, &elf_code, &image_code, NULL,
};
const struct file_finder *const finders_of_code_to_store[] = {&image_to_store, NULL};
const struct file_finder *const finders_of_unwind_rules[] = {
	&binary_nearby, &stored_variants, &named_files, &missing_binary, &debug_frames_nearby, NULL,
};
const struct file_finder *const finders_of_all_unwind_rules[] = {
	&binary_nearby, &stored_variants, &named_files, &missing_binary, &debug_frames, NULL,
};

static struct symfold_error *judge(const struct store_request *request, const struct cache_key *key,
				   int fd, struct bytes content)
{
	TRY(symbol_file_check(NULL, key, fd, content));
	struct symbol_file file = {0};
	TRY(symbol_file_examine_for(content, &key->id, &file));
	if (request->finder->needs_debug_info && file.richness < RICHNESS_DEBUG_INFO)
		return error_create(ERROR_NOT_FOUND, "stripped");
	return !request->finder->finds_alternate &&
			       code_digests_differ(file.headers.code_digest,
						   request->search->code_digest)
		       ? search_match(request->search, &file)
		       : NULL;
}

// Another process may prune or replace a file before it has been read, so it is kept open.
static struct symfold_error *check_and_keep_open(void *context, const struct cache_key *key, int fd,
						 struct bytes content)
{
	struct store_request *request = context;
	struct symfold_error *err = judge(request, key, fd, content);
	if (err && !request->refusal)
		request->refusal =
			error_is(err, ERROR_NOT_FOUND) ? REASON_ANOTHER_BUILD : REASON_UNREADABLE;
	TRY(err);
	fd_close(&request->fd);
	request->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	return request->fd < 0 ? error_errno("cannot keep it open") : NULL;
}

static void take_outcomes(const struct store_request *request, const struct finder_request *answer)
{
	struct search *search = request->search;
	for (size_t i = 0; i < answer->tried_count; i++)
		search_note(search, answer->tried[i], "");
	if (answer->problem && !search->problem.text) {
		bool has_servers = finder_has_servers(search->context->finder);
		search->problem = (struct reason){
			request->refusal
				?: has_servers ? REASON_NOT_FETCHED
					       : REASON_UNREADABLE,
			search_format(search, "%s", answer->problem),
		};
	}
	search->server_skipped |= answer->server_skipped && !identity_is_content_hash(&answer->id);
	search->miss_remembered |= answer->miss_remembered;
}

static void take_file(struct store_request *request, const struct finder_request *answer)
{
	struct search *search = request->search;
	// The stored copy of a download is opened if it is still there, to free the scratch file.
	int fd = -1;
	if (answer->in_cache)
		error_destroy(file_open_regular(answer->source, &fd));
	if (fd < 0) {
		fd = request->fd;
		request->fd = -1;
	}
	struct symbol_file file;
	if (!search_open_descriptor(search, fd, answer->source, &file))
		return;
	file.in_cache = answer->in_cache;
	file.modified_unix_ns = file_modified_ns(fd);
	if (identity_is_content_hash(&search->id))
		file.kind = answer->kind;
	if (request->finder->finds_alternate)
		search_hold(search, &search->alternate, &file);
	else
		search_offer(search, &file);
}

static void store_requests_deinit(store_requests *requests)
{
	VECTOR_FOR_EACH(request, requests)
		fd_close(&request->fd);
	vector_deinit(requests);
}

static struct symfold_error *run_finder(const struct file_finder *finder,
					const search_list *searches)
{
	SCOPED_VALUE(store_requests_deinit) store_requests requests = {0};
	SCOPED_VALUE(vector_deinit) VECTOR(struct finder_request) asked = {0};
	TRY(vector_reserve(&requests, searches->count)); // so that they never move
	VECTOR_FOR_EACH(each, searches) {
		struct search *search = *each;
		struct finder_request request = {
			.id = search->id,
			.may_download =
				search->may_download && !identity_is_content_hash(&search->id),
			.check = check_and_keep_open,
			.context = requests.items + requests.count,
		};
		if (!search->is_settled && finder->look(search, &request)) {
			TRY(vector_push(&requests, (struct store_request){search, finder, -1}));
			TRY(vector_push(&asked, request));
		}
		fd_close(&search->candidate_fd);
		TRY(search_check(search));
		TRY(monitor_check(search->context->monitor));
	}
	if (asked.count)
		TRY(finder_get(searches->items[0]->context->finder, asked.items, asked.count));
	VECTOR_FOR_EACH(answer, &asked) {
		struct store_request *request = answer->context;
		if (!finder->is_quiet)
			take_outcomes(request, answer);
		if (answer->source)
			take_file(request, answer);
		fd_close(&request->fd);
		fd_close(&request->search->candidate_fd);
		TRY(search_check(request->search));
	}
	return NULL;
}

struct symfold_error *finders_run(const struct file_finder *const *finders,
				  const search_list *searches)
{
	for (; *finders; finders++)
		TRY(run_finder(*finders, searches));
	return NULL;
}
