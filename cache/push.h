// Publishing a cache's symbol files as a store that other tools can read too.
#ifndef SYMFOLD_CACHE_PUSH_H
#define SYMFOLD_CACHE_PUSH_H

#include "cache/server_options.h"
#include "cache/upkeep.h"

// A file has several keys in a store, and gets the last of these that holds for any of them.
enum push_outcome {
	PUSH_PRESENT,
	PUSH_CONFLICT, // the store has a file of another size there
	PUSH_SENT,
};

// What decides a symbol file's keys in a store, besides its key in the cache.
struct cache_file_traits {
	bool is_rich; // it has debug information, and not only a table of symbols
	bool has_uuid;
};

// Safe on any thread.
typedef struct cache_file_traits cache_traits_reader(struct bytes content);

enum cache_source_verdict {
	CACHE_HAS_NO_SOURCE,
	CACHE_HAS_SOURCE,
	CACHE_MAY_HAVE_SOURCE, // it cannot be read
};

// Whether a symbol file has source text in it. `content` maps `fd`. Safe on any thread.
typedef struct symfold_error *cache_source_test(int fd, struct bytes content,
						const struct monitor *monitor,
						enum cache_source_verdict *out);

// As a clause about the file.
static inline const char *cache_source_verdict_text(enum cache_source_verdict verdict)
{
	return verdict == CACHE_HAS_SOURCE ? "has source text in it"
					   : "cannot be searched for source text";
}

struct push_options {
	const char *store; // a directory or `s3://BUCKET/PREFIX`
	struct server_options servers;
	bool offline;
	bool all_origins; // and not only what `cache add` stored
	// A rich binary is published as its own debug file too.
	cache_traits_reader *traits_of;
	// Files that may have source text stay behind, unless this is NULL.
	cache_source_test *embeds_source;
	// Told of each published file at the end, on the calling thread.
	struct symfold_error *(*list)(void *context, const struct cache_entry *entry,
				      enum push_outcome outcome);
	void *context;
};

// Nothing that is in the store already is replaced.
MUST_USE struct symfold_error *cache_push(const struct cache *cache,
					  const struct push_options *options,
					  struct monitor *monitor, struct cache_totals *out);

#endif
