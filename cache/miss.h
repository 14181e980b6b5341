// Remembering that a server does not have a file.
#ifndef SYMFOLD_CACHE_MISS_H
#define SYMFOLD_CACHE_MISS_H

#include "cache/cache.h"
#include "cache/endpoint.h"

enum { MISS_LIFETIME_SECONDS = 3600 };

struct miss {
	struct identity id;
	char variant[CACHE_VARIANT_MOST_BYTES + 1];
};

// `detail` is what else the request held, such as a SONAME or a source file's path; or NULL.
struct miss miss_of(const struct cache_key *wanted, const char *detail,
		    const struct endpoint *endpoint, unsigned layouts);
bool miss_is_remembered(const struct cache *cache, const struct miss *miss);
// A cache that cannot take it only costs speed.
void miss_remember(const struct cache *cache, const struct miss *miss);
void miss_forget(const struct cache *cache, const struct miss *miss);
bool miss_has_expired(int64_t written_unix_seconds);

#endif
