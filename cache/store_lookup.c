#include "cache/store_lookup.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"
#include "cache/file_pointer.h"
#include "cache/miss.h"
#include "cache/name.h"
#include "cache/packed.h"
#include "cache/store_key.h"

// One kind of file in one place.
struct visit {
	struct store_lookup *lookup;
	struct cache_key key;
	const struct place *place;
	struct server *server;
	struct buffer problem; // the first outcome that was worse than "not found"
	bool hopeless;	       // the place's other keys are not worth trying
};

// A file in hand, not yet judged.
struct candidate {
	int fd;
	struct bytes content;
	struct file_version version; // when it was mapped
};

static void visit_deinit(struct visit *visit)
{
	buffer_deinit(&visit->problem);
}

static void candidate_deinit(struct candidate *candidate)
{
	fd_close(&candidate->fd);
	file_unmap(&candidate->content);
}

static struct symfold_error *candidate_map(struct candidate *candidate)
{
	TRY(file_version_take(candidate->fd, &candidate->version));
	return file_map(candidate->fd, &candidate->content);
}

void store_lookup_deinit(struct store_lookup *lookup)
{
	arena_deinit(&lookup->arena);
	vector_deinit(&lookup->tried);
	vector_deinit(&lookup->notes);
}

static struct place_state *state_of(const struct visit *visit)
{
	const struct store_lookup_scope *scope = visit->lookup->scope;
	return &scope->states[visit->place - scope->path.places.items];
}

static const char *kind_phrase(enum cache_kind kind)
{
	static const char *const phrases[] = {
		[CACHE_DEBUG_FILE] = "debug file",
		[CACHE_BINARY] = "binary",
		[CACHE_PDB] = "PDB",
		[CACHE_PE] = "image",
		[CACHE_BREAKPAD] = "Breakpad file",
	};
	return phrases[kind];
}

static struct symfold_error *report(struct visit *visit, const char *outcome, bool is_problem)
{
	struct store_lookup *lookup = visit->lookup;
	SCOPED_VALUE(buffer_deinit) struct buffer raw = {0};
	SCOPED_VALUE(buffer_deinit) struct buffer clean = {0};
	buffer_printf(&raw, "%s (%s): %s", visit->place ? visit->place->name : "the cache",
		      kind_phrase(visit->key.kind), outcome);
	text_append_clean(&clean, buffer_bytes(&raw));
	TRY(buffer_check(&raw) ?: buffer_check(&clean));
	const char *line;
	TRY(arena_copy(&lookup->arena, buffer_bytes(&clean), &line));
	if (is_problem && !lookup->request->problem)
		lookup->request->problem = line;
	if (visit->server && server_endpoint(visit->server)->verbose)
		TRY(vector_push(&lookup->notes, line));
	return vector_push(&lookup->tried, line);
}

// Makes an error that is not fatal the visit's problem.
static struct symfold_error *survive(struct visit *visit, struct symfold_error *err)
{
	if (!err || error_is_fatal(err))
		return err;
	if (!buffer_size(&visit->problem))
		buffer_append_string(&visit->problem, error_message(err));
	error_destroy(err);
	return buffer_check(&visit->problem);
}

static struct symfold_error *check(struct visit *visit, const struct candidate *file)
{
	struct store_lookup *lookup = visit->lookup;
	pthread_mutex_lock(&lookup->scope->lock);
	struct symfold_error *err = lookup->request->check(lookup->request->context, &visit->key,
							   file->fd, file->content);
	pthread_mutex_unlock(&lookup->scope->lock);
	return err;
}

static struct symfold_error *answer(struct visit *visit, const char *path, bool in_cache)
{
	struct finder_request *request = visit->lookup->request;
	request->kind = visit->key.kind;
	request->in_cache = in_cache;
	return arena_copy(&visit->lookup->arena, bytes_of_string(path), &request->source);
}

// Stores a checked file. It is the answer even if that fails.
static struct symfold_error *keep(struct visit *visit, struct candidate *file,
				  const char *local_path)
{
	struct store_lookup *lookup = visit->lookup;
	SCOPED_VALUE(buffer_deinit) struct buffer path = {0};
	SCOPED(error_destroy)
	struct symfold_error *err = cache_add_file(lookup->scope->cache, &visit->key, file->content,
						   &file->version, &path);
	if (!err)
		return answer(visit, buffer_string(&path), true);
	if (error_is_fatal(err))
		return TAKE(err);
	TRY(arena_copy(&lookup->arena, bytes_of_string(error_message(err)),
		       &lookup->cache_failure));
	return answer(visit, local_path ?: visit->place->name, false);
}

// A store that cannot take the file is skipped, as SymSrv does.
static struct symfold_error *copy_to_store(const struct place *store, const struct cache_key *key,
					   const struct candidate *file, bool compressed)
{
	SCOPED_VALUE(listing_deinit) struct listing keys = {0};
	TRY(store_keys_to_write(store_shape_on_disk(store->location, store->layouts), key,
				compressed, &keys));
	if (!keys.names.count)
		return NULL;
	SCOPED_VALUE(buffer_deinit) struct buffer path = {0};
	buffer_printf(&path, "%s/%s", store->location, keys.names.items[0]);
	TRY(buffer_check(&path));
	// It is a cache too, and may get copies of private files.
	error_destroy(disk_make_private_directory(store->location)
			      ?: disk_copy(buffer_string(&path), file->content, &file->version));
	return NULL;
}

// Gives the hit to the stores on its left. An archive stays packed in all but the leftmost.
static struct symfold_error *copy_downstream(struct visit *visit, const struct candidate *file,
					     const struct candidate *archive,
					     bool *wanted_in_own_cache)
{
	const struct place *places = visit->lookup->scope->path.places.items;
	const struct place *leftmost = &places[visit->place->chain_start];
	for (const struct place *store = places; store < visit->place; store++) {
		bool packed =
			archive && store > leftmost && visit->key.id.kind != IDENTITY_BUILD_ID;
		if (store < leftmost && !store->caches_later_hits)
			continue;
		if (store->transport == TRANSPORT_OWN_CACHE)
			*wanted_in_own_cache = true;
		else if (store->transport == TRANSPORT_DISK)
			TRY(copy_to_store(store, &visit->key, packed ? archive : file, packed));
	}
	return NULL;
}

static struct symfold_error *unpack(const struct visit *visit, struct bytes packed,
				    struct candidate *out)
{
	const struct store_lookup_scope *scope = visit->lookup->scope;
	TRY(cache_create_scratch(scope->cache, &out->fd));
	struct limited_file file = {
		.fd = out->fd,
		.most_bytes = visit->server ? server_endpoint(visit->server)->most_bytes
					    : LIMIT_DOWNLOAD_BYTES,
		.plausible_bytes = scope->most_bytes,
	};
	TRY(packed_unpack(packed, &file, NULL));
	return candidate_map(out);
}

// Answers the request with `file`, or gives the reason not to.
static struct symfold_error *consider(struct visit *visit, struct candidate *file,
				      const char *local_path)
{
	SCOPED_VALUE(candidate_deinit) struct candidate unpacked = {.fd = -1};
	const struct candidate *archive = packed_is_archive(file->content) ? file : NULL;
	if (packed_probe(file->content)) {
		TRY(unpack(visit, file->content, &unpacked));
		TRY(file_version_check(&file->version));
		file = &unpacked;
		local_path = NULL;
	}
	TRY(check(visit, file));
	bool store = !local_path;
	TRY(copy_downstream(visit, file, archive, &store));
	return store ? keep(visit, file, local_path) : answer(visit, local_path, false);
}

static bool is_pointer(const char *key)
{
	return bytes_ends_with(bytes_of_string(key), "/" STORE_POINTER_FILE);
}

static struct symfold_error *open_local(const char *path, struct candidate *file)
{
	candidate_deinit(file);
	TRY(file_open_regular(path, &file->fd));
	return candidate_map(file);
}

static struct symfold_error *try_disk(struct visit *visit, const char *key)
{
	SCOPED_VALUE(buffer_deinit) struct buffer path = {0};
	SCOPED_VALUE(candidate_deinit) struct candidate file = {.fd = -1};
	buffer_printf(&path, "%s/%s", visit->place->location, key);
	TRY(buffer_check(&path));
	struct symfold_error *err = open_local(buffer_string(&path), &file);
	// In a store the plain name is a directory, and an empty file is elfutils' note of a miss.
	if (err ? error_is(err, ERROR_NOT_FOUND) || error_is(err, ERROR_UNSUPPORTED) ||
			    error_errno_value(err) == ENOTDIR ||
			    error_errno_value(err) == ENAMETOOLONG
		: !file.content.size) {
		error_destroy(err);
		return NULL;
	}
	if (!err && is_pointer(key))
		err = file_pointer_follow(file.content, &path)
			      ?: open_local(buffer_string(&path), &file);
	err = err ?: consider(visit, &file, buffer_string(&path));
	return err ? error_wrap(err, "%s", key) : NULL;
}

static uint64_t refuse_long_body(struct bytes head)
{
	return 0;
}

static struct symfold_error *refuse_web_page(const struct visit *visit, struct bytes body)
{
	struct bytes head = bytes_head(text_without_byte_order_mark(body), LIMITED_FILE_HEAD_BYTES);
	if (!bytes_starts_with(text_trim(head), "<"))
		return NULL;
	state_of(visit)->sent_web_page = true;
	return error_create(ERROR_DAMAGED, HTTP_WEB_PAGE_REASON);
}

// NuGet's server insists on a checksum, but does not compare it. Traces do not record one, so
// without the assembly a placeholder is sent.
static const char *checksum_of(const struct visit *visit)
{
	if (!identity_is_portable_pdb(&visit->key.id))
		return NULL;
	return visit->lookup->request->pdb_checksum
		       ?: "SHA256:0000000000000000000000000000000000000000000000000000000000000000";
}

// Leaves `file->content.data` NULL if the server has no such file.
static struct symfold_error *download(struct visit *visit, const char *key, const char *url,
				      struct candidate *file)
{
	struct http_request request = {
		.method = HTTP_GET,
		.url = url,
		.symbol_checksum = checksum_of(visit),
		.fd = file->fd,
		.plausible_bytes = key && is_pointer(key) ? refuse_long_body
							  : visit->lookup->scope->most_bytes,
	};
	struct http_reply reply;
	file_unmap(&file->content);
	TRY(server_request(visit->server, key, request, &reply));
	visit->hopeless = reply.outcome != HTTP_NOT_FOUND && reply.outcome != HTTP_FORBIDDEN;
	if (reply.outcome == HTTP_DONE)
		return candidate_map(file) ?: refuse_web_page(visit, file->content);
	if (reply.outcome == HTTP_NOT_FOUND && key)
		return NULL;
	return error_create(ERROR_SYSTEM, "%s%s", key ? "" : "following " STORE_POINTER_FILE ": ",
			    reply.reason);
}

static struct symfold_error *try_server(struct visit *visit, const char *key)
{
	SCOPED_VALUE(candidate_deinit) struct candidate file = {.fd = -1};
	TRY(cache_create_scratch(visit->lookup->scope->cache, &file.fd));
	TRY(download(visit, key, NULL, &file));
	if (!file.content.data)
		return NULL;
	if (is_pointer(key)) {
		// It is followed as a redirect is, so it cannot open a local file.
		SCOPED_VALUE(buffer_deinit) struct buffer url = {0};
		TRY(file_pointer_parse(file.content, &url));
		TRY(download(visit, NULL, buffer_string(&url), &file));
	}
	if (!packed_probe(file.content) && !visit->lookup->scope->most_bytes(file.content))
		return error_create(ERROR_DAMAGED, "what it sent is not a symbol file");
	return consider(visit, &file, NULL);
}

static struct symfold_error *try_keys(struct visit *visit, const struct listing *keys)
{
	VECTOR_FOR_EACH(key, &keys->names) {
		if (visit->lookup->request->source || visit->hopeless)
			break;
		TRY(survive(visit,
			    visit->server ? try_server(visit, *key) : try_disk(visit, *key)));
	}
	return NULL;
}

// Few stores have two tiers, so a server is asked about that only after a miss.
static struct symfold_error *try_second_tier(struct visit *visit)
{
	if (visit->lookup->request->source || visit->hopeless ||
	    !(visit->place->layouts & LAYOUT_SYMSRV))
		return NULL;
	bool known, two_tier;
	TRY(server_is_two_tier(visit->server, &known, &two_tier));
	visit->hopeless = !known;
	SCOPED_VALUE(listing_deinit) struct listing keys = {0};
	if (two_tier)
		TRY(store_keys_to_read((struct store_shape){LAYOUT_SYMSRV, true}, &visit->key,
				       &keys));
	return try_keys(visit, &keys);
}

static struct symfold_error *report_outcome(struct visit *visit)
{
	if (visit->lookup->request->source)
		return report(visit, "found", false);
	if (buffer_size(&visit->problem))
		return report(visit, buffer_string(&visit->problem), true);
	return report(visit, "not found", false);
}

// The SONAME, if the file is wanted under that name too; else NULL.
static const char *soname_of(const struct visit *visit)
{
	const char *soname = visit->lookup->request->soname;
	return visit->key.kind == CACHE_BREAKPAD && soname && *soname ? soname : NULL;
}

// Breakpad's tools file a library under its SONAME. Without the library at hand that is
// guessed from its name: libz.so.1.2.13 usually calls itself libz.so.1.
static struct symfold_error *list_keys(const struct visit *visit, struct store_shape shape,
				       struct listing *out)
{
	struct cache_key renamed = visit->key;
	renamed.id.name = soname_of(visit);
	if (renamed.id.name)
		TRY(store_keys_to_read(shape, &renamed, out));
	TRY(store_keys_to_read(shape, &visit->key, out));

	const char *name = visit->key.id.name ?: "", *suffix = strstr(name, ".so.");
	if (visit->key.kind != CACHE_BREAKPAD || visit->lookup->request->soname || !suffix)
		return NULL;
	const char *end_of_major = strchrnul(suffix + strlen(".so."), '.');
	TRY(arena_copy(&out->arena, bytes_of(name, (size_t)(end_of_major - name)),
		       &renamed.id.name));
	return store_keys_to_read(shape, &renamed, out);
}

static struct symfold_error *visit_server(struct visit *visit, const struct listing *keys)
{
	struct finder_request *request = visit->lookup->request;
	const struct store_lookup_scope *scope = visit->lookup->scope;
	if (!visit->server || !request->may_download) {
		request->server_skipped = true;
		return report(visit,
			      visit->server ? "not asked" : "not asked, because of --offline",
			      false);
	}
	struct miss miss = miss_of(&visit->key, soname_of(visit) ?: checksum_of(visit),
				   server_endpoint(visit->server), visit->place->layouts);
	if (!scope->retry_misses && miss_is_remembered(scope->cache, &miss)) {
		request->miss_remembered = true;
		return report(visit, "not found within the last hour (see --retry-misses)", false);
	}
	TRY(try_keys(visit, keys));
	TRY(try_second_tier(visit));
	if (request->source)
		miss_forget(scope->cache, &miss);
	else if (!buffer_size(&visit->problem) && !visit->hopeless)
		miss_remember(scope->cache, &miss);
	return report_outcome(visit);
}

// Windows ignores case, so a directory from there may spell a name in any way.
static struct symfold_error *try_other_cases(struct visit *visit, struct store_shape shape)
{
	struct store_lookup_scope *scope = visit->lookup->scope;
	if (visit->lookup->request->source || visit->key.id.kind == IDENTITY_BUILD_ID)
		return NULL;
	struct place_state *state = state_of(visit);
	pthread_mutex_lock(&scope->lock);
	struct symfold_error *err =
		state->is_listed ? NULL : disk_list(visit->place->location, &state->entries);
	state->is_listed = true;
	pthread_mutex_unlock(&scope->lock);
	TRY(survive(visit, err));

	struct bytes name = name_of_path(visit->key.id.name);
	struct cache_key respelt = visit->key;
	SCOPED_VALUE(listing_deinit) struct listing keys = {0};
	VECTOR_FOR_EACH(entry, &state->entries.names) {
		respelt.id.name = *entry;
		if (bytes_equal_ignoring_case(name, bytes_of_string(*entry)) &&
		    !bytes_is(name, *entry))
			TRY(store_keys_to_read(shape, &respelt, &keys));
	}
	return try_keys(visit, &keys);
}

// The user named a symbol file itself. That it is not every module's is no problem.
static struct symfold_error *visit_file(struct visit *visit)
{
	SCOPED_VALUE(candidate_deinit) struct candidate file = {.fd = -1};
	const char *path = visit->place->location;
	struct symfold_error *err = open_local(path, &file) ?: consider(visit, &file, path);
	if (error_is(err, ERROR_NOT_FOUND))
		error_destroy(TAKE(err));
	TRY(survive(visit, err));
	return report_outcome(visit);
}

static struct symfold_error *visit_place(struct visit *visit)
{
	const struct place *place = visit->place;
	if (place->transport == TRANSPORT_OWN_CACHE)
		return NULL;
	struct stat status;
	bool remote = place_is_remote(place);
	bool absent = !remote && stat(place->location, &status);
	if (!remote && !absent && place->layouts & LAYOUT_PLAIN && S_ISREG(status.st_mode))
		return visit_file(visit);

	struct store_shape shape = remote ? (struct store_shape){place->layouts}
					  : store_shape_on_disk(place->location, place->layouts);
	SCOPED_VALUE(listing_deinit) struct listing keys = {0};
	TRY(list_keys(visit, shape, &keys));
	if (!keys.names.count)
		return NULL;
	if (place->needs_signatures)
		return report(
			visit,
			"not asked, because ima:enforcing wants signatures checked, which symfold cannot do; "
			"to use it unchecked, give --symbols 'debuginfod*URL'",
			true);
	if (remote)
		return visit_server(visit, &keys);
	TRY(try_keys(visit, &keys));
	if (absent && !buffer_size(&visit->problem))
		return report(visit, "not found; there is no such directory", false);
	TRY(try_other_cases(visit, shape));
	return report_outcome(visit);
}

static struct symfold_error *visit_cache(struct visit *visit)
{
	const struct cache *cache = visit->lookup->scope->cache;
	SCOPED_VALUE(buffer_deinit) struct buffer path = {0};
	SCOPED_VALUE(candidate_deinit) struct candidate file = {.fd = -1};
	if (!cache_read(cache, &visit->key, &path, &file.content))
		return report_outcome(visit);
	struct symfold_error *err = file_open_regular(buffer_string(&path), &file.fd);
	err = err ?: check(visit, &file);
	TRY(survive(visit, err ?: answer(visit, buffer_string(&path), true)));
	return report_outcome(visit);
}

struct symfold_error *store_lookup_run(struct store_lookup *lookup)
{
	struct finder_request *request = lookup->request;
	const struct store_lookup_scope *scope = lookup->scope;
	for (size_t i = 0; i < ARRAY_LENGTH(request->kinds) && request->kinds[i]; i++) {
		// The first visit is to the cache.
		for (size_t next = request->skips_cache;
		     next <= scope->path.places.count && !request->source; next++) {
			SCOPED_VALUE(visit_deinit)
			struct visit visit = {lookup, {request->kinds[i], request->id}};
			if (next) {
				visit.place = &scope->path.places.items[next - 1];
				visit.server = scope->states[next - 1].server;
			}
			TRY(next ? visit_place(&visit) : visit_cache(&visit));
		}
	}
	request->tried = lookup->tried.items;
	request->tried_count = lookup->tried.count;
	return NULL;
}
