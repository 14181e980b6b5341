// Verifying and pruning a cache, while others may be using it.
#ifndef SYMFOLD_CACHE_UPKEEP_H
#define SYMFOLD_CACHE_UPKEEP_H

#include "base/monitor.h"
#include "cache/cache.h"

// What a job on many entries did.
struct cache_totals {
	size_t files; // verified, removed or copied
	uint64_t bytes;
	size_t present; // not copied, being there already
	size_t faulty;	// each was a warning
};

struct prune_limits {
	uint64_t most_bytes;	      // UINT64_MAX for none
	uint64_t most_unused_seconds; // likewise
};

// Checks each entry's checksum and then asks `check`. `repair` removes those that fail.
MUST_USE struct symfold_error *cache_verify(const struct cache *cache, cache_check *check,
					    bool repair, struct monitor *monitor,
					    struct cache_totals *out);
// Removes whole modules and traces, the least recently used first, until both limits hold.
MUST_USE struct symfold_error *cache_prune(const struct cache *cache, struct prune_limits limits,
					   bool dry_run, struct monitor *monitor,
					   struct cache_totals *out);

#endif
