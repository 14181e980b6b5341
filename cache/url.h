// Where an untrusted URL leads. libcurl parses it, as it will when it makes the request.
#ifndef SYMFOLD_CACHE_URL_H
#define SYMFOLD_CACHE_URL_H

#include "base/buffer.h"

// Percent-encodes what a URL cannot hold, such as spaces, and leaves out any fragment.
void url_append_escaped(struct buffer *out, const char *url);

// The functions below need libcurl_load().

// Whether it is HTTP or HTTPS, has no login, and has nothing in its path that some server
// would take for `..`.
bool url_is_plain(const char *url);
// Whether it is plain, has the origin of `base`, and has the segments of its path and more.
bool url_is_below(const char *url, const char *base);
// Appends the origin of a plain URL and at most two directories, which on most hosts are an
// owner and a project. Nothing is appended that a shell would interpret.
void url_append_project(struct buffer *out, const char *url);

#endif
