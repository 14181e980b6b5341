// Publishing a cache's symbol files as a store that other tools can read too.
#ifndef SYMFOLD_CACHE_PUSH_H
#define SYMFOLD_CACHE_PUSH_H

#include "cache/server_options.h"
#include "cache/upkeep.h"

struct push_options {
	const char *store; // a directory or `s3://BUCKET/PREFIX`
	struct server_options servers;
	bool offline;
	// A binary that passes is published as its own debug file too.
	cache_richness_test *is_rich;
};

// Nothing that is in the store already is replaced.
MUST_USE struct symfold_error *cache_push(const struct cache *cache,
					  const struct push_options *options,
					  struct monitor *monitor, struct cache_totals *out);

#endif
