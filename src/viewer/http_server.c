#include "viewer/http_server.h"

#include <errno.h>
#include <netinet/in.h>
#include <pthread.h>
#include <sys/random.h>
#include <time.h>

#include "base/file.h"
#include "base/text.h"
#include "viewer/assets.h"
#include "viewer/hang_ups.h"
#include "viewer/response.h"
#include "viewer/routes.h"

enum { TOKEN_BYTES = 16, MOST_CONNECTIONS = 128, IDLE_SECONDS = 60, TICKET_SECONDS = 180 };
// For a request's URL and headers.
enum { REQUEST_BYTES = 512 << 10 };

struct http_server {
	int socket;	      // until the daemon takes it
	struct buffer prefix; // "/TOKEN/"
	struct buffer url;
	struct buffer ticket;	      // like the prefix, but good for one redirection to it
	_Atomic time_t ticket_expiry; // 0 once it is used, or if there is none
	struct MHD_Daemon *daemon;
	struct hang_ups *hang_ups;
	struct explorer *explorer;
	// One answer at a time: each uses every core, and memory stays bounded.
	pthread_mutex_t explorer_lock;
};

static struct symfold_error *listen_on(uint16_t port, int *socket_out, uint16_t *port_out)
{
	struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
	socklen_t size = sizeof(address);
	int fd = *socket_out = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) ||
	    bind(fd, (struct sockaddr *)&address, size) || listen(fd, SOMAXCONN) ||
	    getsockname(fd, (struct sockaddr *)&address, &size)) {
		if (errno == EADDRINUSE)
			return error_create(
				ERROR_SYSTEM,
				"port %u is in use; choose another with --port, or any with --port 0",
				port);
		return error_errno("listening on port %u", port);
	}
	*port_out = ntohs(address.sin_port);
	return NULL;
}

static struct symfold_error *make_secret_path(struct buffer *out)
{
	uint8_t token[TOKEN_BYTES];
	if (getrandom(token, sizeof(token), 0) != sizeof(token))
		return error_errno("making a token");
	buffer_append_char(out, '/');
	buffer_append_hex(out, bytes_of(token, sizeof(token)));
	buffer_append_char(out, '/');
	return buffer_check(out);
}

struct symfold_error *http_server_create(uint16_t port, struct http_server **out)
{
	SCOPED(http_server_destroy) struct http_server *server = NULL;
	TRY(libmicrohttpd_load());
	TRY(ALLOCATE(server, 1));
	pthread_mutex_init(&server->explorer_lock, NULL);
	TRY(listen_on(port, &server->socket, &port));
	TRY(hang_ups_create(&server->hang_ups));
	TRY(make_secret_path(&server->prefix));
	buffer_printf(&server->url, "http://127.0.0.1:%u%s", port, buffer_string(&server->prefix));
	TRY(buffer_check(&server->url));
	*out = TAKE(server);
	return NULL;
}

void http_server_destroy(struct http_server *server)
{
	if (server->daemon)
		libmicrohttpd.MHD_stop_daemon(server->daemon);
	fd_close(&server->socket);
	hang_ups_destroy(server->hang_ups);
	pthread_mutex_destroy(&server->explorer_lock);
	buffer_deinit(&server->prefix);
	buffer_deinit(&server->url);
	buffer_deinit(&server->ticket);
	free(server);
}

const char *http_server_url(const struct http_server *server)
{
	return buffer_string(&server->url);
}

struct symfold_error *http_server_append_ticket_url(struct http_server *server, struct buffer *out)
{
	TRY(make_secret_path(&server->ticket));
	server->ticket_expiry = time(NULL) + TICKET_SECONDS;
	struct bytes url = buffer_bytes(&server->url);
	buffer_append(out, bytes_head(url, url.size - buffer_size(&server->prefix)));
	buffer_append(out, buffer_bytes(&server->ticket));
	return buffer_check(out);
}

// Any port will do, since a tunnel may have another. A rebound DNS name will not.
static bool is_loopback_host(const char *host)
{
	const char *colon = strrchr(host, ':');
	uint64_t port;
	bool has_port = colon && text_parse_decimal(bytes_of_string(colon + 1), &port);
	struct bytes name =
		has_port ? bytes_of(host, (size_t)(colon - host)) : bytes_of_string(host);
	return bytes_is(name, "127.0.0.1") || bytes_is(name, "[::1]") ||
	       bytes_equal_ignoring_case(name, BYTES_LITERAL("localhost"));
}

// Its time does not tell how much of a guess was right.
static bool starts_with_secret(const char *path, const struct buffer *secret)
{
	struct bytes prefix = buffer_bytes(secret);
	if (!prefix.size || strlen(path) < prefix.size)
		return false;
	volatile uint8_t difference = 0;
	for (size_t i = 0; i < prefix.size; i++)
		difference |= prefix.data[i] ^ (uint8_t)path[i];
	return !difference;
}

// NULL if the request may go on.
static const char *reason_to_refuse(struct MHD_Connection *connection)
{
	const char *host =
		libmicrohttpd.MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Host");
	const char *origin =
		libmicrohttpd.MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Origin");
	if (!host || !is_loopback_host(host))
		return "the Host header must name 127.0.0.1 or localhost";
	if (origin && (!bytes_starts_with(bytes_of_string(origin), "http://") ||
		       strcasecmp(origin + strlen("http://"), host)))
		return "requests from other origins are refused";
	return NULL;
}

static enum MHD_Result redeem_ticket(struct http_server *server, struct MHD_Connection *connection)
{
	// The browser carries the fragment, and so the first view, over the redirection.
	if (time(NULL) <= atomic_exchange(&server->ticket_expiry, 0))
		return response_send_redirect(connection, buffer_string(&server->prefix));
	return response_send_failure(
		connection, MHD_HTTP_FORBIDDEN,
		"this URL works only once; open the one that `symfold serve` printed");
}

struct parameter_reader {
	const struct route *route;
	struct request *request;
	struct symfold_error *err;
};

static enum MHD_Result read_parameter(void *context, enum MHD_ValueKind kind, const char *name,
				      size_t name_size, const char *value, size_t value_size)
{
	struct parameter_reader *reader = context;
	if (strlen(name) != name_size || (value && strlen(value) != value_size))
		reader->err = error_create(ERROR_USAGE, "a parameter holds a NUL");
	else
		reader->err = request_set(reader->request, reader->route->parameters, name, value);
	return reader->err ? MHD_NO : MHD_YES;
}

static struct symfold_error *write_answer(struct http_server *server,
					  struct MHD_Connection *connection,
					  const struct route *route, struct output *output)
{
	SCOPED_VALUE(request_deinit) struct request request = {0};
	struct parameter_reader reader = {route, &request};
	libmicrohttpd.MHD_get_connection_values_n(connection, MHD_GET_ARGUMENT_KIND, read_parameter,
						  &reader);
	TRY(reader.err);

	const union MHD_ConnectionInfo *info = libmicrohttpd.MHD_get_connection_info(
		connection, MHD_CONNECTION_INFO_CONNECTION_FD);
	struct waiting_client client = {info->connect_fd};
	hang_ups_watch(server->hang_ups, &client);
	pthread_mutex_lock(&server->explorer_lock);
	struct symfold_error *err =
		route_answer(route, server->explorer, &request, &client.monitor, output);
	pthread_mutex_unlock(&server->explorer_lock);
	hang_ups_forget(server->hang_ups, &client);
	return err ?: output_finish(output);
}

static enum MHD_Result send_answer(struct http_server *server, struct MHD_Connection *connection,
				   const struct route *route)
{
	SCOPED_VALUE(buffer_deinit) struct buffer body = {0};
	SCOPED(output_destroy) struct output *output = NULL;
	struct symfold_error *err = output_open_buffer(&body, &output)
					    ?: write_answer(server, connection, route, output);
	return err ? response_send_error(connection, err)
		   : response_send(connection, route->content_type, buffer_bytes(&body));
}

static struct symfold_error *write_to_file(void *fd, struct bytes data)
{
	return file_write(*(int *)fd, data);
}

// Through a file, so that neither its size nor a slow client holds memory or the lock.
static enum MHD_Result send_download(struct http_server *server, struct MHD_Connection *connection,
				     const struct route *route)
{
	int fd = -1;
	SCOPED(output_destroy) struct output *output = NULL;
	struct symfold_error *err =
		file_create_temporary(&fd) ?: output_open_sink(write_to_file, &fd, &output);
	err = err ?: write_answer(server, connection, route, output);
	if (!err)
		return response_send_download(connection, route->content_type, route->file_name,
					      fd);
	fd_close(&fd);
	return response_send_error(connection, err);
}

static enum MHD_Result handle(void *context, struct MHD_Connection *connection, const char *path,
			      const char *method, const char *version, const char *body,
			      size_t *body_size, void **progress)
{
	struct http_server *server = context;
	const char *refusal = reason_to_refuse(connection);
	if (refusal)
		return response_send_failure(connection, MHD_HTTP_FORBIDDEN, refusal);
	if (starts_with_secret(path, &server->ticket))
		return redeem_ticket(server, connection);
	if (!starts_with_secret(path, &server->prefix))
		return response_send_failure(
			connection, MHD_HTTP_FORBIDDEN,
			"the token is missing or wrong; open the whole URL that `symfold serve` printed");
	if (strcmp(method, "GET") && strcmp(method, "HEAD"))
		return response_send_failure(connection, MHD_HTTP_METHOD_NOT_ALLOWED,
					     "only GET and HEAD are answered");
	// An answer in the first call, before the end of any body, would close the connection.
	if (!*progress || *body_size) {
		*progress = server;
		*body_size = 0;
		return MHD_YES;
	}

	path += buffer_size(&server->prefix);
	const struct asset *asset = asset_find(*path ? path : "index.html");
	if (asset)
		return response_send(connection, asset_content_type(asset), asset->content);
	const struct route *route = route_find(path);
	if (!route)
		return response_send_failure(connection, MHD_HTTP_NOT_FOUND,
					     "there is no such route");
	return (route->file_name ? send_download : send_answer)(server, connection, route);
}

struct symfold_error *http_server_start(struct http_server *server, struct explorer *explorer)
{
	server->explorer = explorer;
	// clang-format off
	server->daemon = libmicrohttpd.MHD_start_daemon(
		MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ITC,
		0, NULL, NULL, handle, server,
		MHD_OPTION_LISTEN_SOCKET, server->socket,
		MHD_OPTION_CONNECTION_LIMIT, (unsigned)MOST_CONNECTIONS,
		MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS,
		MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)REQUEST_BYTES,
		MHD_OPTION_END);
	// clang-format on
	server->socket = -1;
	return server->daemon ? NULL : error_errno("starting the server");
}

void http_server_wait(struct http_server *server, const struct monitor *until)
{
	hang_ups_run(server->hang_ups, until);
}
