// Publishing a cache's symbol files as a store that other tools can read too.
#ifndef SYMFOLD_CACHE_PUSH_H
#define SYMFOLD_CACHE_PUSH_H

#include "cache/server_options.h"
#include "cache/upkeep.h"

// `store` is a directory or `s3://BUCKET/PREFIX`. Nothing that is there already is replaced.
MUST_USE struct symfold_error *cache_push(const struct cache *cache, const char *store,
					  const struct server_options *options, bool offline,
					  struct monitor *monitor, struct cache_totals *out);

#endif
