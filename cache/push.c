#include "cache/push.h"

#include "base/file.h"
#include "cache/inventory.h"
#include "cache/server.h"
#include "cache/store_key.h"

struct pusher {
	const struct place *place;
	struct server *server; // NULL for a directory
	struct store_shape shape;
	cache_richness_test *is_rich;
	struct monitor *monitor;
	struct cache_totals *totals;
};

static struct symfold_error *put_on_disk(const struct pusher *pusher, const char *key,
					 struct bytes content, bool *sent)
{
	SCOPED_VALUE(buffer_deinit) struct buffer path = {0};
	buffer_printf(&path, "%s/%s", pusher->place->location, key);
	TRY(buffer_check(&path));
	if (!access(buffer_string(&path), F_OK))
		return NULL;
	*sent = true;
	return disk_write(buffer_string(&path), content);
}

static struct symfold_error *put_on_server(const struct pusher *pusher, const char *key,
					   struct bytes content, bool *sent)
{
	struct http_reply reply;
	TRY(server_request(pusher->server, key, (struct http_request){HTTP_HEAD}, &reply));
	if (reply.outcome == HTTP_DONE)
		return NULL;
	*sent = true;
	TRY(server_request(pusher->server, key, (struct http_request){HTTP_PUT, .upload = content},
			   &reply));
	return reply.outcome == HTTP_DONE ? NULL : error_create(ERROR_SYSTEM, "%s", reply.reason);
}

static struct symfold_error *push_file(const struct pusher *pusher, const struct stored_file *file)
{
	struct cache_key key = cache_entry_key(&file->entry);
	SCOPED_VALUE(listing_deinit) struct listing keys = {0};
	TRY(store_keys_to_write(pusher->shape, &key, false, &keys));
	SCOPED_VALUE(fd_close) int fd = -1;
	SCOPED_VALUE(file_unmap) struct bytes content = {0};
	SCOPED(error_destroy) struct symfold_error *fault = stored_file_open(file, &fd, &content);
	if (!fault && key.kind == CACHE_ELF_BINARY && pusher->is_rich(content)) {
		key.kind = CACHE_ELF_DEBUG;
		TRY(store_keys_to_write(pusher->shape, &key, false, &keys));
	}
	if (fault || !keys.names.count) {
		monitor_warn(pusher->monitor, "leaving out %s: %s", file->path,
			     fault ? error_message(fault) : "a store needs its module's name");
		pusher->totals->faulty++;
		return NULL;
	}
	bool sent = false;
	VECTOR_FOR_EACH(name, &keys.names) {
		struct symfold_error *err = (pusher->server ? put_on_server : put_on_disk)(
			pusher, *name, content, &sent);
		if (err)
			return error_wrap(err, "writing %s/%s", pusher->place->location, *name);
	}
	pusher->totals->files += sent;
	pusher->totals->present += !sent;
	pusher->totals->bytes += sent ? content.size : 0;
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

	struct pusher pusher = {place, NULL, {LAYOUT_ANY_STORE}, options->is_rich, monitor, out};
	SCOPED(http_client_destroy) struct http_client *client = NULL;
	SCOPED(server_destroy) struct server *server = NULL;
	if (place->transport == TRANSPORT_DISK) {
		pusher.shape = store_shape_on_disk(place->location, LAYOUT_ANY_STORE);
	} else if (options->offline) {
		return error_create(ERROR_USAGE, "--offline forbids pushing to %s",
				    place->location);
	} else {
		TRY(http_client_create(monitor, &client));
		TRY(server_create(place, &options->servers, client, monitor, &server));
		pusher.server = server;
	}

	SCOPED_VALUE(inventory_deinit) struct inventory inventory = {0};
	TRY(inventory_take(cache, &inventory));
	for (size_t i = 0; i < inventory.files.count; i++) {
		TRY(monitor_progress(monitor, "pushing", i, inventory.files.count));
		if (cache_kind_is_symbol_file(inventory.files.items[i].entry.kind))
			TRY(push_file(&pusher, &inventory.files.items[i]));
	}
	return NULL;
}
