// The headers by which a server lets a request in: credentials, signatures and checksums.
#ifndef SYMFOLD_CACHE_HTTP_HEADERS_H
#define SYMFOLD_CACHE_HTTP_HEADERS_H

#include "base/lazy/libcurl.h"
#include "cache/http.h"

// Only for a `url` of the endpoint's own origin, since it gives the endpoint's secrets away.
// A user and a password are set on `curl`, which makes their header.
MUST_USE struct symfold_error *http_headers_authenticate(CURL *curl,
							 const struct endpoint *endpoint,
							 enum http_method method, const char *url,
							 struct curl_slist **headers);
MUST_USE struct symfold_error *http_headers_add_checksum(const char *checksum,
							 struct curl_slist **headers);

#endif
