// One HTTP request through libcurl, with its redirects and limits. Safe on any thread.
#ifndef SYMFOLD_CACHE_HTTP_H
#define SYMFOLD_CACHE_HTTP_H

#include "cache/endpoint.h"
#include "cache/limited_file.h"

// What is said of a web page that came in place of a file.
#define HTTP_WEB_PAGE_REASON                                                                       \
	"it sent a web page, perhaps to ask for a login: credentials may be missing or wrong; see --credentials"

enum http_method { HTTP_GET, HTTP_HEAD, HTTP_PUT };

enum http_outcome {
	HTTP_DONE,
	HTTP_NOT_FOUND,
	HTTP_FORBIDDEN,	  // which is also how S3 may say "not found"
	HTTP_FAILED,	  // and would again, for this file
	HTTP_TRY_AGAIN,	  // busy, or cut off
	HTTP_NO_SERVICE,  // stalled, or wants a login: perhaps for every file
	HTTP_UNREACHABLE, // and would be for every file
};

struct http_request {
	enum http_method method;
	const char *url;
	// The value of a SymbolChecksum header, or NULL. It is no secret, so it follows redirects.
	const char *symbol_checksum;
	struct bytes upload; // PUT
	int fd;		     // GET: receives the body, in place of what it held
	// GET: sees how a long body begins. With 0 the request is done, as that is enough to tell
	// what it is. Any other answer bounds a body whose length as stored was not stated.
	size_by_head *plausible_bytes;
	uint64_t most_bytes; // if it is not 0 and less than the endpoint's
	// If it is not NULL, it says why a redirect must not be followed, or gives NULL.
	const char *(*refuse_redirect)(void *context, const char *url);
	void *context;
};

struct http_reply {
	enum http_outcome outcome;
	int64_t retry_after_seconds;
	int64_t stated_bytes; // if done: the Content-Length, or -1
	// If done: a debuginfod sent a file from its disk and not from a package, with this date.
	bool is_loose_file;
	int64_t modified_unix_seconds;
	char reason[256]; // unless done; free of secrets
};

// Keeps connections open between requests. libcurl is not initialised before the first.
struct http_client;

MUST_USE struct symfold_error *http_client_create(const struct monitor *monitor,
						  struct http_client **out);
void http_client_destroy(struct http_client *client);
DEFINE_SCOPED(http_client_destroy, struct http_client)

// The bytes of all bodies received so far.
uint64_t http_client_received(const struct http_client *client);
// The only errors are the fatal ones.
MUST_USE struct symfold_error *http_perform(struct http_client *client,
					    const struct endpoint *endpoint,
					    const struct http_request *request,
					    struct http_reply *out);
// Whether a 403 from this origin, with this body, only says that the file is not there.
bool http_refusal_is_miss(const char *origin, struct bytes body);

#endif
