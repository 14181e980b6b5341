// All that requests to one server need: its URL, its secrets and its limits, gathered
// from the symbol path, the options, the credentials file and the environment.
#ifndef SYMFOLD_CACHE_ENDPOINT_H
#define SYMFOLD_CACHE_ENDPOINT_H

#include "base/buffer.h"
#include "cache/server_options.h"
#include "cache/symbol_path.h"

struct endpoint {
	const char *url; // without a final slash
	const char *ca_file, *ca_directory;
	uint64_t most_bytes;
	unsigned stall_seconds, most_seconds, retries;
	bool verbose;

	// Sent only to the origin of `url`, and never shown.
	const char *query, *user, *password;
	VECTOR(const char *) headers;
	const char *aws_scope; // if set, `user` and `password` are a key pair to sign with

	struct arena arena;
};

// `out` starts zeroed, and borrows from `place` and `options`.
MUST_USE struct symfold_error *endpoint_init(const struct place *place,
					     const struct server_options *options,
					     struct endpoint *out);
void endpoint_deinit(struct endpoint *endpoint);
// Adds the header `PREFIX``VALUE`. ERROR_USAGE unless that is one line with a name.
MUST_USE struct symfold_error *endpoint_add_header(struct endpoint *endpoint, const char *prefix,
						   struct bytes value);

#endif
