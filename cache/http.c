#include "cache/http.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/decompress.h"
#include "base/lazy/libcurl.h"
#include "base/limits.h"
#include "base/text.h"
#include "cache/http_headers.h"
#include "cache/s3.h"
#include "config.h"

enum {
	HEAD_BYTES = 1024,
	// A transfer that moves less than this in the stall time has stalled.
	LEAST_PROGRESS_BYTES = 1024,
	// Reading an error page to its end keeps the connection, but is not worth more than this.
	MOST_ERROR_PAGE_BYTES = 64 << 10,
};

struct http_client {
	const struct monitor *monitor;
	pthread_mutex_t lock;
	bool initialised;
	VECTOR(CURL *) idle;
	atomic_uint_least64_t received;
};

// One hop of a request.
struct transfer {
	struct http_client *client;
	const struct endpoint *endpoint;
	const struct http_request *request;
	struct http_reply *reply;
	CURL *curl;
	int64_t deadline_ms;
	bool ignores_encoding;
	const char *origin;
	struct limited_file body;

	bool stopped; // by us, with the reply filled in
	bool wants_encoding_ignored;
	bool names_file, names_archive; // in debuginfod's headers
	uint64_t received, sent, promised;
	uint64_t progress_bytes;
	int64_t progress_ms;
	uint8_t head[HEAD_BYTES];
	char detail[CURL_ERROR_SIZE];
};

struct symfold_error *http_client_create(const struct monitor *monitor, struct http_client **out)
{
	TRY(ALLOCATE(*out, 1));
	**out = (struct http_client){.monitor = monitor, .lock = PTHREAD_MUTEX_INITIALIZER};
	return NULL;
}

void http_client_destroy(struct http_client *client)
{
	if (!client)
		return;
	VECTOR_FOR_EACH(curl, &client->idle)
		libcurl.curl_easy_cleanup(*curl);
	vector_deinit(&client->idle);
	if (client->initialised)
		libcurl.curl_global_cleanup();
	free(client);
}

uint64_t http_client_received(const struct http_client *client)
{
	return client->received;
}

static CURL *borrow_handle(struct http_client *client)
{
	pthread_mutex_lock(&client->lock);
	client->initialised = client->initialised || !libcurl.curl_global_init(CURL_GLOBAL_DEFAULT);
	CURL *curl = NULL;
	if (client->idle.count)
		curl = client->idle.items[--client->idle.count];
	else if (client->initialised)
		curl = libcurl.curl_easy_init();
	pthread_mutex_unlock(&client->lock);
	return curl;
}

static void return_handle(struct http_client *client, CURL *curl)
{
	libcurl.curl_easy_reset(curl);
	pthread_mutex_lock(&client->lock);
	SCOPED(error_destroy) struct symfold_error *err = vector_push(&client->idle, curl);
	pthread_mutex_unlock(&client->lock);
	if (err)
		libcurl.curl_easy_cleanup(curl);
}

PRINTF_LIKE(3)
static void stop(struct transfer *transfer, enum http_outcome outcome, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(transfer->reply->reason, sizeof(transfer->reply->reason), format, arguments);
	va_end(arguments);
	transfer->reply->outcome = outcome;
	transfer->stopped = true;
}

static long status_of(const struct transfer *transfer)
{
	long status = 0;
	libcurl.curl_easy_getinfo(transfer->curl, CURLINFO_RESPONSE_CODE, &status);
	return status;
}

static struct bytes head_of(const struct transfer *transfer)
{
	return bytes_of(transfer->head, MIN_OF(transfer->received, HEAD_BYTES));
}

static void store_body(struct transfer *transfer, struct bytes data)
{
	curl_off_t length = -1, packed = 0;
	libcurl.curl_easy_getinfo(transfer->curl, CURLINFO_SIZE_DOWNLOAD_T, &packed);
	libcurl.curl_easy_getinfo(transfer->curl, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);
	// With a Content-Encoding, the stated length is of fewer bytes than are stored.
	transfer->body.stated_bytes = MAX_OF(transfer->promised, (uint64_t)MAX_OF(length, 0));
	transfer->client->received += data.size;
	SCOPED(error_destroy)
	struct symfold_error *err = decompress_check_expansion((uint64_t)packed, transfer->received)
					    ?: limited_file_write(&transfer->body, data);
	if (error_is(err, ERROR_UNSUPPORTED))
		stop(transfer, HTTP_DONE, "%s", "");
	else if (error_is(err, ERROR_LIMIT) &&
		 transfer->body.most_bytes < transfer->endpoint->most_bytes)
		stop(transfer, HTTP_FAILED, "it is larger than the limit of %" PRIu64 " MiB",
		     transfer->body.most_bytes >> 20);
	else if (err)
		stop(transfer, HTTP_FAILED, "%s", error_message(err));
}

static size_t on_body(char *data, size_t one, size_t size, void *context)
{
	struct transfer *transfer = context;
	if (transfer->received < HEAD_BYTES)
		memcpy(transfer->head + transfer->received, data,
		       MIN_OF(size, HEAD_BYTES - transfer->received));
	transfer->received += size;
	if (status_of(transfer) != 200 || transfer->request->method != HTTP_GET)
		return transfer->received > MOST_ERROR_PAGE_BYTES ? 0 : size;
	store_body(transfer, bytes_of(data, size));
	return transfer->stopped ? 0 : size;
}

static size_t on_header(char *data, size_t one, size_t size, void *context)
{
	struct transfer *transfer = context;
	struct bytes value = bytes_of(data, size);
	uint64_t promised;
	struct bytes name = text_split(&value, ':');
	transfer->names_file |= bytes_equal_ignoring_case(name, BYTES_LITERAL("X-DEBUGINFOD-FILE"));
	transfer->names_archive |=
		bytes_equal_ignoring_case(name, BYTES_LITERAL("X-DEBUGINFOD-ARCHIVE"));
	if (bytes_equal_ignoring_case(name, BYTES_LITERAL("X-DEBUGINFOD-SIZE")) &&
	    text_parse_decimal(text_trim(value), &promised))
		transfer->promised = promised;
	return size;
}

static size_t on_upload(char *data, size_t one, size_t size, void *context)
{
	struct transfer *transfer = context;
	struct bytes next = bytes_head(bytes_skip(transfer->request->upload, transfer->sent), size);
	if (next.size)
		memcpy(data, next.data, next.size);
	transfer->sent += next.size;
	return next.size;
}

// libcurl calls this about once a second even while nothing moves.
static int on_progress(void *context, curl_off_t download_total, curl_off_t downloaded,
		       curl_off_t upload_total, curl_off_t uploaded)
{
	struct transfer *transfer = context;
	const struct endpoint *endpoint = transfer->endpoint;
	int64_t now_ms = clock_steady_ms();
	uint64_t moved = transfer->received + transfer->sent;
	if (moved >= transfer->progress_bytes + LEAST_PROGRESS_BYTES) {
		transfer->progress_bytes = moved;
		transfer->progress_ms = now_ms;
	}
	if (transfer->stopped)
		return 1;
	SCOPED(error_destroy) struct symfold_error *err = monitor_check(transfer->client->monitor);
	if (err)
		stop(transfer, HTTP_FAILED, "%s", error_message(err));
	else if (now_ms - transfer->progress_ms > (int64_t)endpoint->stall_seconds * 1000)
		stop(transfer, HTTP_NO_SERVICE, "stalled for %u s (see --timeout)",
		     endpoint->stall_seconds);
	else if (now_ms > transfer->deadline_ms)
		stop(transfer, HTTP_FAILED, "took more than %u s (see --max-download-time)",
		     endpoint->most_seconds);
	return transfer->stopped;
}

static struct symfold_error *configure(struct transfer *transfer, const char *url)
{
	CURL *curl = transfer->curl;
	const struct endpoint *endpoint = transfer->endpoint;
	libcurl.curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
	libcurl.curl_easy_setopt(curl, CURLOPT_USERAGENT, PACKAGE_NAME "/" PACKAGE_VERSION);
	libcurl.curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING,
				 transfer->ignores_encoding ? NULL : "");
	libcurl.curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, 256L << 10);
	libcurl.curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, transfer->detail);
	libcurl.curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
	libcurl.curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
	libcurl.curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
	libcurl.curl_easy_setopt(curl, CURLOPT_HEADERDATA, transfer);
	libcurl.curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
	libcurl.curl_easy_setopt(curl, CURLOPT_XFERINFODATA, transfer);
	libcurl.curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
	libcurl.curl_easy_setopt(curl, CURLOPT_FILETIME, 1L);
	libcurl.curl_easy_setopt(curl, CURLOPT_NOBODY,
				 (long)(transfer->request->method == HTTP_HEAD));
	if (transfer->request->method == HTTP_PUT) {
		libcurl.curl_easy_setopt(curl, CURLOPT_UPLOAD, 1L);
		libcurl.curl_easy_setopt(curl, CURLOPT_READFUNCTION, on_upload);
		libcurl.curl_easy_setopt(curl, CURLOPT_READDATA, transfer);
		libcurl.curl_easy_setopt(curl, CURLOPT_INFILESIZE_LARGE,
					 (curl_off_t)transfer->request->upload.size);
	}
	CURLcode code = libcurl.curl_easy_setopt(curl, CURLOPT_URL, url);
	if (endpoint->ca_file) {
		code = code ?: libcurl.curl_easy_setopt(curl, CURLOPT_CAINFO, endpoint->ca_file);
		libcurl.curl_easy_setopt(curl, CURLOPT_PROXY_CAINFO, endpoint->ca_file);
	}
	if (endpoint->ca_directory)
		libcurl.curl_easy_setopt(curl, CURLOPT_CAPATH, endpoint->ca_directory);
	return code ? error_no_memory() : NULL;
}

// libcurl's detailed text is shown only for TLS: elsewhere it can quote a proxy's password.
static void judge_failure(struct transfer *transfer, CURLcode code)
{
	switch (code) {
	case CURLE_PARTIAL_FILE:
	case CURLE_GOT_NOTHING:
	case CURLE_RECV_ERROR:
	case CURLE_SEND_ERROR:
	case CURLE_SEND_FAIL_REWIND:
	case CURLE_HTTP2:
	case CURLE_HTTP2_STREAM:
		stop(transfer, HTTP_TRY_AGAIN, "the connection was cut after %" PRIu64 " bytes",
		     transfer->received);
		break;
	case CURLE_PEER_FAILED_VERIFICATION:
	case CURLE_SSL_CACERT_BADFILE:
	case CURLE_SSL_CONNECT_ERROR:
		stop(transfer, HTTP_UNREACHABLE, "TLS failed: %.160s%s", transfer->detail,
		     code == CURLE_SSL_CONNECT_ERROR ? "" : " (see --ca-file)");
		break;
	case CURLE_COULDNT_RESOLVE_PROXY:
	case CURLE_COULDNT_RESOLVE_HOST:
	case CURLE_COULDNT_CONNECT:
	case CURLE_OPERATION_TIMEDOUT:
		stop(transfer, HTTP_UNREACHABLE, "%s", libcurl.curl_easy_strerror(code));
		break;
	default:
		stop(transfer, HTTP_FAILED, "%s", libcurl.curl_easy_strerror(code));
	}
}

// NuGet refuses every request without a SymbolChecksum, which only portable PDBs have. It has
// no other kind of file.
bool http_refusal_is_miss(const char *origin, struct bytes body)
{
	static const char header[] = "SymbolChecksum";
	return strcasestr(origin, ".nuget.org:") ||
	       (body.size && memmem(body.data, body.size, header, strlen(header)));
}

static void judge_status(struct transfer *transfer, long status)
{
	struct bytes code = s3_error_code(head_of(transfer));
	enum http_outcome outcome = HTTP_FAILED;
	const char *meaning = "unexpected answer";
	if (s3_explain_lasting_error(code)) {
		outcome = HTTP_UNREACHABLE;
		meaning = s3_explain_lasting_error(code);
	} else if (status == 404 || status == 410 ||
		   (status == 403 && http_refusal_is_miss(transfer->origin, head_of(transfer)))) {
		outcome = HTTP_NOT_FOUND;
		meaning = "not found";
	} else if (status == 403) {
		outcome = HTTP_FORBIDDEN;
		meaning = transfer->endpoint->s3_keys.id ? "access denied, or no such file"
							 : "access denied";
	} else if (status == 401 || status == 407) {
		outcome = HTTP_NO_SERVICE;
		meaning = status == 401 ? "credentials are missing or wrong; see --credentials"
					: "the proxy's credentials are missing or wrong";
	} else if (status == 203) {
		// Azure DevOps sends its sign-in page with this status.
		outcome = HTTP_NO_SERVICE;
		meaning = HTTP_WEB_PAGE_REASON;
	} else if (status == 408 || status == 429 || status >= 500) {
		outcome = HTTP_TRY_AGAIN;
		meaning = status == 429 ? "too many requests" : "server error";
		curl_off_t seconds = 0;
		libcurl.curl_easy_getinfo(transfer->curl, CURLINFO_RETRY_AFTER, &seconds);
		transfer->reply->retry_after_seconds = seconds;
	}
	stop(transfer, outcome, "%s (HTTP %ld%s%.*s)", meaning, status, code.size ? " " : "",
	     BYTES_FORMAT(code));
}

static void follow(struct transfer *transfer, const char *target, struct buffer *url)
{
	const struct http_request *request = transfer->request;
	const char *refusal = request->refuse_redirect
				      ? request->refuse_redirect(request->context, target)
				      : NULL;
	if (refusal)
		stop(transfer, HTTP_FAILED, "%s", refusal);
	buffer_clear(url);
	buffer_append_string(url, target);
}

// Fills in the reply, or else leaves in `url` the one to ask next.
static void judge(struct transfer *transfer, CURLcode code, struct buffer *url)
{
	long status = status_of(transfer), tunnel_status = 0;
	const char *target = NULL;
	libcurl.curl_easy_getinfo(transfer->curl, CURLINFO_REDIRECT_URL, &target);
	libcurl.curl_easy_getinfo(transfer->curl, CURLINFO_HTTP_CONNECTCODE, &tunnel_status);
	bool get = transfer->request->method == HTTP_GET;
	bool success = get ? status == 200 : status / 100 == 2;
	if (tunnel_status >= 300) {
		stop(transfer, HTTP_UNREACHABLE, "the proxy refused (HTTP %ld)", tunnel_status);
	} else if (code == CURLE_BAD_CONTENT_ENCODING && success && !transfer->ignores_encoding) {
		// An object store repeats whatever the uploader said, such as `aws-chunked`. The
		// caller tells by the content whether the body is compressed.
		transfer->wants_encoding_ignored = true;
	} else if (code && (success || status < 200)) {
		judge_failure(transfer, code);
	} else if (success && get && transfer->received < transfer->promised) {
		judge_failure(transfer, CURLE_PARTIAL_FILE);
	} else if (success) {
		curl_off_t length = -1;
		libcurl.curl_easy_getinfo(transfer->curl, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T,
					  &length);
		transfer->reply->stated_bytes = length;
		stop(transfer, HTTP_DONE, "%s", "");
	} else if (target && transfer->request->method != HTTP_PUT) {
		follow(transfer, target, url);
	} else {
		judge_status(transfer, status);
	}
}

// Appends `scheme://host:port`, or nothing for a malformed URL.
static void append_origin(struct buffer *origin, const char *url)
{
	SCOPED(curl_url_cleanup) CURLU *parsed = libcurl.curl_url();
	SCOPED(curl_free) char *scheme = NULL;
	SCOPED(curl_free) char *host = NULL;
	SCOPED(curl_free) char *port = NULL;
	if (parsed && !libcurl.curl_url_set(parsed, CURLUPART_URL, url, 0) &&
	    !libcurl.curl_url_get(parsed, CURLUPART_SCHEME, &scheme, 0) &&
	    !libcurl.curl_url_get(parsed, CURLUPART_HOST, &host, 0) &&
	    !libcurl.curl_url_get(parsed, CURLUPART_PORT, &port, CURLU_DEFAULT_PORT))
		buffer_printf(origin, "%s://%s:%s", scheme, host, port);
}

// One file's broken link says little about the server that gave it.
static void blame_other_origin(struct transfer *transfer, const char *origin)
{
	struct http_reply reply = *transfer->reply;
	if (reply.outcome != HTTP_DONE)
		stop(transfer, reply.outcome == HTTP_UNREACHABLE ? HTTP_TRY_AGAIN : reply.outcome,
		     "it leads to %.80s: %.160s", origin, reply.reason);
}

// Redirects are followed here, since libcurl would forward custom headers to any origin.
static struct symfold_error *hop(struct transfer *transfer, struct buffer *url)
{
	SCOPED_VALUE(buffer_deinit) struct buffer home = {0};
	SCOPED_VALUE(buffer_deinit) struct buffer origin = {0};
	append_origin(&home, transfer->endpoint->url);
	append_origin(&origin, buffer_string(url));
	TRY(buffer_check(url) ?: buffer_check(&home) ?: buffer_check(&origin));
	transfer->origin = buffer_string(&origin);
	if (!bytes_starts_with(buffer_bytes(&origin), "https:")) {
		if (!bytes_starts_with(buffer_bytes(&origin), "http:"))
			stop(transfer, HTTP_FAILED,
			     "it leads to something that is not an HTTP URL");
		else if (bytes_starts_with(buffer_bytes(&home), "https:"))
			stop(transfer, HTTP_FAILED, "it leads from HTTPS to plain HTTP");
		if (transfer->stopped)
			return NULL;
	}

	int fd = transfer->request->fd;
	if (transfer->request->method == HTTP_GET && (ftruncate(fd, 0) || lseek(fd, 0, SEEK_SET))) {
		stop(transfer, HTTP_FAILED, "saving the file: %m");
		return NULL;
	}
	SCOPED(curl_slist_free_all) struct curl_slist *headers = NULL;
	libcurl.curl_easy_reset(transfer->curl);
	TRY(configure(transfer, buffer_string(url)));
	bool is_home = bytes_equal_ignoring_case(buffer_bytes(&origin), buffer_bytes(&home));
	if (is_home)
		TRY(http_headers_authenticate(transfer->curl, transfer->endpoint,
					      transfer->request->method, buffer_string(url),
					      &headers));
	if (transfer->request->symbol_checksum)
		TRY(http_headers_add_checksum(transfer->request->symbol_checksum, &headers));
	if (libcurl.curl_easy_setopt(transfer->curl, CURLOPT_HTTPHEADER, headers))
		return error_no_memory();
	CURLcode code = libcurl.curl_easy_perform(transfer->curl);
	if (!transfer->stopped)
		judge(transfer, code, url);
	curl_off_t modified = -1;
	libcurl.curl_easy_getinfo(transfer->curl, CURLINFO_FILETIME_T, &modified);
	transfer->reply->modified_unix_seconds = modified;
	transfer->reply->is_loose_file =
		transfer->names_file && !transfer->names_archive && modified >= 0;
	if (transfer->stopped && !is_home)
		blame_other_origin(transfer, buffer_string(&origin));
	return monitor_check(transfer->client->monitor);
}

struct symfold_error *http_perform(struct http_client *client, const struct endpoint *endpoint,
				   const struct http_request *request, struct http_reply *out)
{
	*out = (struct http_reply){HTTP_FAILED, .reason = "too many redirects"};
	SCOPED(error_destroy) struct symfold_error *missing = libcurl_load();
	if (missing) {
		out->outcome = HTTP_UNREACHABLE;
		snprintf(out->reason, sizeof(out->reason), "%s", error_message(missing));
		return NULL;
	}
	CURL *curl = borrow_handle(client);
	if (!curl)
		return error_no_memory();

	SCOPED_VALUE(buffer_deinit) struct buffer url = {0};
	buffer_append_string(&url, request->url);
	int64_t deadline_ms = clock_steady_ms() + (int64_t)endpoint->most_seconds * 1000;
	struct symfold_error *err = NULL;
	struct transfer transfer = {0};
	for (unsigned hops = 0; !err && !transfer.stopped && hops <= LIMIT_REDIRECTS; hops++) {
		transfer = (struct transfer){
			.client = client,
			.endpoint = endpoint,
			.request = request,
			.reply = out,
			.curl = curl,
			.deadline_ms = deadline_ms,
			.ignores_encoding =
				transfer.ignores_encoding || transfer.wants_encoding_ignored,
			.body = {.fd = request->fd,
				 .most_bytes = MIN_OF(endpoint->most_bytes,
						      request->most_bytes ?: UINT64_MAX),
				 .plausible_bytes = request->plausible_bytes},
			.progress_ms = clock_steady_ms(),
		};
		err = hop(&transfer, &url);
	}
	return_handle(client, curl);
	return err;
}
