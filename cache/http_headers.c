#include "cache/http_headers.h"

#include <time.h>

#include "cache/s3_signature.h"

static struct symfold_error *add_header(struct curl_slist **headers, const char *header)
{
	struct curl_slist *longer = libcurl.curl_slist_append(*headers, header);
	if (!longer)
		return error_no_memory();
	*headers = longer;
	return NULL;
}

static struct symfold_error *sign(const struct s3_keys *keys, enum http_method method,
				  const char *url, struct curl_slist **headers)
{
	static const char *const methods[] = {
		[HTTP_GET] = "GET", [HTTP_HEAD] = "HEAD", [HTTP_PUT] = "PUT"};
	SCOPED(curl_url_cleanup) CURLU *parsed = libcurl.curl_url();
	SCOPED(curl_free) char *host = NULL;
	SCOPED(curl_free) char *port = NULL;
	SCOPED(curl_free) char *path = NULL;
	SCOPED(curl_free) char *query = NULL;
	// It was parsed once before, to tell its origin.
	if (!parsed || libcurl.curl_url_set(parsed, CURLUPART_URL, url, 0) ||
	    libcurl.curl_url_get(parsed, CURLUPART_HOST, &host, 0) ||
	    libcurl.curl_url_get(parsed, CURLUPART_PATH, &path, 0))
		return error_no_memory();
	libcurl.curl_url_get(parsed, CURLUPART_PORT, &port, CURLU_NO_DEFAULT_PORT);
	libcurl.curl_url_get(parsed, CURLUPART_QUERY, &query, 0);

	SCOPED_VALUE(buffer_deinit) struct buffer authority = {0};
	SCOPED_VALUE(buffer_deinit) struct buffer lines = {0};
	buffer_printf(&authority, "%s%s%s", host, port ? ":" : "", port ?: "");
	struct s3_request request = {
		.method = methods[method],
		.host = buffer_string(&authority),
		.path = path,
		.query = query ?: "",
		.time = time(NULL),
	};
	s3_signature_append_headers(&lines, keys, &request);
	TRY(buffer_check(&authority) ?: buffer_check(&lines));
	for (char *rest = lines.text.items; *rest;)
		TRY(add_header(headers, strsep(&rest, "\n")));
	return NULL;
}

struct symfold_error *http_headers_authenticate(CURL *curl, const struct endpoint *endpoint,
						enum http_method method, const char *url,
						struct curl_slist **headers)
{
	VECTOR_FOR_EACH(header, &endpoint->headers)
		TRY(add_header(headers, *header));
	// With this, Azure DevOps answers 401 in place of its sign-in page.
	TRY(add_header(headers, "X-TFS-FedAuthRedirect: Suppress"));
	CURLcode code = CURLE_OK;
	if (endpoint->s3_keys.id) {
		TRY(sign(&endpoint->s3_keys, method, url, headers));
	} else if (endpoint->user) {
		code = libcurl.curl_easy_setopt(curl, CURLOPT_USERNAME, endpoint->user)
			       ?: libcurl.curl_easy_setopt(curl, CURLOPT_PASSWORD,
							   endpoint->password);
	} else {
		libcurl.curl_easy_setopt(curl, CURLOPT_NETRC, (long)CURL_NETRC_OPTIONAL);
	}
	return code ? error_no_memory() : NULL;
}

struct symfold_error *http_headers_add_checksum(const char *checksum, struct curl_slist **headers)
{
	SCOPED_VALUE(buffer_deinit) struct buffer header = {0};
	buffer_printf(&header, "SymbolChecksum: %s", checksum);
	return buffer_check(&header) ?: add_header(headers, buffer_string(&header));
}
