// Carrying entries to another cache, in a zip file that has the cache's own layout.
#ifndef SYMFOLD_CACHE_EXPORT_H
#define SYMFOLD_CACHE_EXPORT_H

#include "base/output.h"
#include "cache/push.h"
#include "cache/upkeep.h"

struct cache_selection {
	bool has_every_id;
	bool has_sources;
	// Without sources: sets the empty `out` to what stands for an index that holds source text.
	// It fails for an index that it cannot read, which then stays behind.
	struct symfold_error *(*remove_source_text)(struct bytes index, struct buffer *out);
	// Without sources: tells the symbol files that stay behind.
	cache_source_test *embeds_source;
	// The modules and traces to export. A trace's identity is that of its cache_key_of_trace().
	const struct identity *ids;
	size_t count;
};

// The same entries give the same bytes.
MUST_USE struct symfold_error *cache_export(const struct cache *cache,
					    const struct cache_selection *selection,
					    struct output *output, struct monitor *monitor,
					    struct cache_totals *out);
// Stores each member that has an entry's name, the checksum in that name, and passes `check`.
MUST_USE struct symfold_error *cache_import(const struct cache *cache, const char *path,
					    cache_check *check, struct monitor *monitor,
					    struct cache_totals *out);

#endif
