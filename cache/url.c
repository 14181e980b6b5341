#include "cache/url.h"

#include "base/lazy/libcurl.h"
#include "cache/name.h"

#define HARMLESS_IN_SHELL "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~%+"

// A proxy and the server behind it may each decode a path.
enum { DECODINGS = 3, PROJECT_DEPTH = 2 };

struct parts {
	char *scheme, *host, *port, *path;
	char *written_port; // NULL for the scheme's own
};

static void parts_deinit(struct parts *parts)
{
	libcurl.curl_free(parts->scheme);
	libcurl.curl_free(parts->host);
	libcurl.curl_free(parts->port);
	libcurl.curl_free(parts->path);
	libcurl.curl_free(parts->written_port);
}

void url_append_escaped(struct buffer *out, const char *url)
{
	name_append_encoded(out, bytes_of(url, strcspn(url, "#")), ":/?[]@!$&'()*+,;=%");
}

// Servers differ in what separates segments, and in what they ignore at the end of one.
static bool climbs(struct bytes path)
{
	for (size_t at = 0; at < path.size; at++) {
		struct bytes rest = bytes_skip(path, at + 1);
		if ((path.data[at] == '/' || path.data[at] == '\\') &&
		    bytes_starts_with(rest, ".."))
			return true;
	}
	return false;
}

static bool may_climb(const char *path)
{
	SCOPED_VALUE(buffer_deinit) struct buffer text = {0};
	buffer_append_string(&text, path);
	for (unsigned i = 0; i < DECODINGS && !text.failed; i++) {
		struct buffer decoded = {0};
		name_append_decoded(&decoded, buffer_bytes(&text));
		buffer_deinit(&text);
		text = decoded;
	}
	return text.failed || climbs(buffer_bytes(&text));
}

static bool parse_plain(const char *url, struct parts *out)
{
	SCOPED(curl_url_cleanup) CURLU *parsed = libcurl.curl_url();
	SCOPED(curl_free) char *user = NULL;
	if (!parsed || libcurl.curl_url_set(parsed, CURLUPART_URL, url, CURLU_PATH_AS_IS) ||
	    libcurl.curl_url_get(parsed, CURLUPART_SCHEME, &out->scheme, 0) ||
	    libcurl.curl_url_get(parsed, CURLUPART_HOST, &out->host, 0) ||
	    libcurl.curl_url_get(parsed, CURLUPART_PORT, &out->port, CURLU_DEFAULT_PORT) ||
	    libcurl.curl_url_get(parsed, CURLUPART_PATH, &out->path, 0))
		return false;
	libcurl.curl_url_get(parsed, CURLUPART_PORT, &out->written_port, CURLU_NO_DEFAULT_PORT);
	return (!strcmp(out->scheme, "http") || !strcmp(out->scheme, "https")) &&
	       libcurl.curl_url_get(parsed, CURLUPART_USER, &user, 0) == CURLUE_NO_USER &&
	       !may_climb(out->path);
}

bool url_is_plain(const char *url)
{
	SCOPED_VALUE(parts_deinit) struct parts parts = {0};
	return parse_plain(url, &parts);
}

bool url_is_below(const char *url, const char *base)
{
	SCOPED_VALUE(parts_deinit) struct parts lower = {0};
	SCOPED_VALUE(parts_deinit) struct parts upper = {0};
	if (!parse_plain(url, &lower) || !parse_plain(base, &upper))
		return false;
	size_t size = bytes_without_suffix(bytes_of_string(upper.path), "/").size;
	return !strcmp(lower.scheme, upper.scheme) && !strcasecmp(lower.host, upper.host) &&
	       !strcmp(lower.port, upper.port) && !strncmp(lower.path, upper.path, size) &&
	       (lower.path[size] == '/' || !lower.path[size]);
}

void url_append_project(struct buffer *out, const char *url)
{
	SCOPED_VALUE(parts_deinit) struct parts parts = {0};
	if (!parse_plain(url, &parts) || parts.host[strspn(parts.host, HARMLESS_IN_SHELL "[:]")])
		return;
	buffer_printf(out, "%s://%s", parts.scheme, parts.host);
	if (parts.written_port)
		buffer_printf(out, ":%s", parts.written_port);
	const char *rest = parts.path;
	for (unsigned depth = 0; depth < PROJECT_DEPTH && *rest == '/'; depth++) {
		size_t size = 1 + strspn(rest + 1, HARMLESS_IN_SHELL);
		if (size == 1 || rest[size] != '/')
			break;
		buffer_append(out, bytes_of(rest, size));
		rest += size;
	}
}
