#include "cache/push.h"

#include <sys/stat.h>

#include "base/file.h"
#include "base/workers.h"
#include "cache/inventory.h"
#include "cache/server.h"
#include "cache/store_key.h"

struct result {
	bool is_chosen;
	enum cache_source_verdict source;
	enum push_outcome outcome;
	struct symfold_error *fault; // why the file was left out
};

struct pusher {
	const struct place *place;
	struct server *server; // NULL for a directory
	struct store_shape shape;
	const struct push_options *options;
	struct monitor *monitor;
	struct inventory inventory;
	struct result *results; // for each of its files
	atomic_size_t folders_done;
};

static void pusher_deinit(struct pusher *pusher)
{
	for (size_t i = 0; pusher->results && i < pusher->inventory.files.count; i++)
		error_destroy(pusher->results[i].fault);
	free(pusher->results);
	inventory_deinit(&pusher->inventory);
}

static struct symfold_error *put_on_disk(const struct pusher *pusher, const char *key,
					 struct bytes content, enum push_outcome *out)
{
	SCOPED_VALUE(buffer_deinit) struct buffer path = {0};
	buffer_printf(&path, "%s/%s", pusher->place->location, key);
	TRY(buffer_check(&path));
	struct stat status;
	if (!stat(buffer_string(&path), &status)) {
		*out = (uint64_t)status.st_size == content.size ? PUSH_PRESENT : PUSH_CONFLICT;
		return NULL;
	}
	*out = PUSH_SENT;
	return disk_write(buffer_string(&path), content);
}

static struct symfold_error *put_on_server(const struct pusher *pusher, const char *key,
					   struct bytes content, enum push_outcome *out)
{
	struct http_reply reply;
	TRY(server_request(pusher->server, key, (struct http_request){HTTP_HEAD}, &reply));
	if (reply.outcome == HTTP_DONE) {
		bool differs =
			reply.stated_bytes >= 0 && (uint64_t)reply.stated_bytes != content.size;
		*out = differs ? PUSH_CONFLICT : PUSH_PRESENT;
		return NULL;
	}
	// The file may be there. Other refusals have no body, so the upload must explain them.
	if (reply.outcome == HTTP_TRY_AGAIN || reply.outcome == HTTP_NO_SERVICE)
		return error_create(ERROR_SYSTEM, "%s", reply.reason);
	*out = PUSH_SENT;
	TRY(server_request(pusher->server, key, (struct http_request){HTTP_PUT, .upload = content},
			   &reply));
	return reply.outcome == HTTP_DONE ? NULL : error_create(ERROR_SYSTEM, "%s", reply.reason);
}

static struct symfold_error *push_file(const struct pusher *pusher, const struct stored_file *file,
				       struct result *out)
{
	struct cache_key key = cache_entry_key(&file->entry);
	SCOPED_VALUE(fd_close) int fd = -1;
	SCOPED_VALUE(file_unmap) struct bytes content = {0};
	if ((out->fault = stored_file_open(file, &fd, &content)))
		return NULL;
	if (pusher->options->embeds_source)
		TRY(pusher->options->embeds_source(fd, content, pusher->monitor, &out->source));
	if (out->source != CACHE_HAS_NO_SOURCE)
		return NULL;
	struct cache_file_traits traits = pusher->options->traits_of(content);
	key.id.is_uuid = traits.has_uuid;
	SCOPED_VALUE(listing_deinit) struct listing keys = {0};
	TRY(store_keys_to_write(pusher->shape, &key, false, &keys));
	if (key.kind == CACHE_BINARY && traits.is_rich) {
		key.kind = CACHE_DEBUG_FILE;
		TRY(store_keys_to_write(pusher->shape, &key, false, &keys));
	}
	if (!keys.names.count)
		out->fault = error_create(ERROR_UNSUPPORTED, "no store has a key for it");
	VECTOR_FOR_EACH(name, &keys.names) {
		enum push_outcome outcome = PUSH_PRESENT;
		struct symfold_error *err = (pusher->server ? put_on_server : put_on_disk)(
			pusher, *name, content, &outcome);
		if (err)
			return error_wrap(err, "writing %s/%s", pusher->place->name, *name);
		out->outcome = MAX_OF(out->outcome, outcome);
	}
	return NULL;
}

// A module's files go in order, since two of them may want one key.
static struct symfold_error *push_folder(void *context, size_t index)
{
	struct pusher *pusher = context;
	const struct stored_folder *folder = &pusher->inventory.folders.items[index];
	for (size_t i = folder->first_file; i < folder->first_file + folder->file_count; i++) {
		TRY(monitor_check(pusher->monitor));
		if (pusher->results[i].is_chosen)
			TRY(push_file(pusher, &pusher->inventory.files.items[i],
				      &pusher->results[i]));
	}
	pusher->folders_done++;
	return NULL;
}

static void show_progress(void *context)
{
	struct pusher *pusher = context;
	// The tasks notice a cancellation themselves.
	error_destroy(monitor_progress(pusher->monitor, "pushing", pusher->folders_done,
				       pusher->inventory.folders.count));
}

// Chooses the file of each kind that a reader would get, were the withheld ones not there.
// Gives the number of those.
static size_t choose_in_folder(struct pusher *pusher, const struct stored_folder *folder)
{
	const struct stored_file *files = pusher->inventory.files.items;
	const struct stored_file *newest[CACHE_KIND_END] = {0};
	size_t withheld = 0;
	for (size_t i = folder->first_file; i < folder->first_file + folder->file_count; i++) {
		enum cache_kind kind = files[i].entry.kind;
		// A store has one key for a build id, so it cannot take a variant with other code.
		if (!cache_kind_is_symbol_file(kind) || *files[i].entry.variant)
			continue;
		if (!pusher->options->all_origins &&
		    cache_origin_read(files[i].path, &files[i].entry) != CACHE_ORIGIN_ADD)
			withheld++;
		else if (!newest[kind] ||
			 disk_compare_times(files[i].written, newest[kind]->written) > 0)
			newest[kind] = &files[i];
	}
	for (size_t kind = 0; kind < ARRAY_LENGTH(newest); kind++) {
		if (newest[kind])
			pusher->results[newest[kind] - files].is_chosen = true;
	}
	return withheld;
}

static struct symfold_error *account_for(const struct pusher *pusher,
					 const struct stored_file *file,
					 const struct result *result, struct cache_totals *out)
{
	if (result->fault) {
		monitor_warn(pusher->monitor, "leaving out %s: %s", file->path,
			     error_message(result->fault));
		// Not if it was pruned meanwhile, or could never be pushed.
		out->faulty += !error_is(result->fault, ERROR_NOT_FOUND) &&
			       !error_is(result->fault, ERROR_UNSUPPORTED);
		return NULL;
	}
	if (result->source != CACHE_HAS_NO_SOURCE) {
		monitor_warn(pusher->monitor,
			     "leaving out %s, which %s; --sources publishes it too",
			     *file->entry.name ? file->entry.name : file->relative_path,
			     cache_source_verdict_text(result->source));
		return NULL;
	}
	if (result->outcome == PUSH_CONFLICT)
		monitor_warn(pusher->monitor,
			     "leaving out %s: the store has another file with its identity; "
			     "remove that one to publish this one",
			     file->path);
	out->present += result->outcome == PUSH_PRESENT;
	if (result->outcome == PUSH_SENT) {
		out->files++;
		out->bytes += file->bytes;
	}
	return pusher->options->list(pusher->options->context, &file->entry, result->outcome);
}

static struct symfold_error *push_all(struct pusher *pusher, struct cache_totals *out)
{
	const struct inventory *inventory = &pusher->inventory;
	TRY(ALLOCATE(pusher->results, inventory->files.count));
	size_t withheld = 0;
	VECTOR_FOR_EACH(folder, &inventory->folders)
		withheld += choose_in_folder(pusher, folder);
	TRY(workers_run_watched(SERVER_PARALLEL_REQUESTS, inventory->folders.count, push_folder,
				show_progress, pusher));
	for (size_t i = 0; i < inventory->files.count; i++) {
		if (pusher->results[i].is_chosen)
			TRY(account_for(pusher, &inventory->files.items[i], &pusher->results[i],
					out));
	}
	if (withheld)
		(out->files || out->present ? monitor_note : monitor_warn)(
			pusher->monitor,
			"symbol files that `cache add` did not store stay behind: %zu; --all publishes them too",
			withheld);
	return NULL;
}

struct symfold_error *cache_push(const struct cache *cache, const struct push_options *options,
				 struct monitor *monitor, struct cache_totals *out)
{
	SCOPED_VALUE(symbol_path_deinit) struct symbol_path path = {0};
	TRY(symbol_path_append(&path, bytes_of_string(options->store)));
	const struct place *place = path.places.items;
	if (path.places.count != 1 ||
	    (place->transport != TRANSPORT_DISK && place->transport != TRANSPORT_S3))
		return error_create(ERROR_USAGE,
				    "the store must be a directory or s3://BUCKET/PREFIX");
	if (place->may_be_secret)
		return error_create(
			ERROR_USAGE,
			"the store looks like a mistyped URL; if it is a new directory, begin it with ./");

	SCOPED_VALUE(pusher_deinit)
	struct pusher pusher = {.place = place,
				.shape.layouts = LAYOUT_ANY_STORE,
				.options = options,
				.monitor = monitor};
	SCOPED(http_client_destroy) struct http_client *client = NULL;
	SCOPED(server_destroy) struct server *server = NULL;
	if (place->transport == TRANSPORT_DISK) {
		pusher.shape = store_shape_on_disk(place->location, LAYOUT_ANY_STORE);
	} else if (options->offline) {
		return error_create(ERROR_USAGE, "--offline forbids pushing to %s", place->name);
	} else {
		TRY(http_client_create(monitor, &client));
		TRY(server_create(place, &options->servers, client, monitor, &server));
		pusher.server = server;
		bool known;
		TRY(server_is_two_tier(server, &known, &pusher.shape.two_tier));
	}

	return inventory_take(cache, &pusher.inventory) ?: push_all(&pusher, out);
}
