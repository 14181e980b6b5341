#include "cache/miss.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>

struct miss miss_of(const struct cache_key *wanted, const char *detail,
		    const struct endpoint *endpoint, unsigned layouts)
{
	// Some servers hide files from strangers, so it counts whether we have secrets, but not
	// which.
	bool known = endpoint->user || endpoint->s3_keys.id || endpoint->query ||
		     endpoint->headers.count;
	uint64_t question = hash_bytes(bytes_of_string(endpoint->url), layouts << 1 | known);
	if (layouts != LAYOUT_DEBUGINFOD)
		question = hash_bytes(bytes_of_string(wanted->id.name), question);
	if (detail)
		question = hash_bytes(bytes_of_string(detail), question);
	struct miss miss = {wanted->id};
	snprintf(miss.variant, sizeof(miss.variant), "%s-%016" PRIx64,
		 cache_kind_name(wanted->kind), question);
	return miss;
}

static struct cache_key key_of(const struct miss *miss)
{
	return (struct cache_key){CACHE_MISS, miss->id, miss->variant};
}

bool miss_has_expired(int64_t written_unix_seconds)
{
	// A clock that was set back must not make a miss last for ever.
	int64_t now = time(NULL);
	return written_unix_seconds <= now - MISS_LIFETIME_SECONDS ||
	       written_unix_seconds >= now + MISS_LIFETIME_SECONDS;
}

bool miss_is_remembered(const struct cache *cache, const struct miss *miss)
{
	struct cache_key key = key_of(miss);
	SCOPED_VALUE(buffer_deinit) struct buffer path = {0};
	struct stat status;
	return cache_find(cache, &key, &path) && !stat(buffer_string(&path), &status) &&
	       !miss_has_expired(status.st_mtime);
}

void miss_remember(const struct cache *cache, const struct miss *miss)
{
	struct cache_key key = key_of(miss);
	error_destroy(cache_add_bytes(cache, &key, BYTES_LITERAL(""), NULL));
}

void miss_forget(const struct cache *cache, const struct miss *miss)
{
	struct cache_key key = key_of(miss);
	cache_remove(cache, &key);
}
