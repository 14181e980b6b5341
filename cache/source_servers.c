#include "cache/source_servers.h"

#include <sys/stat.h>

#include "base/file.h"
#include "base/lazy/libcurl.h"
#include "base/limits.h"
#include "base/text.h"
#include "cache/miss.h"
#include "cache/server.h"
#include "cache/store_key.h"
#include "cache/url.h"

#define DEBUG_FILE_KEY_END "/debuginfo"

static struct symfold_error *parse_url(struct symbol_path *places, const char *url)
{
	struct bytes text = bytes_of_string(url);
	if ((!bytes_starts_with(text, "http://") && !bytes_starts_with(text, "https://")) ||
	    strpbrk(url, ";*"))
		return error_create(ERROR_USAGE, "it takes one http or https URL");
	return symbol_path_append(places, text);
}

struct symfold_error *source_servers_check_url(const char *url)
{
	SCOPED_VALUE(symbol_path_deinit) struct symbol_path places = {0};
	return parse_url(&places, url);
}

struct symfold_error *source_servers_init(struct source_servers *servers,
					  const struct source_server_options *options,
					  const struct finder *finder, const struct cache *cache,
					  const struct monitor *monitor)
{
	servers->cache = cache;
	servers->retry_misses = options->retry_misses;
	const struct symbol_path *symbol_path = finder_symbol_path(finder);
	for (size_t i = 0; i < symbol_path->places.count; i++) {
		const struct place *place = &symbol_path->places.items[i];
		struct source_server server = {place->name, place->location,
					       finder_server(finder, i)};
		if (server.server && place->layouts == LAYOUT_DEBUGINFOD)
			TRY(vector_push(&servers->debuginfods, server));
	}
	for (size_t i = 0; i < options->url_count; i++)
		TRY(parse_url(&servers->named_places, options->urls[i]));
	TRY(http_client_create(monitor, &servers->client));
	VECTOR_FOR_EACH(place, &servers->named_places.places) {
		TRY(vector_push(&servers->named,
				(struct source_server){place->name, place->location}));
		if (!options->offline)
			TRY(server_create(place, options->servers, servers->client, monitor,
					  &vector_last(&servers->named)->server));
	}
	return NULL;
}

void source_servers_deinit(struct source_servers *servers)
{
	VECTOR_FOR_EACH(named, &servers->named)
		server_destroy(named->server);
	vector_deinit(&servers->named);
	vector_deinit(&servers->debuginfods);
	symbol_path_deinit(&servers->named_places);
	http_client_destroy(servers->client);
}

// `key` is as for server_request(). With NULL `content`, the body is dropped.
static struct symfold_error *download(const struct source_servers *servers, struct server *server,
				      const char *key, struct http_request request,
				      struct http_reply *reply, struct buffer *content)
{
	SCOPED_VALUE(fd_close) int fd = -1;
	TRY(cache_create_scratch(servers->cache, &fd));
	request.fd = fd;
	request.most_bytes = content ? LIMIT_SOURCE_BYTES : 0;
	TRY(server_request(server, key, request, reply));
	if (reply->outcome != HTTP_DONE)
		return error_create(reply->outcome == HTTP_NOT_FOUND ? ERROR_NOT_FOUND
								     : ERROR_SYSTEM,
				    "%s", reply->reason);
	if (!content)
		return NULL;
	SCOPED_VALUE(file_unmap) struct bytes body = {0};
	TRY(file_map(fd, &body));
	buffer_append(content, body);
	return buffer_check(content);
}

static uint64_t only_the_head(struct bytes head)
{
	return 0;
}

static bool is_web_page(struct bytes content)
{
	content = text_trim(text_without_byte_order_mark(content));
	return bytes_starts_with(content, "<!") || bytes_starts_with(content, "<?xml") ||
	       bytes_equal_ignoring_case(bytes_head(content, strlen("<html")),
					 BYTES_LITERAL("<html"));
}

// A debuginfod that scans a directory serves whatever lay at the source's path during the scan.
// Files in a package belong together whatever their dates.
static struct symfold_error *check_date(const struct source_servers *servers, struct server *server,
					const char *debug_file_key, const struct http_reply *source)
{
	if (!source->is_loose_file)
		return NULL;
	struct http_reply binary;
	TRY(download(servers, server, debug_file_key,
		     (struct http_request){.plausible_bytes = only_the_head}, &binary, NULL));
	if (binary.is_loose_file && source->modified_unix_seconds > binary.modified_unix_seconds)
		return error_create(ERROR_DAMAGED,
				    "its file was changed after the binary was built");
	return NULL;
}

static struct symfold_error *ask_by_key(const struct source_servers *servers, struct server *server,
					const char *debug_file_key,
					const struct debuginfod_question *question,
					struct buffer *content)
{
	SCOPED_VALUE(buffer_deinit) struct buffer key = {0};
	buffer_append(&key,
		      bytes_without_suffix(bytes_of_string(debug_file_key), DEBUG_FILE_KEY_END));
	buffer_printf(&key, "/source%s", question->path);
	TRY(buffer_check(&key));
	struct http_reply reply;
	buffer_clear(content);
	TRY(download(servers, server, buffer_string(&key), (struct http_request){HTTP_GET}, &reply,
		     content));
	if (is_web_page(buffer_bytes(content)))
		return error_create(ERROR_UNSUPPORTED, HTTP_WEB_PAGE_REASON);
	return question->checks_date ? check_date(servers, server, debug_file_key, &reply) : NULL;
}

struct symfold_error *source_servers_ask_debuginfod(const struct source_servers *servers,
						    const struct source_server *server,
						    const struct debuginfod_question *question,
						    struct buffer *content)
{
	struct miss miss = miss_of(&(struct cache_key){CACHE_SOURCE, question->id}, question->path,
				   server_endpoint(server->server), LAYOUT_DEBUGINFOD);
	if (!servers->retry_misses && miss_is_remembered(servers->cache, &miss))
		return error_create(ERROR_NOT_FOUND, "not found within the last hour");
	// perf pads a build id, so it may have several spellings.
	SCOPED_VALUE(listing_deinit) struct listing keys = {0};
	TRY(store_keys_to_read((struct store_shape){LAYOUT_DEBUGINFOD},
			       &(struct cache_key){CACHE_DEBUG_FILE, question->id}, &keys));
	VECTOR_FOR_EACH(key, &keys.names) {
		if (!bytes_ends_with(bytes_of_string(*key), DEBUG_FILE_KEY_END))
			continue;
		SCOPED(error_destroy)
		struct symfold_error *err =
			ask_by_key(servers, server->server, *key, question, content);
		if (!error_is(err, ERROR_NOT_FOUND))
			return TAKE(err);
	}
	miss_remember(servers->cache, &miss);
	return error_create(ERROR_NOT_FOUND, "not found");
}

// The most particular one has the right credentials. NULL if there is none.
static const struct source_server *server_above(const struct source_servers *servers,
						const char *url)
{
	const struct source_server *best = NULL;
	VECTOR_FOR_EACH(named, &servers->named) {
		if (url_is_below(url, named->url) &&
		    (!best || strlen(named->url) > strlen(best->url)))
			best = named;
	}
	return best;
}

struct redirect_guard {
	const struct source_servers *servers;
	struct buffer *wanted_server;
};

static const char *refuse_redirect(void *context, const char *url)
{
	struct redirect_guard *guard = context;
	if (server_above(guard->servers, url))
		return NULL;
	url_append_project(guard->wanted_server, url);
	return "it redirects to a URL that is below no --source-server";
}

struct symfold_error *source_servers_get(const struct source_servers *servers, const char *url,
					 struct buffer *content, struct buffer *wanted_server)
{
	TRY(libcurl_load());
	SCOPED_VALUE(buffer_deinit) struct buffer asked = {0};
	url_append_escaped(&asked, url);
	TRY(buffer_check(&asked));
	const struct source_server *server = server_above(servers, buffer_string(&asked));
	if (!server) {
		url_append_project(wanted_server, buffer_string(&asked));
		return error_create(ERROR_UNSUPPORTED,
				    url_is_plain(buffer_string(&asked))
					    ? "not fetched, since it is below no --source-server"
					    : "never fetched, since it is no plain HTTP URL");
	}
	if (!server->server)
		return error_create(ERROR_UNSUPPORTED, "not fetched, because of --offline");
	const char *query = server_endpoint(server->server)->query;
	if (query)
		buffer_printf(&asked, "%c%s", strchr(url, '?') ? '&' : '?', query);
	TRY(buffer_check(&asked));
	struct http_request request = {
		.url = buffer_string(&asked),
		.refuse_redirect = refuse_redirect,
		.context = &(struct redirect_guard){servers, wanted_server},
	};
	struct http_reply reply;
	return download(servers, server->server, NULL, request, &reply, content);
}
